package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"

	"spoor/internal/event"
	"spoor/internal/session"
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

// start runs a turn until it or ctx ends.
func (g *Gateway) start(ctx context.Context, who caller, request order) (*ongoing, error) {
	request.Root, request.InsistOnRoot, request.Sender = g.root, true, who.sender
	if err := request.Check(); err != nil {
		return nil, err
	}
	if err := g.checkRoot(who); err != nil {
		return nil, err
	}
	ctx, done, err := g.work.admit(ctx, who, request.Session, request.id)
	if err != nil {
		return nil, err
	}
	ctx, revoke := context.WithCancel(ctx)
	o := &ongoing{wake: make(chan struct{}, 1), ended: make(chan struct{})}
	request.Watcher = turn.Watcher{
		Waiting: func() { o.update(func() { o.waiting = true }) },
		Log:     func(line string) { g.logger.Info("note", "session", request.Session, "text", line) },
		Event: func(key string, e event.Event) {
			if !g.mayGoOn(who, request.Agent) { // a call is recorded before it is sent, so this comes in time
				revoke()
			}
			o.update(func() { o.events = append(o.events, e) })
			g.work.announce(key)
		},
	}
	go func() {
		defer close(o.ended)
		defer done()
		defer revoke()
		o.turn, o.err = g.run(ctx, who, request)
	}()
	return o, nil
}

// checkRoot speaks before the turn would, whose words name the folder.
func (g *Gateway) checkRoot(who caller) error {
	if who.isOwner() {
		return nil
	}
	if _, err := turn.FindRoot(g.root); err != nil {
		return turn.Errorf(turn.FailConfig, "%v", err)
	}
	return nil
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
	if !g.mayGoOn(who, request.Agent) {
		g.host.CancelChildren(t.Session)
	}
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
