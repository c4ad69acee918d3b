// Package storetest is the contract of event.Log, as a suite that any store can be put through.
package storetest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"spoor/internal/record/event"
)

// Run tests a store. Each call of newStore makes an empty one, and returns a way to open it as separate processes would.
func Run(t *testing.T, newStore func(*testing.T) (open func() event.Log)) {
	for name, check := range map[string]func(*testing.T, func() event.Log){
		"events come back in order and unchanged": roundTrip,
		"an append after a stale number fails":    staleAppend,
		"of writers who race, one wins":           racingWriters,
		"last finds the newest of a type":         last,
		"sessions are listed newest first":        listing,
		"delete removes one whole session":        deletion,
		"a lock makes the second turn wait":       locking,
	} {
		t.Run(name, func(t *testing.T) { check(t, newStore(t)) })
	}
}

func notice(text string, second int) event.Event {
	return event.Event{Time: time.Unix(int64(1_800_000_000+second), 0).UTC(), Data: &event.Notice{Text: text}}
}

func add(t *testing.T, log event.Log, key string, after int64, events ...event.Event) {
	t.Helper()
	if last, err := log.Append(t.Context(), key, after, events...); err != nil || last != after+int64(len(events)) {
		t.Fatalf("append to %s after %d: %d, %v", key, after, last, err)
	}
}

func read(t *testing.T, log event.Log, key string, after int64) []event.Event {
	t.Helper()
	var events []event.Event
	for e, err := range log.Read(t.Context(), key, after) {
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, e)
	}
	return events
}

func roundTrip(t *testing.T, open func() event.Log) {
	const key = `'; DROP TABLE events; -- 會話`
	var written []event.Event
	for i := range 1000 {
		written = append(written, notice(fmt.Sprint("<строка> \x00", i), i))
		written[i].Seq = int64(i + 1)
	}
	add(t, open(), key, 0, written[:1]...)
	add(t, open(), key, 1, written[1:]...)
	for _, after := range []int64{0, 1, 999} {
		if got := read(t, open(), key, after); !reflect.DeepEqual(got, written[after:]) {
			t.Errorf("after %d: got %d events that differ from those written", after, len(got))
		}
	}
}

func staleAppend(t *testing.T, open func() event.Log) {
	log := open()
	add(t, log, "s", 0, notice("a", 0), notice("b", 0))
	for key, numbers := range map[string][]int64{"s": {0, 1, 3}, "absent": {1}} {
		for _, after := range numbers {
			if _, err := log.Append(t.Context(), key, after, notice("c", 0)); !errors.Is(err, event.ErrConflict) {
				t.Errorf("append to %s after %d: %v", key, after, err)
			}
		}
	}
	if got := read(t, log, "s", 0); len(got) != 2 {
		t.Errorf("the session has %d events", len(got))
	}
}

func racingWriters(t *testing.T, open func() event.Log) {
	var wins atomic.Int32
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			if _, err := open().Append(t.Context(), "s", 0, notice("a", 0)); err == nil {
				wins.Add(1)
			} else if !errors.Is(err, event.ErrConflict) {
				t.Error(err)
			}
		})
	}
	if writers.Wait(); wins.Load() != 1 {
		t.Errorf("%d writers won", wins.Load())
	}
}

func last(t *testing.T, open func() event.Log) {
	log := open()
	add(t, log, "s", 0, event.Event{Data: &event.SessionStarted{}}, notice("a", 0), notice("b", 0), event.Event{Data: &event.Reply{}})
	for of, want := range map[event.Type]int64{event.TypeSessionStarted: 1, event.TypeNotice: 3, event.TypeTrimmed: 0} {
		if got, err := log.Last(t.Context(), "s", of); err != nil || got.Seq != want {
			t.Errorf("last %s: %d, %v; want %d", of, got.Seq, err, want)
		}
	}
}

func keys(t *testing.T, log event.Log, page event.Page) []string {
	t.Helper()
	heads, err := log.Sessions(t.Context(), page)
	if err != nil {
		t.Fatal(err)
	}
	var keys []string
	for _, head := range heads {
		keys = append(keys, head.Key)
	}
	return keys
}

func listing(t *testing.T, open func() event.Log) {
	log := open()
	for i, key := range []string{"a%/1", "a%/貳", "ab/1", "A%/1"} {
		add(t, log, key, 0, notice("x", i))
	}
	add(t, log, "a%/1", 1, notice("x", 9))
	for page, want := range map[event.Page][]string{
		{}:                    {"a%/1", "A%/1", "ab/1", "a%/貳"},
		{Offset: 1, Limit: 2}: {"A%/1", "ab/1"},
		{Prefix: "a%/"}:       {"a%/1", "a%/貳"},
	} {
		if got := keys(t, log, page); !slices.Equal(got, want) {
			t.Errorf("%+v: %q, want %q", page, got, want)
		}
	}
}

func deletion(t *testing.T, open func() event.Log) {
	log := open()
	add(t, log, "kept", 0, notice("a", 0))
	add(t, log, "gone", 0, notice("b", 0), notice("c", 0))
	if err := log.Delete(t.Context(), "gone"); err != nil {
		t.Fatal(err)
	}
	if err := log.Delete(t.Context(), "gone"); !errors.Is(err, event.ErrNoSession) {
		t.Errorf("second delete: %v", err)
	}
	add(t, log, "gone", 0, notice("anew", 0))
	if len(read(t, log, "gone", 0)) != 1 || len(read(t, log, "kept", 0)) != 1 {
		t.Error("old events came back, or others went")
	}
}

func locking(t *testing.T, open func() event.Log) {
	first := open()
	for _, second := range []event.Log{first, open()} {
		unlock, err := first.Lock(t.Context(), "s", nil)
		if err != nil {
			t.Fatal(err)
		}
		other, err := second.Lock(t.Context(), "other", func() { t.Error("another session had to wait") })
		if err != nil {
			t.Fatal(err)
		}
		other()
		ctx, cancel := context.WithCancel(t.Context())
		if _, err := second.Lock(ctx, "s", cancel); !errors.Is(err, context.Canceled) {
			t.Fatalf("a waiter that gave up got %v", err)
		}
		released := false
		next, err := second.Lock(t.Context(), "s", func() { released = true; unlock() })
		if err != nil || !released {
			t.Fatalf("the lock was taken twice, or not at all: %v", err)
		}
		next()
	}
}
