package turn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"spoor/internal/agent"
	"spoor/internal/claudecli"
	"spoor/internal/config"
	"spoor/internal/event"
	"spoor/internal/model"
	"spoor/internal/provider"
)

// modelLifetime is how long a daemon trusts what a server said about a model. A newly pulled one is noticed after it.
const modelLifetime = time.Minute

// modelCache keeps opened models, and with them their connections.
type modelCache struct {
	mu      sync.Mutex
	config  *config.Config
	since   time.Time
	entries map[[2]string]agent.Loop
}

func (m *modelCache) open(ctx context.Context, c *config.Config, terms config.Terms, ref string) (agent.Loop, error) {
	key := [2]string{terms.Agent, ref}
	m.mu.Lock()
	if m.config != c || time.Since(m.since) > modelLifetime {
		m.config, m.since, m.entries = c, time.Now(), map[[2]string]agent.Loop{}
	}
	entries := m.entries
	loop, known := entries[key]
	m.mu.Unlock()
	if known {
		return loop, nil
	}
	var err error
	if loop.Model, loop.Info, err = provider.Open(ctx, c, terms, ref); err == nil {
		m.mu.Lock()
		entries[key] = loop
		m.mu.Unlock()
	}
	return loop, err
}

// runtime returns what will run the turn, and the name of its model.
func (h *Host) runtime(ctx context.Context, c *config.Config, terms config.Terms) (agent.Runtime, string, error) {
	models := &chain{open: func(ctx context.Context, ref string, standIn bool) (agent.Runtime, string, error) {
		if settings := c.CLIRuntime(terms, ref); settings != nil {
			cli, err := provider.OpenCLI(c, terms, ref, settings)
			if err != nil {
				return nil, "", err
			}
			cli.StandIn, cli.Config, cli.Version = standIn, h.Config.Current, h.Version
			if len(settings.NativeTools) > 0 {
				cli.Skills = h.SkillFolders(c, terms.Agent)
			}
			return cli, ref, nil
		}
		loop, err := h.models.open(ctx, c, terms, ref)
		if standIn {
			loop.Model = signed{loop.Model, loop.Info.Ref}
		}
		return loop, loop.Info.Ref, err
	}}
	for _, name := range append([]string{terms.Model}, terms.Fallbacks...) {
		if ref := provider.Ref(terms, name); !slices.Contains(models.waiting, ref) {
			models.waiting = append(models.waiting, ref)
		}
	}
	err := models.advance(ctx)
	return models, models.ref, err
}

// forgetRuntimes removes what outside runtimes keep of a session.
func (h *Host) forgetRuntimes(ctx context.Context, log event.Log, key string) error {
	return claudecli.Forget(ctx, log, key, h.Config.Current().Home)
}

// chain is one turn's model and its fallbacks. Each is a whole runtime that goes on from the record,
// so the prompt is made for the window and the rules of the model that is really asked.
type chain struct {
	open    func(ctx context.Context, ref string, standIn bool) (agent.Runtime, string, error)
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

// Run implements agent.Runtime.
func (c *chain) Run(ctx context.Context, t *agent.Turn) (event.Stop, error) {
	for {
		for _, failure := range c.failures[c.told:] {
			t.Warn(t.Door.Secrets().Text(fmt.Sprintf("turned to %s, since %s failed: %v", c.ref, failure.ref, failure.err)))
		}
		c.told, t.Scope.Model = len(c.failures), c.ref
		stop, err := c.current.Run(ctx, t)
		if ctx.Err() != nil || !isDown(err) {
			return stop, err
		}
		c.failures = append(c.failures, failedModel{c.ref, err})
		if err := c.advance(ctx); err != nil {
			return stop, err
		}
		t.Delta(model.Delta{Retry: t.Scope.Model + " failed; turning to " + c.ref})
	}
}

// advance takes the next model that can be opened. With none left, the first failure decides the error's type.
func (c *chain) advance(ctx context.Context) (err error) {
	for len(c.waiting) > 0 {
		ref := c.waiting[0]
		c.waiting = c.waiting[1:]
		if c.current, c.ref, err = c.open(ctx, ref, len(c.failures) > 0); err == nil || ctx.Err() != nil {
			return err
		}
		c.failures = append(c.failures, failedModel{cmp.Or(ref, provider.Default), err})
	}
	err = c.failures[0].err
	for _, failure := range c.failures[1:] {
		err = fmt.Errorf("%w. The fallback %s failed too: %s", err, failure.ref, failure.err.Error())
	}
	return err
}

// isDown reports a failure that says nothing about the question or the reply.
func isDown(err error) bool {
	return slices.Contains([]model.FaultKind{model.Unreachable, model.Missing, model.Refused, model.TimedOut, model.Passing}, model.KindOf(err))
}

// signed puts a fallback's name on its replies.
type signed struct {
	model.Model
	ref string
}

func (s signed) Complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	reply, err := s.Model.Complete(ctx, p, delta)
	reply.Model = s.ref
	return reply, err
}
