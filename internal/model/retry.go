package model

import (
	"context"
	"errors"
	"fmt"
	"time"
)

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
