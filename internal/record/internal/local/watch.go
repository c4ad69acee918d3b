package local

import (
	"context"
	"sync"
	"time"
)

// Watchers maps each open channel of a Watch to its session.
type Watchers struct{ channels sync.Map }

// Watch is record.Log's. It also wakes the channel at each poll, for changes that nobody tells of.
func (w *Watchers) Watch(ctx context.Context, session string, poll time.Duration) <-chan struct{} {
	changed := make(chan struct{}, 1)
	w.channels.Store(changed, session)
	go func() {
		defer w.channels.Delete(changed)
		for tick := time.Tick(poll); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				wake(changed)
			}
		}
	}()
	return changed
}

// Notify wakes the watchers of a session.
func (w *Watchers) Notify(session string) {
	for changed, watched := range w.channels.Range {
		if watched == session {
			wake(changed.(chan struct{}))
		}
	}
}

func wake(changed chan struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
}
