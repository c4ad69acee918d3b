package scheduler

import (
	"context"
	"slices"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// Resume delivers, in the background, the reports that a dead process left undelivered.
// One that it cannot deliver now goes before the next turn on its session. Call it before the first request.
func (s *Scheduler) Resume(ctx context.Context) error {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return err
	}
	parents, err := store.Sessions(ctx, record.Query{Unreported: true})
	for _, parent := range parents {
		if parent.Parent == "" { // a child is reported as lost, and not continued
			s.families.Go(s.newFamily(s.background, parent.Key).resume)
		}
	}
	return record.Fault(ctx, err)
}

func (f *family) resume() {
	defer f.settle()
	if f.list(f.ctx) != nil {
		return
	}
	if s, err := f.open(f.ctx, f.key, nil); err == nil {
		defer s.Close()
		f.deliverLost(f.ctx, s)
	}
}

// deliverLost delivers the reports of children that no process runs any more.
// A report that fails stays undelivered, and the turn that follows meets the same fault.
func (f *family) deliverLost(ctx context.Context, s *session.Session) {
	for _, spawned := range s.Events().Unreported() {
		_ = f.guard(f.key, func() error {
			store, err := f.Host.Store(ctx)
			if err != nil {
				return err
			}
			lease, err := store.TryAcquire(ctx, spawned.Session) // whoever runs a child holds this until it has reported
			if err != nil {
				return err
			}
			defer lease.Release()
			return f.runReport(ctx, s, &child{spawned: spawned})
		})
	}
}

// recordedRequest rebuilds a request from the record, so that a restart changes none of its terms.
func (s *Scheduler) recordedRequest(parent *session.Session, asked *event.TurnStarted) turn.Request {
	who, live := policy.SenderOrOwner(parent.Started.Sender), s.Host.Config
	request := turn.Request{
		Session: parent.Key, Principal: who, Agent: asked.Agent, Require: asked.Require, Cap: asked.Cap,
		MaxSteps: asked.MaxSteps, ToolMode: string(asked.ToolMode), Instructions: asked.Instructions,
		Admits: func(agent string) bool { return who.IsOwner() || slices.Contains(live.Current().AgentsOf(who), agent) },
	}
	if asked.TimeoutSeconds != nil {
		request.Timeout = new(config.Seconds(*asked.TimeoutSeconds))
	}
	if terms, _ := live.Current().Terms(asked.Agent); terms.Ref(terms.Model) != asked.Model {
		request.Model = asked.Model
	}
	return request
}
