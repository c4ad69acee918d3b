package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"time"

	"spoor/internal/record/event"
)

// pageSize bounds both the memory of a read and how long it holds the connection.
const pageSize = 128

const selectEvents = `SELECT seq, ts, type, data FROM events WHERE session = (SELECT id FROM sessions WHERE key = ?) `

// Append implements event.Log.
func (l *Log) Append(ctx context.Context, session string, after int64, events ...event.Event) (int64, error) {
	if len(events) == 0 {
		return after, nil
	}
	last := after + int64(len(events))
	advance := `UPDATE sessions SET seq = ?2, updated = ?3 WHERE key = ?1 AND seq = ?4 RETURNING id`
	if after == 0 {
		advance = `INSERT INTO sessions (key, seq, updated) SELECT ?1, ?2, ?3 WHERE ?4 = 0 ON CONFLICT DO NOTHING RETURNING id`
	}
	err := l.write(ctx, func(tx *sql.Tx) error {
		var id int64
		err := tx.QueryRowContext(ctx, advance, session, last, events[len(events)-1].Time.UnixMilli(), after).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return event.ErrConflict
		} else if err != nil {
			return err
		}
		for i, e := range events {
			body, err := event.Marshal(e.Data)
			if err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx, `INSERT INTO events VALUES (?, ?, ?, ?, ?)`,
				id, after+int64(i)+1, e.Time.UnixMilli(), string(e.Data.Type()), string(body)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return after, l.explain(err)
	}
	return last, nil
}

// Read implements event.Log.
func (l *Log) Read(ctx context.Context, session string, after int64) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for from := after; ; {
			page, err := l.query(ctx, selectEvents+`AND seq > ? ORDER BY seq LIMIT ?`, session, from, pageSize)
			if err != nil {
				yield(event.Event{}, l.explain(err))
				return
			}
			for _, e := range page {
				if !yield(e, nil) {
					return
				}
				from = e.Seq
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

// Last implements event.Log.
func (l *Log) Last(ctx context.Context, session string, of event.Type) (event.Event, error) {
	query := selectEvents + `AND type = ? ORDER BY seq DESC LIMIT 1`
	if of == event.TypeSessionStarted { // it can only be first, so there is no need to walk back to it
		query = selectEvents + `AND type = ? AND seq = 1`
	}
	found, err := l.query(ctx, query, session, string(of))
	if err != nil || len(found) == 0 {
		return event.Event{}, l.explain(err)
	}
	return found[0], nil
}

func (l *Log) query(ctx context.Context, query string, args ...any) ([]event.Event, error) {
	page, err := l.stored(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	events := make([]event.Event, len(page))
	for i, e := range page {
		data, err := event.Unmarshal(e.Type, e.Body)
		if err != nil {
			return nil, err
		}
		events[i] = event.Event{Seq: e.Seq, Time: e.Time, Data: data}
	}
	return events, nil
}

// Sessions implements event.Log.
func (l *Log) Sessions(ctx context.Context, page event.Page) ([]event.Head, error) {
	const query = `SELECT key, seq, updated FROM sessions WHERE key >= ?1 AND key < ?1 || CAST(x'ff' AS TEXT)
		ORDER BY updated DESC, id DESC LIMIT ?2 OFFSET ?3`
	rows, err := l.db.QueryContext(ctx, query, page.Prefix, cmp.Or(page.Limit, -1), page.Offset)
	if err != nil {
		return nil, l.explain(err)
	}
	defer rows.Close()
	var heads []event.Head
	for rows.Next() {
		var head event.Head
		var millis int64
		if err := rows.Scan(&head.Key, &head.Seq, &millis); err != nil {
			return nil, l.explain(err)
		}
		head.Updated = time.UnixMilli(millis).UTC()
		heads = append(heads, head)
	}
	return heads, l.explain(rows.Err())
}

// Delete implements event.Log.
func (l *Log) Delete(ctx context.Context, session string) error {
	var id int64
	err := l.write(ctx, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, `DELETE FROM sessions WHERE key = ? RETURNING id`, session).Scan(&id)
	})
	if errors.Is(err, sql.ErrNoRows) {
		return event.ErrNoSession
	} else if err != nil {
		return l.explain(err)
	}
	return l.emptyJournal(ctx)
}

// emptyJournal clears the write-ahead log, which holds deleted text until then. A blocked checkpoint is
// a row and no error, and it does not wait for another process's checkpoint.
func (l *Log) emptyJournal(ctx context.Context) error {
	for deadline := time.Now().Add(checkpointPatience); time.Now().Before(deadline); time.Sleep(lockPoll) {
		var blocked, frames, moved int
		err := l.db.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&blocked, &frames, &moved)
		if err != nil || blocked == 0 {
			return l.explain(err)
		}
	}
	return fmt.Errorf("the session is deleted, but its text stays on disk while another program reads %s; close that program", l.path)
}
