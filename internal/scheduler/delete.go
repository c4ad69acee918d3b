package turn

import (
	"context"
	"errors"
	"os"

	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// Delete removes a whole session and its children, once no turn is running on them.
// It fails with event.ErrNoSession if there is none.
func (h *Host) Delete(ctx context.Context, key string, waiting func()) error {
	log, err := h.Log(ctx)
	if err != nil {
		return err
	}
	for {
		children, err := h.deleteIfChildless(ctx, log, key, waiting)
		if err != nil || len(children) == 0 {
			return err
		}
		// The parent's lock is free meanwhile, because a running child keeps its own until it has reported there.
		for _, child := range children {
			if err := h.Delete(ctx, child, waiting); err != nil && !errors.Is(err, event.ErrNoSession) {
				return err
			}
		}
	}
}

func (h *Host) deleteIfChildless(ctx context.Context, log event.Log, key string, waiting func()) (children []string, err error) {
	h.CancelChildren(key)
	unlock, err := log.Lock(ctx, key, waiting)
	if err != nil {
		return nil, storeFault(ctx, err)
	}
	defer unlock()
	if children, err = session.Children(ctx, log, key); err != nil || len(children) > 0 {
		h.CancelChildren(key) // the turn that held the lock may have spawned them
		return children, err
	}
	if err := h.forgetRuntimes(ctx, log, key); err != nil {
		return nil, err
	}
	_ = os.Remove(h.owedPath(key)) // there seldom is one
	return nil, log.Delete(ctx, key)
}
