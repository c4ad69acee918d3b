package turn

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"golang.org/x/sync/semaphore"

	"spoor/internal/record/session"
)

// slotShares is divided among the children that may work at once, so that the limit can change while they run.
const slotShares = 1 << 30

var (
	// errStopping leaves a report for the next process. errAbandoned means that nobody wants it.
	errStopping  = fmt.Errorf("the host is stopping: %w", context.Canceled)
	errAbandoned = fmt.Errorf("the parent was stopped: %w", context.Canceled)
)

// families tracks the work that can outlive a call of Run. The zero value is ready.
type families struct {
	once   sync.Once
	ctx    context.Context
	cancel context.CancelCauseFunc
	slots  *semaphore.Weighted

	mu sync.Mutex
	// active holds the session that each works on.
	active map[*family]string
}

func (fs *families) context() context.Context {
	fs.once.Do(func() {
		fs.ctx, fs.cancel = context.WithCancelCause(context.Background())
		fs.slots, fs.active = semaphore.NewWeighted(slotShares), map[*family]string{}
	})
	return fs.ctx
}

func (fs *families) join(f *family, key string) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.active[f] = key
}

func (fs *families) leave(f *family) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	delete(fs.active, f)
}

func (fs *families) snapshot() map[*family]string {
	fs.context()
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return maps.Clone(fs.active)
}

// wait returns when no family is left, or ctx ends.
func (fs *families) wait(ctx context.Context) {
	for active := fs.snapshot(); len(active) > 0; active = fs.snapshot() {
		for f := range active {
			select {
			case <-f.settled:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (fs *families) stop() {
	fs.context()
	fs.cancel(errStopping)
	fs.wait(context.Background())
}

// Shutdown lets background turns finish until ctx ends, and then cancels them. Resume delivers what they still owed.
// The caller must have ended its own turns, or be ending them.
func (h *Host) Shutdown(ctx context.Context) {
	h.families.wait(ctx)
	h.families.stop()
}

// CancelChildren stops the children that this process runs for a session, and the turns that their reports started.
// It does not wait. The record notes each as cancelled, and no model is asked about it.
func (h *Host) CancelChildren(key string) {
	for f, session := range h.families.snapshot() {
		if session == key {
			f.cancel(errAbandoned)
		}
	}
}

func (h *Host) lockAndLoad(ctx context.Context, key string) (*session.Session, func(), error) {
	log, err := h.Log(ctx)
	if err != nil {
		return nil, nil, err
	}
	unlock, err := log.Lock(ctx, key, nil)
	if err != nil {
		return nil, nil, storeFault(ctx, err)
	}
	s, err := session.Load(ctx, log, key)
	if err != nil {
		unlock()
		return nil, nil, storeFault(ctx, err)
	}
	return s, unlock, nil
}
