package scheduler

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/lib/excerpt"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// family is all that comes of one request on one session: its turn, its children, and the turns that their reports start.
// Those turns run one after another, so it needs no mutex.
type family struct {
	*Scheduler
	key string
	// ctx ends when the children and their reports are no longer wanted.
	ctx    context.Context
	cancel context.CancelCauseFunc
	// job lists the children in the store, from the first one on, so that any process can cancel them.
	job record.Claim

	// self is set when the session is itself a child's.
	self *child
	// callerWaits is set when the caller stays for the children. Then it watches all of them.
	callerWaits bool
	watcher     turn.Watcher
	approve     door.Approver

	// origin is the turn.started of the request's own question, or 0 if it never began.
	origin int64
	turns  []endedTurn
	// pending counts the children that have yet to arrive on ended.
	pending int
	ended   chan *child
	// undelivered says why a report on the request's question was not delivered.
	undelivered error
}

type endedTurn struct {
	session.TurnResult
	err    error
	origin int64
	at     time.Time
}

func (s *Scheduler) newFamily(ctx context.Context, key string) *family {
	f := &family{Scheduler: s, key: key, ended: make(chan *child)}
	f.ctx, f.cancel = context.WithCancelCause(ctx)
	return f
}

// ask runs the caller's turn, after the reports that a dead process left undelivered.
func (f *family) ask(place *Place, request turn.Request) (session.TurnResult, error) {
	f.approve = request.Approve
	var s *session.Session
	err := f.guard(f.key, func() (err error) {
		s, err = f.openFor(place, request)
		return err
	})
	if err != nil {
		return turn.Failed(request.Session, f.Host.Failure(err)), err
	}
	defer s.Close()
	if !request.Side && !request.OneStep {
		f.deliverLost(place.Context, s)
	}
	return f.runTurn(place.Context, s, request)
}

// askAndWait is ask for a caller that follows the whole family.
func (f *family) askAndWait(place *Place, request turn.Request) (session.TurnResult, error) {
	defer context.AfterFunc(place.Context, func() { f.cancel(context.Cause(place.Context)) })()
	if approve := request.Approve; approve != nil {
		var asking sync.Mutex // children may need approval at once, and a person answers one at a time
		request.Approve = func(ctx context.Context, call door.Held) (bool, policy.Principal) {
			asking.Lock()
			defer asking.Unlock()
			if ctx.Err() != nil {
				return false, policy.Principal{}
			}
			return approve(ctx, call)
		}
	}
	f.callerWaits, f.watcher = true, request.Watcher
	first, err := f.ask(place, request)
	f.settle()
	if f.origin == 0 {
		return first, err
	}
	return f.outcome()
}

// runTurn runs one of the family's turns. If that is stopped or fails, so are the children that it spawned.
func (f *family) runTurn(ctx context.Context, s *session.Session, request turn.Request) (t session.TurnResult, err error) {
	if f.self != nil { // a child that only waits for its own children holds no slot
		slots := f.slotsOf(request.Principal)
		if err := slots.Acquire(ctx, f.self.share); err != nil {
			return turn.Failed(f.key, err), err
		}
		defer slots.Release(f.self.share)
	}
	var children []*child
	request.Spawn = func(ctx context.Context, spawned event.ChildSpawned) error {
		c, err := f.spawn(ctx, s, request, spawned)
		if err == nil {
			children = append(children, c)
		}
		return err
	}
	before := s.Events().LastSeq()
	crash := f.guard(f.key, func() error {
		t, err = f.Host.Run(ctx, s, request)
		return nil
	})
	if crash != nil {
		t, err = turn.Failed(f.key, f.Host.Failure(crash)), crash
	}
	if err != nil || t.Stop == event.StopCancelled || t.Stop == event.StopTimeout {
		for _, c := range children {
			c.cancel(errAbandoned)
		}
	}
	if own := s.Events().LastTurn(); own != nil && own[0].Seq > before {
		ended := endedTurn{TurnResult: t, err: err, origin: own[0].Seq, at: time.Now()}
		if request.Report != nil {
			ended.origin = request.Report.Child.Origin
		} else {
			f.origin = ended.origin
		}
		f.turns = append(f.turns, ended)
	}
	return t, err
}

// settle delivers each child's report as it ends, until none is left.
func (f *family) settle() {
	for ; f.pending > 0; f.pending-- {
		c := <-f.ended
		err := f.guard(f.key, func() error { return f.deliver(c) })
		if err != nil && c.spawned.Origin == f.origin {
			f.undelivered = err
		}
		c.cancel(nil)
		c.session.Close() // its lease was held until now, so that no other process takes the child for lost
		c.leave()
	}
	f.cancel(nil)
	if f.job != nil {
		f.job.Release()
	}
}

// list lets any process cancel the family's children and reports.
func (f *family) list(ctx context.Context) (err error) {
	if f.job != nil {
		return nil
	}
	if f.job, err = f.addJob(ctx, record.Job{Session: f.key, Children: true}); err == nil {
		context.AfterFunc(f.job.Context(), func() {
			if errors.Is(context.Cause(f.job.Context()), record.Away) { // whichever process is back first delivers the reports
				f.cancel(errStopping)
			}
			f.cancel(errAbandoned)
		})
	}
	return err
}

// outcome sums up a settled family whose question was asked.
func (f *family) outcome() (session.TurnResult, error) {
	var first, last *endedTurn
	calls, usage, repairs := []session.Call{}, event.Usage{}, 0
	searches := []excerpt.Search{}
	for i, ended := range f.turns {
		calls, repairs = append(calls, ended.Calls...), repairs+ended.Repairs
		searches = append(searches, ended.Searches...)
		usage.Add(ended.Usage)
		if ended.origin == f.origin {
			last = &f.turns[i]
			first = cmp.Or(first, last)
		}
	}
	t := last.TurnResult
	t.Question, t.Calls, t.Searches, t.Usage, t.Repairs = first.Question, calls, searches, usage, repairs
	t.Millis = last.at.Sub(first.at).Milliseconds() + first.Millis
	switch {
	case f.undelivered == nil || last.err != nil:
		return t, last.err
	case errors.Is(f.undelivered, context.Canceled):
		t.OK, t.Stop = false, event.StopCancelled
		return t, nil
	}
	t.OK, t.Stop, t.Error = false, event.StopError, f.Host.Failure(f.undelivered)
	return t, f.undelivered
}
