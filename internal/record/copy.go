package record

import (
	"bytes"
	"context"
	"errors"
	"iter"

	"spoor/internal/record/event"
)

// copyBatchBytes is about how much one append of a copy holds.
const copyBatchBytes = 4 << 20

// ErrDiverged is for a key under which two stores have different sessions.
var ErrDiverged = errors.New("the store has another session under that key")

// Copy adds to a store what it lacks of a session, byte for byte, and counts those events. A copy that was cut short goes on from there.
func Copy(ctx context.Context, from Log, to Store, key string) (added int, _ error) {
	lease, err := to.TryAcquire(ctx, key)
	if err != nil {
		return 0, err
	}
	defer lease.Release()
	next, stop := iter.Pull2(to.Snapshot(ctx, key))
	defer stop()
	var batch []event.Event
	size := 0
	flush := func() (err error) {
		if len(batch) > 0 {
			err = lease.Append(ctx, batch[0].Seq-1, batch...)
		}
		added, batch, size = added+len(batch), nil, 0
		return err
	}
	for e, err := range from.Snapshot(ctx, key) {
		if err != nil {
			return added, err
		}
		switch there, err, has := next(); {
		case has && err == nil && there.Type == e.Type && there.Time.Equal(e.Time) && bytes.Equal(there.Body, e.Body):
			continue
		case has && err == nil:
			return added, ErrDiverged
		case has && !errors.Is(err, ErrNoSession):
			return added, err
		}
		batch, size = append(batch, event.Event{Seq: e.Seq, Time: e.Time, Data: &event.Unknown{Kind: e.Type, Body: e.Body}}), size+len(e.Body)
		if size > copyBatchBytes {
			if err := flush(); err != nil {
				return added, err
			}
		}
	}
	err = flush()
	return added, err
}
