package record_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/sqlite"
)

// Only a lease's holder can write a session. Anyone can read it.
func ExampleLease() {
	ctx, home := context.Background(), must(os.MkdirTemp("", "spoor"))
	defer os.RemoveAll(home)
	var store record.Store = must(sqlite.Open(ctx, filepath.Join(home, "spoor.db")))
	defer store.Close()

	lease := must(store.Acquire(ctx, "bug", nil))
	defer lease.Release()
	_ = lease.Append(ctx, 0, event.Event{Data: &event.SessionStarted{}}, event.Event{Data: &event.TurnStarted{Question: "Why?"}})
	_, err := store.TryAcquire(ctx, "bug")
	fmt.Println(err)
	fmt.Println(must(store.Sessions(ctx, record.Query{Key: "bug"}))[0].Question)
	// Output:
	// the session is in use
	// Why?
}
