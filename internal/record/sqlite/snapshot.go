package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"iter"
	"time"

	"spoor/internal/record/event"
)

// Stored is an event with its body as it was written. Decoding it would drop what a later version added.
type Stored struct {
	Seq  int64
	Time time.Time
	Type event.Type
	Body json.RawMessage
}

// Snapshot yields a session as it stood when the reading began. If it is deleted meanwhile, the reading
// ends with event.ErrNoSession: no id is used twice, so a new session under its key is never taken for it.
func (l *Log) Snapshot(ctx context.Context, session string) iter.Seq2[Stored, error] {
	return func(yield func(Stored, error) bool) {
		var id, read, last int64
		err := l.db.QueryRowContext(ctx, `SELECT id, seq FROM sessions WHERE key = ?`, session).Scan(&id, &last)
		for err == nil && read < last {
			var page []Stored
			page, err = l.stored(ctx, `SELECT seq, ts, type, data FROM events WHERE session = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT ?`, id, read, last, pageSize)
			if err == nil && len(page) == 0 {
				err = sql.ErrNoRows
			}
			for _, e := range page {
				if read = e.Seq; !yield(e, nil) {
					return
				}
			}
		}
		if errors.Is(err, sql.ErrNoRows) {
			yield(Stored{}, event.ErrNoSession)
		} else if err != nil {
			yield(Stored{}, l.explain(err))
		}
	}
}

func (l *Log) stored(ctx context.Context, query string, args ...any) ([]Stored, error) {
	rows, err := l.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var page []Stored
	for rows.Next() {
		var e Stored
		var millis int64
		if err := rows.Scan(&e.Seq, &millis, &e.Type, (*[]byte)(&e.Body)); err != nil {
			return nil, err
		}
		e.Time = time.UnixMilli(millis).UTC()
		page = append(page, e)
	}
	return page, rows.Err()
}
