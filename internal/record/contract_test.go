package record_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"spoor/internal/record"
	"spoor/internal/record/event"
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
var backends = map[string]func(*testing.T) backend{
	"sqlite": func(t *testing.T) backend {
		home := filepath.Join(t.TempDir(), "a folder?#%")
		return backend{
			open:   func() (record.Store, error) { return sqlite.Open(t.Context(), filepath.Join(home, "spoor.db")) },
			revoke: func() error { return os.RemoveAll(filepath.Join(home, "locks")) },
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
	for name, test := range map[string]func(check){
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
	} {
		for kind, newBackend := range backends {
			t.Run(kind+"/"+name, func(t *testing.T) {
				empty := newBackend(t)
				a, b := must(empty.open()), must(empty.open())
				defer a.Close()
				defer b.Close()
				test(check{t, empty, a, b})
			})
		}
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
