package scheduler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

const placePoll = 100 * time.Millisecond

// Resume delivers, in the background, the reports that a dead process left undelivered.
// One that it cannot deliver now goes before the next turn on its session. It may be called again and again.
func (s *Scheduler) Resume(ctx context.Context) error {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return err
	}
	parents, err := store.Sessions(ctx, record.Query{Unreported: true})
	keys, tended := make([]string, len(parents)), map[string]bool{}
	for i, parent := range parents {
		keys[i] = parent.Key
	}
	jobs, jobsErr := store.Jobs(ctx, keys...)
	for _, job := range jobs {
		tended[job.Session] = tended[job.Session] || job.Children
	}
	bySender := map[string][]record.Summary{}
	for _, parent := range parents {
		if parent.Parent == "" && !tended[parent.Key] && jobsErr == nil { // a child is reported as lost, and not continued
			bySender[parent.Sender] = append(bySender[parent.Sender], parent)
		}
	}
	for sender, own := range bySender {
		if _, busy := s.resuming.LoadOrStore(sender, true); !busy {
			s.families.Go(func() {
				defer s.resuming.Delete(sender)
				s.resumeAll(policy.SenderOrOwner(sender), own)
			})
		}
	}
	return record.Fault(ctx, cmp.Or(err, jobsErr))
}

// resumeAll runs one principal's reports as it would their children: each in a slot, with a place in the queue.
func (s *Scheduler) resumeAll(who policy.Principal, parents []record.Summary) {
	slots := s.slotsOf(who)
	for _, parent := range parents {
		share := int64(slotShares / s.Host.Config.Current().ChildLimits(parent.Agent, who).Concurrent)
		if slots.Acquire(s.background, share) != nil {
			return
		}
		leave := s.awaitPlace(who)
		if leave == nil {
			slots.Release(share)
			return
		}
		f := s.newFamily(s.background, parent.Key)
		s.families.Go(func() {
			defer leave()
			f.resume()
			slots.Release(share) // the children that a report spawned need one
			f.settle()
		})
	}
}

// awaitPlace returns nil if the scheduler stops first.
func (s *Scheduler) awaitPlace(who policy.Principal) (leave func()) {
	for ; s.background.Err() == nil; time.Sleep(placePoll) {
		if leave, err := s.Hold(s.background, who); err == nil {
			return leave
		}
	}
	return nil
}

func (f *family) resume() {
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
