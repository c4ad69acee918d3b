package turn

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"spoor/internal/event"
	"spoor/internal/session"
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

// Resume delivers, in the background, the reports that a dead process left undelivered.
// One that it cannot deliver now goes before the next turn on its session.
func (h *Host) Resume(ctx context.Context) {
	sweep := h.newFamily(h.families.context())
	h.families.join(sweep, "")
	go func() {
		defer sweep.settle()
		defer context.AfterFunc(ctx, func() { sweep.cancel(errStopping) })()
		log, err := h.Log(sweep.ctx)
		if err != nil {
			return
		}
		for _, key := range parents(sweep.ctx, log) {
			// A child's own children are left alone: the limits that it inherited died with the process.
			if s, err := session.Load(sweep.ctx, log, key); err == nil && len(s.Events().Unreported()) > 0 && s.Started.Parent == "" {
				f := h.newFamily(h.families.context())
				h.families.join(f, key)
				go f.resume(key)
			}
		}
	}()
}

func parents(ctx context.Context, log event.Log) []string {
	heads, _ := log.Sessions(ctx, event.Page{}) // a record that cannot be read fails the next turn, which says why
	var keys []string
	for _, head := range heads {
		if key := session.ParentKey(head.Key); key != "" {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (f *family) resume(key string) {
	defer f.settle()
	if s, unlock, err := f.host.lockAndLoad(f.ctx, key); err == nil {
		defer unlock()
		f.reportLost(f.ctx, s)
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
