package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"
	"time"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

// pageSize bounds both the memory of a read and how long it holds the connection.
const pageSize = 128

const selectEvents = `SELECT seq, ts, type, data FROM events WHERE session = (SELECT id FROM sessions WHERE key = ?) `

// watchPoll is how often a watcher is woken for what other processes may have changed. SQLite cannot tell of that.
const watchPoll = 250 * time.Millisecond

// Watch implements record.Log.
func (s *Store) Watch(ctx context.Context, session string) <-chan struct{} {
	return s.watchers.Watch(ctx, session, watchPoll)
}

// Read implements record.Log.
func (s *Store) Read(ctx context.Context, session string, after int64) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for from := after; ; {
			page, err := query(ctx, s, scanEvent, selectEvents+`AND seq > ? ORDER BY seq LIMIT ?`, session, from, pageSize)
			if err != nil {
				yield(event.Event{}, err)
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

// Last implements record.Log.
func (s *Store) Last(ctx context.Context, session string, of event.Type) (event.Event, error) {
	text := selectEvents + `AND type = ? ORDER BY seq DESC LIMIT 1`
	if of == event.TypeSessionStarted { // it can only be first, so there is no need to walk back to it
		text = selectEvents + `AND type = ? AND seq = 1`
	}
	found, err := query(ctx, s, scanEvent, text, session, string(of))
	if len(found) == 0 {
		return event.Event{}, err
	}
	return found[0], nil
}

// Snapshot implements record.Log. No id is used twice, so a new session under the same key is never taken for it.
func (s *Store) Snapshot(ctx context.Context, session string) iter.Seq2[event.Stored, error] {
	const next = `SELECT seq, ts, type, data FROM events WHERE session = ? AND seq > ? AND seq <= ? ORDER BY seq LIMIT ?`
	return func(yield func(event.Stored, error) bool) {
		var id, read, last int64
		err := s.explain(s.db.QueryRowContext(ctx, `SELECT id, seq FROM sessions WHERE key = ?`, session).Scan(&id, &last))
		for err == nil && read < last {
			var page []event.Stored
			page, err = query(ctx, s, scanStored, next, id, read, last, pageSize)
			if err == nil && len(page) == 0 {
				err = sql.ErrNoRows
			}
			for _, e := range page {
				if !yield(e, nil) {
					return
				}
				read = e.Seq
			}
		}
		if errors.Is(err, sql.ErrNoRows) {
			err = record.ErrNoSession
		}
		if err != nil {
			yield(event.Stored{}, err)
		}
	}
}

// query reads all rows at once, so that the connection is free when it returns.
func query[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), text string, args ...any) ([]T, error) {
	stmt, err := s.statement(ctx, text)
	if err := cmp.Or(s.inPlace(), err); err != nil {
		return nil, s.explain(err)
	}
	rows, err := stmt.QueryContext(ctx, args...)
	return collect(s, rows, err, scan)
}

func collect[T any](s *Store, rows *sql.Rows, err error, scan func(*sql.Rows) (T, error)) ([]T, error) {
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		row, err := scan(rows)
		if err != nil {
			return nil, s.explain(err)
		}
		all = append(all, row)
	}
	return all, s.explain(rows.Err())
}

func scanStored(rows *sql.Rows) (e event.Stored, err error) {
	var millis int64
	err = rows.Scan(&e.Seq, &millis, &e.Type, (*[]byte)(&e.Body))
	e.Time = time.UnixMilli(millis).UTC()
	return e, err
}

func scanEvent(rows *sql.Rows) (event.Event, error) {
	stored, err := scanStored(rows)
	if err != nil {
		return event.Event{}, err
	}
	return stored.Decode()
}
