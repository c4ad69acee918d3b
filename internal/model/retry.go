package model

import (
	"context"
	"fmt"
	"time"
)

const (
	maxRetries = 3
	firstPause = 250 * time.Millisecond
)

// WithRetries sends a request again after a passing fault, a few times and ever more slowly.
func WithRetries(inner Model) Model { return retrying{inner} }

type retrying struct{ inner Model }

func (r retrying) Complete(ctx context.Context, p Prompt, delta func(Delta)) (Reply, error) {
	for retries, pause := 0, firstPause; ; retries, pause = retries+1, pause*3 {
		reply, err := r.inner.Complete(ctx, p, delta)
		reply.Retries = retries
		if KindOf(err) != Passing {
			return reply, err
		}
		if retries == maxRetries {
			return reply, fmt.Errorf("%w (tried %d times); look at the server's log, then ask again", err, retries+1)
		}
		delta(Delta{Retry: err.Error()})
		select {
		case <-ctx.Done():
			return reply, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
