package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"strings"
	"time"

	"modernc.org/sqlite"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

// windowRows is how many of a term's newest rows in the index are read at once.
// A search starts from a term that has fewer. If none has, the newest sessions soon yield a page.
const windowRows = 2000

// The migration that makes the index calls this.
func init() {
	sqlite.MustRegisterDeterministicScalarFunction("terms_of", 3, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		key, _ := args[0].(string)
		kind, _ := args[1].(string)
		body, _ := args[2].(string)
		return strings.Join(record.Terms(key, event.Type(kind), []byte(body)), " "), nil
	})
}

// Keys returns those of all sessions, the oldest first.
func (s *Store) Keys(ctx context.Context) ([]string, error) {
	return query(ctx, s, func(rows *sql.Rows) (key string, err error) {
		err = rows.Scan(&key)
		return key, err
	}, `SELECT key FROM sessions ORDER BY id`)
}

// Sessions implements record.Log. A session whose first event is damaged has no summary, and is listed by its key alone.
func (s *Store) Sessions(ctx context.Context, q record.Query) ([]record.Summary, error) {
	if len(q.Words) > 0 {
		return record.Search(q, func(q record.Query, terms []string) ([]record.Summary, error) { return s.list(ctx, q, terms) })
	}
	return s.list(ctx, q, nil)
}

func (s *Store) list(ctx context.Context, q record.Query, terms []string) ([]record.Summary, error) {
	text := `SELECT key, s.seq, updated, ifnull(m.id, ''), ifnull(agent, ''), ifnull(root, ''), s.sender, ifnull(parent, ''),
		ifnull((SELECT coalesce(data ->> 'follows', data ->> 'question') FROM events WHERE session = s.id AND seq = m.asked AND json_valid(data)), ''),
		ifnull(verdict, ''), ifnull(stop, '') FROM sessions s LEFT JOIN summaries m ON m.session = s.id WHERE true`
	var args []any
	where := func(isSet bool, condition string, values ...any) {
		if isSet {
			text += " AND " + condition
			args = append(args, values...)
		}
	}
	rare, oldest, err := s.windows(ctx, terms)
	if err != nil {
		return nil, err
	}
	where(q.Key != "", `key = ?`, q.Key)
	where(q.Prefix != "", `substr(key, 1, length(?)) = ?`, q.Prefix, q.Prefix)
	where(q.ID != "", `s.id IN (SELECT session FROM summaries WHERE id = ?)`, q.ID)
	where(q.Parent != "", `s.id IN (SELECT session FROM summaries WHERE parent <> '' AND parent = ?)`, q.Parent)
	where(q.Unreported, `s.id IN (SELECT session FROM summaries WHERE unreported > 0)`)
	where(rare != "", `s.id IN (SELECT rowid >> 24 FROM texts(?))`, rare)
	where(q.Sender != "" && rare+q.ID == "", `s.sender <> '' AND s.sender = ?`, q.Sender)
	where(q.Sender != "" && rare+q.ID != "", `+s.sender = ?`, q.Sender) // the plus keeps this index out of the plan
	where(q.Agent != "", `agent = ?`, q.Agent)
	where(q.Verdict != "", `verdict = ?`, string(q.Verdict))
	where(q.Stops != nil, `instr(?, ',' || stop || ',') > 0`, ","+strings.Join(q.Stops, ",")+",")
	for _, term := range terms {
		// Only a session from before the window costs a lookup of its own.
		where(term != rare, `(+s.id IN (SELECT rowid >> 24 FROM texts(?) ORDER BY rowid DESC LIMIT ?) OR
			s.id < ? AND EXISTS (SELECT 1 FROM texts(?) WHERE rowid >= s.id << 24 AND rowid < (s.id + 1) << 24))`, term, windowRows, oldest[term], term)
	}
	text, args = text+` ORDER BY updated DESC, s.id DESC LIMIT ? OFFSET ?`, append(args, cmp.Or(q.Limit, -1), q.Offset)
	if q.Key != "" || q.Parent != "" {
		return query(ctx, s, scanSummary, text, args...)
	}
	if err := s.inPlace(); err != nil {
		return nil, s.explain(err)
	}
	rows, err := s.scans.QueryContext(ctx, text, args...)
	return collect(s, rows, err, scanSummary)
}

// windows returns the term with the fewest rows, or "" if each fills its window, and the oldest session in each full window.
func (s *Store) windows(ctx context.Context, terms []string) (rare string, oldest map[string]int64, _ error) {
	const count = `SELECT count(*), ifnull(min(id), 0) FROM (SELECT rowid >> 24 AS id FROM texts(?) ORDER BY rowid DESC LIMIT ?)`
	fewest, oldest := windowRows, map[string]int64{}
	for _, term := range terms {
		var rows int
		var session int64
		switch err := s.scans.QueryRowContext(ctx, count, term, windowRows).Scan(&rows, &session); {
		case err != nil:
			return "", nil, s.explain(err)
		case rows == windowRows:
			oldest[term] = session
		case rows < fewest:
			rare, fewest = term, rows
		}
	}
	return rare, oldest, nil
}

func scanSummary(rows *sql.Rows) (s record.Summary, err error) {
	var millis int64
	err = rows.Scan(&s.Key, &s.Events, &millis, &s.ID, &s.Agent, &s.Root, &s.Sender, &s.Parent, &s.Question, &s.Verdict, &s.Stop)
	s.Updated = time.UnixMilli(millis).UTC()
	return s, err
}
