// Package turn runs one turn, for any caller and either runtime: lock the session, run, check, repair, finish.
package turn

import (
	"context"
	"path/filepath"
	"sync"

	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/record/sqlite"
)

// Host holds what the turns of one process share. It is safe for concurrent use.
type Host struct {
	Config  *config.Live
	Door    *door.Door
	Version string

	models   modelCache
	families families

	mu  sync.Mutex
	log *sqlite.Log
}

// NewHost opens nothing yet, so that servers, the record and the model can all start at once.
func NewHost(live *config.Live, version string) *Host {
	return &Host{Config: live, Door: door.New(live.Current, version), Version: version}
}

// RecordPath returns where a home keeps its record.
func RecordPath(home string) string { return filepath.Join(home, "spoor.db") }

// Log returns the record, and opens it the first time.
func (h *Host) Log(ctx context.Context) (event.Log, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.log == nil {
		log, err := sqlite.Open(context.WithoutCancel(ctx), RecordPath(h.Config.Current().Home))
		if err != nil {
			return nil, &session.StoreError{Err: err}
		}
		h.log = log
	}
	return h.log, nil
}

// Close cancels background turns, ends the servers and closes the record. No other turn may be running.
func (h *Host) Close() {
	h.families.stop()
	var closing sync.WaitGroup
	closing.Go(h.Door.Close)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.log != nil {
		_ = h.log.Close() // every event is durable already
	}
	closing.Wait()
}
