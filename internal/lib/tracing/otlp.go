package tracing

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

// message is one of OTLP's, with each field's number for protobuf and its name for JSON.
type message []field

// field holds a string, an id as bytes, an enum as an int, an int64, a time, a message or a list of messages.
type field struct {
	number uint64
	name   string
	value  any
}

func requestOf(spans []sdk.ReadOnlySpan) message {
	encoded := make([]message, len(spans))
	for i, span := range spans {
		encoded[i] = spanOf(span)
	}
	scope := message{{1, "scope", message{{1, "name", "spoor"}}}, {2, "spans", encoded}, {3, "schemaUrl", conventions}}
	about := message{{1, "attributes", pairsOf(spans[0].Resource().Attributes())}}
	return message{{1, "resourceSpans", []message{{{1, "resource", about}, {2, "scopeSpans", []message{scope}}}}}}
}

func spanOf(span sdk.ReadOnlySpan) message {
	trace, id, parent := span.SpanContext().TraceID(), span.SpanContext().SpanID(), span.Parent().SpanID()
	var events []message
	for _, e := range span.Events() {
		events = append(events, message{{1, "timeUnixNano", e.Time}, {2, "name", e.Name}, {3, "attributes", pairsOf(e.Attributes)}})
	}
	m := message{
		{1, "traceId", trace[:]}, {2, "spanId", id[:]}, {3, "traceState", span.SpanContext().TraceState().String()},
		{5, "name", span.Name()}, {6, "kind", int(span.SpanKind())}, {7, "startTimeUnixNano", span.StartTime()}, {8, "endTimeUnixNano", span.EndTime()},
		{9, "attributes", pairsOf(span.Attributes())}, {11, "events", events},
	}
	if parent.IsValid() {
		m = append(m, field{4, "parentSpanId", parent[:]})
	}
	if span.Status().Code == codes.Error {
		m = append(m, field{15, "status", message{{3, "code", 2}}})
	}
	return m
}

func pairsOf(attributes []attribute.KeyValue) (pairs []message) {
	for _, a := range attributes {
		value := field{1, "stringValue", a.Value.AsString()}
		if a.Value.Type() == attribute.INT64 {
			value = field{3, "intValue", a.Value.AsInt64()}
		}
		pairs = append(pairs, message{{1, "key", string(a.Key)}, {2, "value", message{value}}})
	}
	return pairs
}

func (m message) protobuf() (out []byte) {
	const varint, fixed64, delimited = 0, 1, 2
	for _, f := range m {
		tag := func(wireType uint64) []byte { return binary.AppendUvarint(out, f.number<<3|wireType) }
		add := func(bytes []byte) { out = append(binary.AppendUvarint(tag(delimited), uint64(len(bytes))), bytes...) }
		switch v := f.value.(type) {
		case string:
			add([]byte(v))
		case []byte:
			add(v)
		case int:
			out = binary.AppendUvarint(tag(varint), uint64(v))
		case int64:
			out = binary.AppendUvarint(tag(varint), uint64(v))
		case time.Time:
			out = binary.LittleEndian.AppendUint64(tag(fixed64), uint64(v.UnixNano()))
		case message:
			add(v.protobuf())
		case []message:
			for _, item := range v {
				add(item.protobuf())
			}
		}
	}
	return out
}

func (m message) json() map[string]any {
	out := map[string]any{}
	for _, f := range m {
		switch v := f.value.(type) {
		case []byte:
			out[f.name] = hex.EncodeToString(v)
		case int64:
			out[f.name] = strconv.FormatInt(v, 10)
		case time.Time:
			out[f.name] = strconv.FormatInt(v.UnixNano(), 10)
		case message:
			out[f.name] = v.json()
		case []message:
			items := make([]any, len(v))
			for i, item := range v {
				items[i] = item.json()
			}
			out[f.name] = items
		default:
			out[f.name] = v
		}
	}
	return out
}
