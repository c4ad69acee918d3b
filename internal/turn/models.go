package turn

import (
	"context"
	"slices"
	"sync"
	"time"

	"spoor/internal/agent"
	"spoor/internal/agent/provider"
	"spoor/internal/config"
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

// openModels opens the first of a turn's models that can be.
func (h *Host) openModels(ctx context.Context, c *config.Config, terms config.Terms) (*chain, error) {
	models := &chain{open: func(ctx context.Context, ref string) (agent.Runtime, string, error) {
		if settings := c.CLIRuntime(terms, ref); settings != nil {
			cli, err := provider.OpenCLI(c, terms, ref, settings, h.Door.Nodes)
			if err != nil {
				return nil, "", err
			}
			cli.Config, cli.Version = h.Config.Current, h.Version
			if len(settings.NativeTools) > 0 {
				cli.Skills = h.SkillFolders(c, terms.Agent)
			}
			return cli, ref, nil
		}
		loop, err := h.models.open(ctx, c, terms, ref)
		return &loop, loop.Info.Ref, err
	}}
	for _, name := range append([]string{terms.Model}, terms.Fallbacks...) {
		if ref := terms.Ref(name); !slices.Contains(models.waiting, ref) {
			models.waiting = append(models.waiting, ref)
		}
	}
	return models, models.advance(ctx)
}
