// Package tracing sends spans over OTLP, if the standard OTEL_ variables name a collector. Until Setup has found one, it does nothing.
package tracing

import (
	"context"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// The kinds of span.
const (
	Internal = trace.SpanKindInternal
	Client   = trace.SpanKindClient
)

const (
	// conventions is the version of the GenAI conventions that the spans follow.
	conventions     = "https://opentelemetry.io/schemas/1.41.1"
	flushTimeout    = 2 * time.Second
	maxContentBytes = 64 << 10
)

type state struct {
	tracer  trace.Tracer
	content bool
}

var active atomic.Pointer[state]

// Setup reads the environment. warn is told of a bad setting, and of the first export that fails. Call flush before exiting.
func Setup(version string, warn func(string)) (flush func()) {
	exporter, err := newExporter()
	if err != nil {
		warn("no traces are sent: " + err.Error())
	}
	if exporter == nil {
		return func() {}
	}
	var warned atomic.Bool
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		if !warned.Swap(true) {
			warn("traces may be lost: " + err.Error())
		}
	}))
	about, _ := resource.New(context.Background(), resource.WithTelemetrySDK(), // what it could read is enough
		resource.WithAttributes(attribute.String("service.name", "spoor"), attribute.String("service.version", version)), resource.WithFromEnv())
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(about))
	content := strings.ToLower(os.Getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
	active.Store(&state{provider.Tracer("spoor"), content == "true" || strings.HasPrefix(content, "span_")})
	return func() {
		active.Store(nil)
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			otel.Handle(err)
		}
	}
}

// On reports whether spans are sent.
func On() bool { return active.Load() != nil }

// Span is one piece of work. It is named at its end, when all is known.
type Span struct{ span trace.Span }

// Start begins a span below the one in ctx. A zero time is now.
func Start(ctx context.Context, kind trace.SpanKind, at time.Time) (context.Context, Span) {
	s := active.Load()
	if s == nil {
		return ctx, Span{trace.SpanFromContext(context.Background())}
	}
	ctx, span := s.tracer.Start(ctx, "", trace.WithSpanKind(kind), trace.WithTimestamp(at))
	return ctx, Span{span}
}

// attributes takes pairs of a key and a string or an int. It leaves out empty strings.
func attributes(pairs []any) (all []attribute.KeyValue) {
	for i := 0; i < len(pairs); i += 2 {
		key := pairs[i].(string)
		if number, ok := pairs[i+1].(int); ok {
			all = append(all, attribute.Int(key, number))
		} else if text := pairs[i+1].(string); text != "" {
			all = append(all, attribute.String(key, strings.ToValidUTF8(text[:min(len(text), maxContentBytes)], "")))
		}
	}
	return all
}

// Set takes pairs of a key and a string or an int.
func (s Span) Set(pairs ...any) { s.span.SetAttributes(attributes(pairs)...) }

// SetContent is Set for what users, models and tools wrote. It does nothing unless the user has opted in.
func (s Span) SetContent(pairs ...any) {
	if on := active.Load(); on != nil && on.content {
		s.Set(pairs...)
	}
}

// Event notes something that happened in the span.
func (s Span) Event(name string, pairs ...any) {
	s.span.AddEvent(name, trace.WithAttributes(attributes(pairs)...))
}

// End names the span. failure is a word from a fixed set, or "". A zero time is now.
func (s Span) End(name, failure string, at time.Time) {
	s.span.SetName(name)
	if failure != "" {
		s.Set("error.type", failure)
		s.span.SetStatus(codes.Error, "")
	}
	s.span.End(trace.WithTimestamp(at))
}

// Continue puts the spans of ctx below a caller's, given as W3C headers.
func Continue(ctx context.Context, traceparent, tracestate string) context.Context {
	if !On() {
		return ctx
	}
	return Relay(ctx, map[string]string{"traceparent": traceparent, "tracestate": tracestate})
}

// Relay takes what Carrier gave, so that it is passed on even by a process that sends no spans.
func Relay(ctx context.Context, carrier map[string]string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier(carrier))
}

// Carrier returns the W3C headers of the span in ctx, or nil.
func Carrier(ctx context.Context) map[string]string {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return nil
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier
}
