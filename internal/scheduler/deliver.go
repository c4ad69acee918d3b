package scheduler

import (
	"context"
	"errors"
	"time"

	"spoor/internal/evidence"
	"spoor/internal/lib/tracing"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// interruptTimeout is how long an interrupted caller waits for its session, to note that its children were cancelled.
const interruptTimeout = 2 * time.Second

// deliver records the end of a child that this process ran: as a report that starts a turn, or as a cancellation.
func (f *family) deliver(c *child) error {
	if errors.Is(context.Cause(f.ctx), errStopping) {
		return errStopping
	}
	if err := f.job.Check(); errors.Is(err, record.Away) {
		return err
	} else if err != nil || !c.parent.MayUse(c.parent.Agent) {
		f.cancel(errAbandoned)
	}
	if c.parent.OneStep && c.ctx.Err() == nil { // a step makes one request, so the report waits for the next turn
		return nil
	}
	s, release, err := f.reopen()
	if err != nil {
		return err
	}
	defer release()
	if !s.Events().IsUnreported(c.spawned.Session) { // the session was deleted
		return nil
	}
	if c.ctx.Err() == nil {
		err := f.runReport(tracing.Relay(f.ctx, tracing.Carrier(c.ctx)), s, c)
		if c.ctx.Err() == nil || !s.Events().IsUnreported(c.spawned.Session) {
			return err
		}
	}
	if errors.Is(context.Cause(c.ctx), errStopping) {
		return errStopping
	}
	return errors.Join(context.Cause(f.ctx), s.Commit(f.ctx, cancellation(c)))
}

// reopen takes the family's session, even after a cancellation, which has to be recorded too.
func (f *family) reopen() (s *session.Session, release func(), err error) {
	if f.self != nil {
		return f.self.session, func() {}, nil
	}
	ctx, cancel := context.WithCancel(f.background)
	defer cancel()
	if f.callerWaits {
		defer context.AfterFunc(f.ctx, func() { time.AfterFunc(interruptTimeout, cancel) })()
	}
	if s, err = f.open(ctx, f.key, nil); err != nil {
		return nil, nil, err
	}
	return s, s.Close, nil
}

// cancellation records a child whose report nobody wants.
func cancellation(c *child) *event.ChildReported {
	return &event.ChildReported{Session: c.spawned.Session, Status: event.ChildCancelled, Verdict: evidence.Unverified}
}

// runReport runs the turn that a child's report starts. It fails if the report could not be recorded.
func (f *family) runReport(ctx context.Context, s *session.Session, c *child) error {
	store, err := f.Host.Store(ctx)
	if err != nil {
		return err
	}
	own, err := session.Load(ctx, store, c.spawned.Session)
	if err != nil {
		return record.Fault(ctx, err)
	}
	asked, err := questionAt(ctx, store, s.Key, c.spawned.Origin)
	if err != nil {
		return record.Fault(ctx, err)
	}
	request := c.parent
	if c.session == nil {
		request = f.recordedRequest(s, asked)
		if !request.MayUse(request.Agent) {
			return s.Commit(ctx, cancellation(c))
		}
	}
	request.Watcher, request.Approve, request.InsistOnRoot = f.watcher, f.approve, false
	request.Attachments = asked.Attachments
	request.Report = &turn.Report{Child: c.spawned, Follows: asked.Question}
	request.Question, request.Report.Event = f.formatReport(c, own.Events(), reportTokens(s), request.Principal)
	if _, err := f.runTurn(ctx, s, request); s.Events().IsUnreported(c.spawned.Session) {
		return err
	}
	return nil
}

func questionAt(ctx context.Context, log record.Log, key string, seq int64) (*event.TurnStarted, error) {
	for e, err := range log.Read(ctx, key, seq-1) {
		if started, ok := e.Data.(*event.TurnStarted); ok || err != nil {
			return started, err
		}
	}
	return nil, record.ErrNoSession
}
