package model

import (
	"context"
	"errors"
	"fmt"
	"time"

	"spoor/internal/lib/fail"
)

// FaultKind classifies failures by what can be done about them.
type FaultKind string

// The kinds of fault.
const (
	// Unreachable: no server answered at the address.
	Unreachable FaultKind = "unreachable"
	// Missing: the server lacks the model.
	Missing FaultKind = "missing"
	// Transient: the same request may well work next time.
	Transient FaultKind = "passing"
	// TimedOut: the server went quiet for too long.
	TimedOut FaultKind = "timed_out"
	// Overflow: the prompt does not fit the window.
	Overflow FaultKind = "overflow"
	// NoTools: the model does not take tool definitions.
	NoTools FaultKind = "no_tools"
	// Malformed: the model wrote a call that could not be read.
	Malformed FaultKind = "malformed"
	// Swallowed: tokens were generated, but neither text nor a call came out.
	Swallowed FaultKind = "swallowed"
	// Empty: the model said nothing, or only thought.
	Empty FaultKind = "empty"
	// CutOff: the reply reached the output limit.
	CutOff FaultKind = "cut_off"
	// Refused: the server will not take this request, however often it is sent.
	Refused FaultKind = "refused"
)

// Fault is a failed request. Its message names the cause and the next step.
type Fault struct {
	Kind    FaultKind
	Message string
	// RetryAfter is how long the server asked the client to wait, if it did.
	RetryAfter time.Duration
	// Window is how many tokens the server holds, if it said so in an Overflow.
	Window int
}

func (f *Fault) Error() string { return f.Message }

// FailType implements fail.Typed.
func (f *Fault) FailType() fail.Type { return fail.Model }

// Faultf makes a Fault.
func Faultf(kind FaultKind, format string, args ...any) error {
	return &Fault{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of the Fault in err, or "".
func KindOf(err error) FaultKind {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Kind
	}
	return ""
}

const (
	maxRetries   = 3
	firstBackoff = 250 * time.Millisecond
	// maxRetryAfter is the longest wait that is honoured. Past it the request fails, since an earlier retry would too.
	maxRetryAfter = time.Minute
)

// WithRetries sends a request again after a transient fault, a few times and with back-off.
func WithRetries(inner Model) Model { return retrying{inner} }

type retrying struct{ inner Model }

func (r retrying) Complete(ctx context.Context, p Prompt, delta func(Delta)) (Reply, error) {
	for retries, pause := 0, firstBackoff; ; retries, pause = retries+1, pause*3 {
		reply, err := r.inner.Complete(ctx, p, delta)
		reply.Retries += retries
		fault, ok := errors.AsType[*Fault](err)
		switch {
		case !ok || fault.Kind != Transient:
			return reply, err
		case fault.RetryAfter > maxRetryAfter:
			return reply, fmt.Errorf("%w. It asks for a pause of %s; ask again after that", err, fault.RetryAfter.Round(time.Second))
		case retries == maxRetries:
			return reply, fmt.Errorf("%w (tried %d times); look at the server's log, then ask again", err, retries+1)
		}
		delta(Delta{Retry: err.Error()})
		select {
		case <-ctx.Done():
			return reply, context.Cause(ctx)
		case <-time.After(max(pause, fault.RetryAfter)):
		}
	}
}
