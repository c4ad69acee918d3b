package turn

import (
	"context"
	"sync"
	"time"

	"spoor/internal/agent"
	"spoor/internal/config"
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
	loop, err := h.models.open(ctx, c, terms, provider.Ref(terms, terms.Model))
	return loop, loop.Info.Ref, err
}
