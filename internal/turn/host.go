// Package turn runs one turn: a question, on a session whose lease is held, from its terms to its recorded verdict.
//
//	Host     what the turns of one process share: the config, the door, the store and the opened models
//	Request  a question and its caller's choices
//
// Host.Run reads from top to bottom: settle the terms and open the model (begin.go), let a runtime work (package agent),
// check the draft and send it back if it falls short (package evidence), and record the outcome.
// Taking the lease, child agents and cancelling belong to package scheduler, which is what callers use.
package turn

import (
	"context"
	"errors"
	"sync"

	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// Host holds what the turns of one process share. It is safe for concurrent use.
type Host struct {
	Config  *config.Live
	Door    *door.Door
	Version string
	// Observe is told of every event that this process commits, in whatever session. Set it before the first turn.
	Observe func(*session.Session, event.Event)

	models modelCache

	openStore func(context.Context) (record.Store, error)
	shares    bool
	mu        sync.Mutex
	store     record.Store
}

// NewHost opens nothing yet, so that servers, the store and the model can all start at once.
func NewHost(live *config.Live, version string, openStore func(context.Context) (record.Store, error)) *Host {
	h := &Host{Config: live, Door: door.New(live.Current, version), Version: version, openStore: openStore, shares: live.Current().Store.URL != ""}
	h.Door.UseStore(h.Store)
	return h
}

// Store returns the store, and opens it the first time.
func (h *Host) Store(ctx context.Context) (record.Store, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.store == nil {
		store, err := h.openStore(context.WithoutCancel(ctx))
		if _, typed := errors.AsType[*config.Error](err); typed {
			return nil, err
		} else if err != nil {
			return nil, &record.Error{Err: err}
		}
		h.store = store
	}
	return h.store, nil
}

// Shared returns the store if machines share it, and otherwise nil. It opens no other.
func (h *Host) Shared(ctx context.Context) (record.Shared, error) {
	if !h.shares {
		return nil, nil
	}
	store, err := h.Store(ctx)
	shared, _ := store.(record.Shared)
	return shared, err
}

// Recorder returns the way into a store's record, with this host's secrets and observer.
func (h *Host) Recorder(store record.Store) session.Recorder {
	return session.Recorder{Store: store, Secrets: h.Door.Secrets, Observe: h.Observe}
}

// Close ends the servers and closes the store. No turn may be running.
func (h *Host) Close() {
	var closing sync.WaitGroup
	closing.Go(h.Door.Close)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.store != nil {
		_ = h.store.Close() // every event is durable already
	}
	closing.Wait()
}
