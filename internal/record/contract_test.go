package record_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/postgres"
	"spoor/internal/record/postgres/pgtest"
	"spoor/internal/record/sqlite"
)

// backend is one empty store.
type backend struct {
	// open connects to it as a separate process would.
	open func() (record.Store, error)
	// revoke takes every lease from holders that are still running.
	revoke func() error
}

// backends has every kind of store. Each has to keep the whole contract.
var backends = map[string]func(testing.TB) func(testing.TB) backend{
	"sqlite": func(testing.TB) func(testing.TB) backend {
		return func(t testing.TB) backend {
			home := filepath.Join(t.TempDir(), "a folder?#%")
			return backend{
				open:   func() (record.Store, error) { return sqlite.Open(t.Context(), filepath.Join(home, "spoor.db")) },
				revoke: func() error { return os.RemoveAll(filepath.Join(home, "locks")) },
			}
		}
	},
	"postgres": func(t testing.TB) func(testing.TB) backend {
		server := pgtest.Start(t)
		return func(t testing.TB) backend {
			url := server.NewDatabase()
			return backend{
				open:   func() (record.Store, error) { return postgres.Open(t.Context(), url) },
				revoke: func() error { return pgtest.Exec(url, "DELETE FROM spoor_claims") },
			}
		}
	},
}

// check is one test, with two connections to its backend.
type check struct {
	*testing.T
	backend
	a, b record.Store
}

func TestEveryStoreKeepsTheContract(t *testing.T) {
	tests := map[string]func(check){
		"any word of any turn is found":            check.searching,
		"events come back in order and unchanged":  check.roundTrip,
		"an append after a stale number fails":     check.staleAppend,
		"last finds the newest of a type":          check.last,
		"an unknown event is passed over or not":   check.unknownEvents,
		"a snapshot is one session at one moment":  check.snapshot,
		"summaries follow events, and are queried": check.summaries,
		"delete removes one whole session":         check.deletion,
		"a lease makes the second writer wait":     check.leases,
		"a lost lease ends and cannot write":       check.lostLease,
		"a closed store holds nothing":             check.closedStore,
		"any process sees and cancels a job":       check.jobs,
		"a watcher hears of another's changes":     check.watching,
		"the observer hears of what is durable":    check.observing,
	}
	for kind, start := range backends {
		t.Run(kind, func(t *testing.T) {
			newBackend := start(t)
			for name, test := range tests {
				t.Run(name, func(t *testing.T) {
					empty := newBackend(t)
					a, b := must(empty.open()), must(empty.open())
					defer a.Close()
					defer b.Close()
					test(check{t, empty, a, b})
				})
			}
		})
	}
}

// must is for a step that only sets a test up.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (c check) equal(what string, got, want any) {
	c.Helper()
	if !reflect.DeepEqual(got, want) {
		c.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func (c check) await(what string, done <-chan struct{}) {
	c.Helper()
	select {
	case <-done:
	case <-time.After(time.Minute):
		c.Fatal("gave up waiting for", what)
	}
}

func (c check) tryAdd(key string, after int64, events ...event.Event) error {
	lease := must(c.a.Acquire(c.Context(), key, nil))
	defer lease.Release()
	return lease.Append(c.Context(), after, events...)
}

// add appends events that happened at a given second.
func (c check) add(key string, after, second int64, bodies ...event.Data) {
	c.Helper()
	var events []event.Event
	for _, data := range bodies {
		events = append(events, event.Event{Time: time.Unix(second, 0), Data: data})
	}
	c.equal("append", c.tryAdd(key, after, events...), nil)
}

func (c check) read(key string, after int64) (events []event.Event) {
	for e, err := range c.b.Read(c.Context(), key, after) {
		events = append(events, must(e, err))
	}
	return events
}

func (c check) remove(key string) error {
	lease := must(c.a.Acquire(c.Context(), key, nil))
	defer lease.Release()
	return lease.Delete(c.Context())
}
