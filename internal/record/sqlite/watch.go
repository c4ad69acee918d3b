package sqlite

import (
	"context"
	"sync"
	"time"
)

// watchPoll is how often a watcher is woken for what other processes may have changed. SQLite cannot tell of that.
const watchPoll = 250 * time.Millisecond

// watchers maps each open Watch channel to its session.
type watchers struct{ channels sync.Map }

// Watch implements record.Log.
func (s *Store) Watch(ctx context.Context, session string) <-chan struct{} {
	changed := make(chan struct{}, 1)
	s.watchers.channels.Store(changed, session)
	go func() {
		defer s.watchers.channels.Delete(changed)
		for tick := time.Tick(watchPoll); ; {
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

func (w *watchers) notify(session string) {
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
