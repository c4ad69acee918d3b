package gateway

import (
	"context"
	"sync"

	"spoor/internal/door"
	"spoor/internal/lib/fail"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/scheduler"
)

// submit hands a request to the scheduler. It has the stored key, and an agent that its caller may use.
func (g *Gateway) submit(ctx context.Context, who caller, request scheduler.Request) (*scheduler.Ticket, error) {
	request.Root, request.InsistOnRoot, request.Principal = g.root, true, who.Principal
	if !who.IsOwner() {
		if _, err := door.FindRoot(g.root); err != nil { // before the turn does, whose words name the folder
			return nil, fail.Errorf(fail.Config, "%v", err)
		}
		request.Admits = func(agent string) bool { return g.mayGoOn(who, agent) }
	}
	request.Watcher.Log = func(line string) { g.logger.Info("note", "session", request.Session, "text", line) }
	return g.scheduler.Submit(ctx, request)
}

// await returns a ticket's turn as the caller may see it. It fails only when the record does not hold the turn.
func await(who caller, ticket *scheduler.Ticket) (session.TurnResult, error) {
	<-ticket.Done
	if record.IsFault(ticket.Err) || ticket.Err != nil && ticket.Turn.Question == "" {
		return session.TurnResult{}, ticket.Err
	}
	return who.turn(ticket.Turn), nil
}

// backlog holds what a turn has done until its client reads it, so that no client can hold a turn up.
type backlog struct {
	// ready has a value when there is something to take.
	ready chan struct{}

	mu      sync.Mutex
	events  []event.Event
	waiting bool
}

func (b *backlog) update(change func()) {
	b.mu.Lock()
	change()
	b.mu.Unlock()
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

// take returns what happened since it was last called.
func (b *backlog) take() (events []event.Event, waiting bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	events, waiting = b.events, b.waiting
	b.events, b.waiting = nil, false
	return events, waiting
}
