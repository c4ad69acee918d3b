package model

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// Candidate is a model that is opened only when it is needed. Open should return it with its retries.
type Candidate struct {
	Ref  string
	Open func(context.Context) (Model, error)
}

// WithFallbacks turns to the next model when one cannot be opened, or is unreachable, missing, refused,
// timed out or out of retries. Later requests start with the one that answered, which Reply.Model names.
func WithFallbacks(first Candidate, others ...Candidate) Model {
	chain := &fallbacks{}
	for _, c := range append([]Candidate{first}, others...) {
		chain.links = append(chain.links, &link{Candidate: c})
	}
	return chain
}

type fallbacks struct {
	links   []*link
	current atomic.Int64
}

type link struct {
	Candidate
	mu     sync.Mutex
	opened Model
}

func (f *fallbacks) Complete(ctx context.Context, p Prompt, delta func(Delta)) (Reply, error) {
	var failures []error
	start, failed := int(f.current.Load()), 0
	for i := start; ; {
		reply, down, err := f.links[i].complete(ctx, p, delta)
		reply.Model, reply.Retries = f.links[i].Ref, reply.Retries+failed
		if !down {
			f.current.Store(int64(i))
		}
		if !down || ctx.Err() != nil || len(f.links) == 1 {
			return reply, err
		}
		failures, failed = append(failures, fmt.Errorf("%s: %w", reply.Model, err)), reply.Retries+1
		if i = (i + 1) % len(f.links); i == start {
			return reply, errors.Join(failures...)
		}
		delta(Delta{Retry: fmt.Sprintf("%v; turning to %s", err, f.links[i].Ref)})
	}
}

// complete reports as down a failure that says nothing about the prompt or the reply.
func (l *link) complete(ctx context.Context, p Prompt, delta func(Delta)) (reply Reply, down bool, err error) {
	opened, err := l.open(ctx)
	if err != nil {
		return Reply{}, true, err
	}
	reply, err = opened.Complete(ctx, p, delta)
	switch KindOf(err) {
	case Unreachable, Missing, Refused, TimedOut, Passing:
		down = true
	}
	return reply, down, err
}

func (l *link) open(ctx context.Context) (Model, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.opened == nil {
		opened, err := l.Open(ctx)
		if err != nil {
			return nil, err
		}
		l.opened = opened
	}
	return l.opened, nil
}
