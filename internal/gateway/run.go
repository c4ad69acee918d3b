package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"

	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// ongoing is a turn that runs apart from its request, so that no client can hold it up.
type ongoing struct {
	// wake has a value when there is news, and ended is closed once turn and err are set.
	wake, ended chan struct{}
	// turn is as its caller may see it. err is set only when the record does not hold the turn.
	turn session.Turn
	err  error

	mu      sync.Mutex
	events  []event.Event
	waiting bool
}

func (o *ongoing) update(change func()) {
	o.mu.Lock()
	change()
	o.mu.Unlock()
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// news returns what happened since it was last called.
func (o *ongoing) news() (events []event.Event, waiting bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	events, waiting, o.events, o.waiting = o.events, o.waiting, nil, false
	return events, waiting
}

// order is a request that has the stored key, and an agent that its caller may use.
type order struct {
	turn.Request
	// id lets a client cancel this request and no other on its session.
	id string
	// waitForChildren makes the outcome that of the turn which the last child's report starts.
	waitForChildren bool
}

// admit readies a request that has been checked, and gives it a place among the work.
func (g *Gateway) admit(ctx context.Context, who caller, request *order) (_ context.Context, done func(), _ error) {
	request.Root, request.InsistOnRoot, request.Sender = g.root, true, who.sender
	if !who.isOwner() {
		if _, err := turn.FindRoot(g.root); err != nil { // before the turn does, whose words name the folder
			return nil, nil, turn.Errorf(turn.FailConfig, "%v", err)
		}
		request.Admits = func(agent string) bool { return g.mayGoOn(who, agent) }
	}
	key := request.Session
	request.Watcher = turn.Watcher{
		Log:   func(line string) { g.logger.Info("note", "session", key, "text", line) },
		Event: func(key string, _ event.Event) { g.work.announce(key) },
	}
	return g.work.admit(ctx, who, key, request.id)
}

// start runs a turn in the background, until it or ctx ends.
func (g *Gateway) start(ctx context.Context, who caller, request order) (*ongoing, error) {
	ctx, done, err := g.admit(ctx, who, &request)
	if err != nil {
		return nil, err
	}
	o := &ongoing{wake: make(chan struct{}, 1), ended: make(chan struct{})}
	request.Watcher.Waiting = func() { o.update(func() { o.waiting = true }) }
	request.Watcher.Event = func(key string, e event.Event) {
		o.update(func() { o.events = append(o.events, e) })
		g.work.announce(key)
	}
	go func() {
		defer close(o.ended)
		defer done()
		o.turn, o.err = g.run(ctx, who, request)
	}()
	return o, nil
}

// await runs a turn for a caller that wants only its outcome.
func (g *Gateway) await(ctx context.Context, who caller, request order) (session.Turn, error) {
	ctx, done, err := g.admit(ctx, who, &request)
	if err != nil {
		return session.Turn{}, err
	}
	defer done()
	return g.run(ctx, who, request)
}

func (g *Gateway) run(ctx context.Context, who caller, request order) (_ session.Turn, err error) {
	defer func() { // one turn's bug must not end everyone's
		if cause := recover(); cause != nil {
			g.logger.Error("a turn crashed", "session", request.Session, "stack", string(debug.Stack()))
			err = fmt.Errorf("the turn crashed: %v. This is a bug in Spoor; the gateway's log has the details", cause)
		}
	}()
	run := g.host.Run
	if request.waitForChildren {
		run = g.host.RunAndSettle
	}
	t, err := run(ctx, request.Request)
	if _, unstored := errors.AsType[*session.StoreError](err); unstored || err != nil && t.Question == "" {
		return t, err
	}
	g.metrics.countTurn(t)
	facts := []slog.Attr{
		slog.String("session", t.Session), slog.String("sender", who.sender), slog.String("agent", t.Agent), slog.String("model", t.Model),
		slog.String("verdict", string(t.Verdict)), slog.String("stop", string(t.Stop)), slog.Int("calls", len(t.Calls)), slog.Int64("ms", t.Millis),
	}
	if t.Error != nil {
		g.logger.LogAttrs(ctx, slog.LevelError, "turn", append(facts, slog.String("error", t.Error.Message))...)
	} else {
		g.logger.LogAttrs(ctx, slog.LevelInfo, "turn", facts...)
	}
	return who.turn(t), nil
}
