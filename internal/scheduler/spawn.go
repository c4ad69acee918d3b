package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"spoor/internal/config"
	"spoor/internal/lib/tracing"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// child is a spawned session, from its start until its parent has recorded its end. Its lease is held all that time.
type child struct {
	spawned event.ChildSpawned
	// parent is the request of the turn that spawned it. The report's turn runs on the same terms.
	parent turn.Request

	// The rest is set only for a child that this process started. ctx ends when the report is no longer wanted.
	session *session.Session
	ctx     context.Context
	cancel  context.CancelCauseFunc
	// leave gives up its place in the queue.
	leave func()
	// share is the part of its principal's slots that each of its turns takes.
	share int64
	// timedOut is for a limit that passed between the child's turns, where its record would not show it.
	timedOut bool
}

// spawn records a child and starts it, if the limits allow. Its error is worded for the model.
func (f *family) spawn(ctx context.Context, s *session.Session, parent turn.Request, spawned event.ChildSpawned) (*child, error) {
	parent.Agent = spawned.Ancestors[len(spawned.Ancestors)-1].Agent // the request may have left the choice open
	conf := f.Host.Config.Current()
	limits := conf.ChildLimits(parent.Agent, parent.Principal)
	spawned.Number = childrenSoFar(s.Events(), parent.Report, spawned.Origin) + 1
	switch {
	case !slices.Contains(limits.Agents, spawned.Agent):
		return nil, fmt.Errorf("agentId must be left out, or one of: %s", strings.Join(limits.Agents, ", "))
	case spawned.Number > limits.Count || len(s.Events().Unreported()) >= limits.Count:
		return nil, fmt.Errorf("no more children: the limit is %d. Wait for their reports, or do the work yourself", limits.Count)
	}
	leave, err := f.Hold(ctx, parent.Principal)
	if err != nil {
		return nil, errors.New("no more children now: too much work is running. Do the work yourself")
	}
	own, err := f.recordChild(ctx, s, spawned)
	if err != nil {
		leave()
		return nil, errors.New("the child could not be recorded, so it was not started")
	}
	c := &child{spawned: spawned, parent: parent, session: own, leave: leave, share: int64(slotShares / limits.Concurrent)}
	c.ctx, c.cancel = context.WithCancelCause(tracing.Relay(f.ctx, tracing.Carrier(ctx)))
	f.pending++
	go func() {
		f.runChild(c, c.request(conf, limits), limits.Timeout)
		f.ended <- c
	}()
	return c, nil
}

// childrenSoFar counts those of one question, report turns included, so that a chain of them ends.
func childrenSoFar(events session.Events, report *turn.Report, origin int64) (count int) {
	known := events.Unreported()
	if report != nil {
		known = append(known, report.Child)
	}
	for spawned := range session.All[*event.ChildSpawned](events) {
		known = append(known, *spawned)
	}
	for _, spawned := range known {
		if spawned.Origin == origin {
			count = max(count, spawned.Number)
		}
	}
	return count
}

// recordChild makes the child's session first, so that every child.spawned has one to be reported from.
func (f *family) recordChild(ctx context.Context, parent *session.Session, spawned event.ChildSpawned) (*session.Session, error) {
	if err := f.list(ctx); err != nil {
		return nil, err
	}
	own, err := f.open(ctx, spawned.Session, nil)
	if err != nil {
		return nil, err
	}
	started := *parent.Started
	started.ID, started.Agent, started.Version, started.Parent = uuid.NewString(), spawned.Agent, f.Host.Version, parent.Key
	if own.Started != nil {
		err = record.ErrConflict
	} else if err = own.Commit(ctx, &started); err == nil {
		err = parent.Commit(ctx, &spawned)
	}
	if err != nil {
		own.Close()
	}
	return own, err
}

// request keeps the limits of the parent's caller, and none of the caller's words.
func (c *child) request(conf *config.Config, limits config.ChildLimits) turn.Request {
	parent := c.parent
	request := turn.Request{
		Question: c.spawned.Task, Session: c.spawned.Session, Agent: c.spawned.Agent, Ancestors: c.spawned.Ancestors,
		Model: limits.Model, Fallbacks: limits.Fallbacks, Principal: parent.Principal, ToolMode: parent.ToolMode,
		Require: parent.Require, DefaultRequire: parent.DefaultRequire, Cap: parent.Cap, MaxSteps: parent.MaxSteps, Timeout: parent.Timeout,
		Admits: func(agent string) bool { return parent.MayUse(parent.Agent) && parent.MayUse(agent) },
	}
	if terms, _ := conf.Terms(request.Agent); request.Model == "" && (request.Agent == parent.Agent || terms.Model == "") {
		request.Model = parent.Model
	}
	return request
}

// runChild runs a child to its end, which is after the reports of its own children.
func (f *family) runChild(c *child, request turn.Request, limit time.Duration) {
	ctx, cancel := c.ctx, func() {}
	if limit > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, limit, turn.ErrTimeLimit)
	}
	defer cancel()
	// With a job of its own, it can be stopped alone. Its parent then gets a report of that.
	if job, err := f.addJob(ctx, record.Job{Session: c.spawned.Session}); err == nil {
		defer job.Release()
		var stop context.CancelCauseFunc
		ctx, stop = context.WithCancelCause(ctx)
		defer stop(nil)
		context.AfterFunc(job.Context(), func() {
			if errors.Is(context.Cause(job.Context()), context.Canceled) {
				stop(errAbandoned)
			}
		})
	}
	own := f.newFamily(ctx, c.spawned.Session)
	own.self, own.approve, own.watcher = c, f.approve, turn.Watcher{Event: f.watcher.Child, Child: f.watcher.Child}
	request.Watcher, request.Approve = own.watcher, own.approve
	_, _ = own.runTurn(own.ctx, c.session, request) // the record has the outcome
	own.settle()
	c.timedOut = errors.Is(context.Cause(ctx), turn.ErrTimeLimit) && c.session.Events().Status() != event.ChildOK
}
