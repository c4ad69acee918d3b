package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"iter"
	"strings"
	"time"

	"modernc.org/sqlite"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

// pageSize bounds both the memory of a read and how long it holds the connection.
const pageSize = 128

const selectEvents = `SELECT seq, ts, type, data FROM events WHERE session = (SELECT id FROM sessions WHERE key = ?) `

// question is the newest of a session that has its summary as m.
const question = `ifnull((SELECT coalesce(data ->> 'follows', data ->> 'question') FROM events
	WHERE session = m.session AND events.seq = m.asked AND json_valid(data)), '')`

// SQLite's own lower() knows only ASCII.
func init() {
	sqlite.MustRegisterDeterministicScalarFunction("unicode_lower", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		text, _ := args[0].(string)
		return strings.ToLower(text), nil
	})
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

// Sessions implements record.Log. A session whose first event is damaged has no summary, and is listed by its key alone.
func (s *Store) Sessions(ctx context.Context, q record.Query) ([]record.Summary, error) {
	text := `SELECT key, seq, updated, ifnull(m.id, ''), ifnull(agent, ''), ifnull(root, ''), ifnull(sender, ''), ifnull(parent, ''),
		` + question + `, ifnull(verdict, ''), ifnull(stop, '') FROM sessions LEFT JOIN summaries m ON session = sessions.id WHERE true`
	var args []any
	where := func(isSet bool, condition string, values ...any) {
		if isSet {
			text += " AND " + condition
			args = append(args, values...)
		}
	}
	where(q.Key != "", `key = ?`, q.Key)
	where(q.Prefix != "", `key >= ? AND key < ? || CAST(x'ff' AS TEXT)`, q.Prefix, q.Prefix)
	where(q.ID != "", `m.id = ?`, q.ID)
	where(q.Sender != "", `sender = ?`, q.Sender)
	where(q.Parent != "", `parent <> '' AND parent = ?`, q.Parent)
	where(q.Agent != "", `agent = ?`, q.Agent)
	where(q.Verdict != "", `verdict = ?`, string(q.Verdict))
	where(q.Unreported, `unreported > 0`)
	words, _ := json.Marshal(q.Words) // strings always marshal
	where(len(q.Words) > 0, `NOT EXISTS (SELECT 1 FROM json_each(?) WHERE unicode_lower(value) IS NOT m.id
		AND NOT instr(unicode_lower(substr(sessions.key, length(?) + 1) || char(10) || `+question+`), unicode_lower(value)))`, string(words), q.Prefix)
	text += ` ORDER BY updated DESC, sessions.id DESC LIMIT ? OFFSET ?`
	args = append(args, cmp.Or(q.Limit, -1), q.Offset)
	if q.Key != "" || q.Parent != "" {
		return query(ctx, s, scanSummary, text, args...)
	}
	if err := s.inPlace(); err != nil {
		return nil, s.explain(err)
	}
	rows, err := s.scans.QueryContext(ctx, text, args...)
	return collect(s, rows, err, scanSummary)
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

func scanSummary(rows *sql.Rows) (s record.Summary, err error) {
	var millis int64
	err = rows.Scan(&s.Key, &s.Events, &millis, &s.ID, &s.Agent, &s.Root, &s.Sender, &s.Parent, &s.Question, &s.Verdict, &s.Stop)
	s.Updated = time.UnixMilli(millis).UTC()
	return s, err
}
