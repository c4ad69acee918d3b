// Package local is what every store keeps in the memory of one process.
package local

import (
	"context"
	"sync"
)

// Queues lines up this process's own waiters for each session, so that they go in order and need not poll.
type Queues struct {
	mu        sync.Mutex
	bySession map[string]*queue
}

type queue struct {
	front   chan struct{}
	members int
}

// Enter returns when the caller is first in line. If it is not at once, it calls waiting.
func (q *Queues) Enter(ctx context.Context, session string, waiting func()) (leave func(), err error) {
	q.mu.Lock()
	if q.bySession == nil {
		q.bySession = map[string]*queue{}
	}
	line := q.bySession[session]
	if line == nil {
		line = &queue{front: make(chan struct{}, 1)}
		q.bySession[session] = line
	}
	line.members++
	crowded := line.members > 1
	q.mu.Unlock()

	quit := func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if line.members--; line.members == 0 {
			delete(q.bySession, session)
		}
	}
	if crowded {
		waiting()
	}
	select {
	case line.front <- struct{}{}:
		return func() { <-line.front; quit() }, nil
	case <-ctx.Done():
		quit()
		return nil, context.Cause(ctx)
	}
}
