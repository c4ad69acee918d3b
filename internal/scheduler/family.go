package turn

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// lastWait is how long an interrupted caller waits for its session, to note that its children were cancelled.
const lastWait = 2 * time.Second

// family is all that comes of one request on one session: its turn, its children, and the turns that their reports start.
// Those turns run one after another, so it needs no lock.
type family struct {
	host   *Host
	ctx    context.Context
	cancel context.CancelCauseFunc
	// lineage is set when the session is itself a child's. Then own is that session, whose lock is held throughout.
	lineage *lineage
	own     *session.Session
	// watcher and approve are set when the caller stays for the children.
	attended bool
	watcher  Watcher
	approve  func(context.Context, string, json.RawMessage) bool

	// origin is the turn.started of the request's own question, or 0 if it never began.
	origin  int64
	turns   []played
	running int
	ended   chan *child
	// cut says why a report on that question was not delivered.
	cut     error
	settled chan struct{}
}

type played struct {
	session.Turn
	err    error
	origin int64
	ended  time.Time
}

func (h *Host) newFamily(ctx context.Context) *family {
	f := &family{host: h, ended: make(chan *child), settled: make(chan struct{})}
	f.ctx, f.cancel = context.WithCancelCause(ctx)
	return f
}

// attend lets the caller follow the whole family. Children may need approval at once, and a person answers one at a time.
func (f *family) attend(request *Request) {
	if approve := request.Approve; approve != nil {
		var asking sync.Mutex
		request.Approve = func(ctx context.Context, tool string, args json.RawMessage) bool {
			asking.Lock()
			defer asking.Unlock()
			return ctx.Err() == nil && approve(ctx, tool, args)
		}
	}
	f.attended, f.watcher, f.approve = true, request.Watcher, request.Approve
}

// takeSlot waits until a child's turn may run. A child that only waits for its own children holds none.
func (f *family) takeSlot(ctx context.Context) (release func(), err error) {
	if f.lineage == nil {
		return func() {}, nil
	}
	share := int64(slotShares / f.lineage.concurrent)
	return func() { f.host.families.slots.Release(share) }, f.host.families.slots.Acquire(ctx, share)
}

// settle delivers each child's report as it ends, until none is left.
func (f *family) settle() {
	for ; f.running > 0; f.running-- {
		c := <-f.ended
		if err := f.deliver(c); err != nil && c.spawned.Origin == f.origin {
			f.cut = err
		}
		c.cancel(nil)
		c.unlock() // held until now, so that no other process takes the child for lost
	}
	f.cancel(nil)
	f.host.families.leave(f)
	close(f.settled)
}

func (f *family) deliver(c *child) error {
	if errors.Is(context.Cause(f.ctx), errStopping) {
		return errStopping
	}
	if !c.request.admits(c.request.Agent) {
		f.cancel(errAbandoned)
	}
	if c.request.OneStep && c.ctx.Err() == nil { // a step makes one request, so the report waits for the next turn
		return nil
	}
	s, unlock, err := f.lock(c.parent)
	if err != nil {
		return err
	}
	defer unlock()
	defer f.host.clearOwed(s)
	if !slices.Contains(s.Events().Unreported(), c.spawned) { // the session was deleted
		return nil
	}
	if c.ctx.Err() == nil {
		if err = f.report(f.ctx, s, c); c.ctx.Err() == nil || !slices.Contains(s.Events().Unreported(), c.spawned) {
			return err
		}
	}
	if errors.Is(context.Cause(c.ctx), errStopping) {
		return errStopping
	}
	return errors.Join(context.Cause(f.ctx), s.Commit(f.ctx, cancellation(c)))
}

// cancellation confirms a child whose report nobody wants.
func cancellation(c *child) *event.ChildReported {
	return &event.ChildReported{Session: c.spawned.Session, Status: event.ChildCancelled, Verdict: evidence.Unverified}
}

// lock takes the family's session, even after a cancellation, which has to be recorded too.
func (f *family) lock(key string) (*session.Session, func(), error) {
	if f.own != nil {
		return f.own, func() {}, nil
	}
	ctx, cancel := context.WithCancel(f.host.families.context())
	defer cancel()
	if f.attended {
		defer context.AfterFunc(f.ctx, func() { time.AfterFunc(lastWait, cancel) })()
	}
	return f.host.lockAndLoad(ctx, key)
}

// outcome sums up a settled family whose question was asked.
func (f *family) outcome() (session.Turn, error) {
	var first, last *played
	calls, usage, repairs := []session.Call{}, event.Usage{}, 0
	for i, p := range f.turns {
		calls, repairs = append(calls, p.Calls...), repairs+p.Repairs
		usage.Add(p.Usage)
		if p.origin == f.origin {
			if last = &f.turns[i]; first == nil {
				first = last
			}
		}
	}
	turn := last.Turn
	turn.Question, turn.Calls, turn.Usage, turn.Repairs = first.Question, calls, usage, repairs
	if last != first {
		turn.Millis = last.ended.Sub(first.ended).Milliseconds() + first.Millis
	}
	switch {
	case f.cut == nil || last.err != nil:
		return turn, last.err
	case errors.Is(f.cut, context.Canceled):
		turn.OK, turn.Stop = false, event.StopCancelled
		return turn, nil
	}
	turn.OK, turn.Stop, turn.Error = false, event.StopError, FailureOf(f.cut)
	return turn, f.cut
}
