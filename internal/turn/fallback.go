package turn

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"spoor/internal/agent"
	"spoor/internal/config"
	"spoor/internal/model"
	"spoor/internal/record/event"
)

// chain is one turn's model and its fallbacks. Each is a whole runtime that goes on from the record,
// so the prompt is made for the window and the rules of the model that is really asked.
type chain struct {
	open    func(ctx context.Context, ref string) (agent.Runtime, string, error)
	waiting []string

	current  agent.Runtime
	ref      string
	failures []failedModel
	told     int
}

type failedModel struct {
	ref string
	err error
}

// Window implements agent.Runtime.
func (c *chain) Window() int { return c.current.Window() }

// Run implements agent.Runtime.
func (c *chain) Run(ctx context.Context, t *agent.Turn) (event.Stop, error) {
	for {
		for _, failure := range c.failures[c.told:] {
			t.Warn(event.Warning{Public: "turned to " + c.ref + ", since " + failure.ref + " failed", Detail: failure.err.Error()})
		}
		c.told = len(c.failures)
		t.Scope, t.OnFallback = t.Scope.OnModel(c.ref), c.told > 0
		stop, err := c.current.Run(ctx, t)
		if ctx.Err() != nil || !isDown(err) {
			return stop, err
		}
		c.failures = append(c.failures, failedModel{c.ref, err})
		if err := c.advance(ctx); err != nil {
			return stop, err
		}
		t.Delta(model.Delta{Retry: t.Scope.Model() + " failed; turning to " + c.ref})
	}
}

// advance takes the next model that can be opened. With none left, the first failure decides the error's type.
func (c *chain) advance(ctx context.Context) (err error) {
	for len(c.waiting) > 0 {
		ref := c.waiting[0]
		c.waiting = c.waiting[1:]
		c.current, c.ref, err = c.open(ctx, ref)
		if err == nil || ctx.Err() != nil {
			return err
		}
		c.failures = append(c.failures, failedModel{cmp.Or(ref, config.DefaultProvider), err})
	}
	err = c.failures[0].err
	for _, failure := range c.failures[1:] {
		err = fmt.Errorf("%w. The fallback %s failed too: %s", err, failure.ref, failure.err.Error())
	}
	return err
}

// isDown reports a failure that says nothing about the question or the reply.
func isDown(err error) bool {
	return slices.Contains([]model.FaultKind{model.Unreachable, model.Missing, model.Refused, model.TimedOut, model.Transient}, model.KindOf(err))
}
