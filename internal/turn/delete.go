package turn

import (
	"context"
)

// Delete removes a whole session, once no turn is running on it. It fails with event.ErrNoSession if there is none.
func (h *Host) Delete(ctx context.Context, key string, waiting func()) error {
	log, err := h.Log(ctx)
	if err != nil {
		return err
	}
	unlock, err := log.Lock(ctx, key, waiting)
	if err != nil {
		return storeFault(ctx, err)
	}
	defer unlock()
	return log.Delete(ctx, key)
}
