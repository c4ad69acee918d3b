package postgres

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

const (
	pageSize = 256
	// watchPoll is for what no notification tells: that a process has died.
	watchPoll = time.Second
	// rareRows is how many rows of the index a term may have for a search to start from them.
	rareRows     = 2000
	selectEvents = `SELECT seq, ts, type, data FROM spoor_events WHERE session = (SELECT id FROM spoor_sessions WHERE key = $1) `
)

// Watch implements record.Log.
func (s *Store) Watch(ctx context.Context, session string) <-chan struct{} {
	return s.watchers.Watch(ctx, session, watchPoll)
}

// pages yields the rows of a query, whose last two arguments are the number to go on after and the page's size.
func (s *Store) pages(ctx context.Context, after int64, text string, args ...any) iter.Seq2[event.Stored, error] {
	return func(yield func(event.Stored, error) bool) {
		for from, more := after, true; more; {
			page, err := all(ctx, s, scanStored, text, append(args, from, pageSize)...)
			if err != nil {
				yield(event.Stored{}, err)
				return
			}
			for _, e := range page {
				if from = e.Seq; !yield(e, nil) {
					return
				}
			}
			more = len(page) == pageSize
		}
	}
}

// Read implements record.Log.
func (s *Store) Read(ctx context.Context, session string, after int64) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for stored, err := range s.pages(ctx, after, selectEvents+`AND seq > $2 ORDER BY seq LIMIT $3`, session) {
			var e event.Event
			if err == nil {
				e, err = stored.Decode()
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// Last implements record.Log.
func (s *Store) Last(ctx context.Context, session string, of event.Type) (event.Event, error) {
	upTo := int64(math.MaxInt64)
	if of == event.TypeSessionStarted { // it can only be first, so there is no need to walk back to it
		upTo = 1
	}
	found, err := all(ctx, s, scanStored, selectEvents+`AND seq <= $2 AND type = $3 ORDER BY seq DESC LIMIT 1`, session, upTo, string(of))
	if len(found) == 0 {
		return event.Event{}, err
	}
	return found[0].Decode()
}

// Snapshot implements record.Log. No id is used twice, so a new session under the same key is never taken for it.
func (s *Store) Snapshot(ctx context.Context, session string) iter.Seq2[event.Stored, error] {
	const next = `SELECT seq, ts, type, data FROM spoor_events WHERE session = $1 AND seq <= $2 AND seq > $3 ORDER BY seq LIMIT $4`
	return func(yield func(event.Stored, error) bool) {
		heads, err := all(ctx, s, pgx.RowToStructByPos[struct{ ID, Last int64 }], `SELECT id, seq FROM spoor_sessions WHERE key = $1`, session)
		for _, head := range heads {
			for e, err := range s.pages(ctx, 0, next, head.ID, head.Last) {
				if !yield(e, err) || err != nil || e.Seq == head.Last {
					return
				}
			}
		}
		yield(event.Stored{}, cmp.Or(err, record.ErrNoSession))
	}
}

// Sessions implements record.Log.
func (s *Store) Sessions(ctx context.Context, q record.Query) ([]record.Summary, error) {
	if len(q.Words) > 0 {
		return record.Search(q, func(q record.Query, terms []string) ([]record.Summary, error) { return s.list(ctx, q, terms) })
	}
	return s.list(ctx, q, nil)
}

func (s *Store) list(ctx context.Context, q record.Query, terms []string) ([]record.Summary, error) {
	text := `SELECT key, seq, updated, uuid, agent, root, sender, parent, question, verdict, stop FROM spoor_sessions s WHERE true`
	args := []any{pgx.QueryExecModeCacheDescribe} // a plan that is kept would not fit the next values
	where := func(isSet bool, condition string, value any) {
		if isSet {
			text, args = text+" AND "+strings.ReplaceAll(condition, "?", fmt.Sprint("$", len(args))), append(args, value)
		}
	}
	where(q.Key != "", `key = ?`, q.Key)
	where(q.Prefix != "", `coalesce(starts_with(key, ?))`, q.Prefix) // the planner would take this for rare, and sort all of a sender's sessions
	where(q.ID != "", `uuid = ?`, q.ID)
	where(q.Sender != "", `sender = ?`, q.Sender)
	where(q.Parent != "", `parent = ?`, q.Parent)
	where(q.Agent != "", `agent = ?`, q.Agent)
	where(q.Verdict != "", `verdict = ?`, string(q.Verdict))
	where(q.Stops != nil, `stop = ANY (?)`, q.Stops)
	where(q.Unreported, `unreported > ?`, 0)
	for _, term := range terms {
		ids, err := all(ctx, s, pgx.RowTo[int64], `SELECT session FROM spoor_texts WHERE terms @@ $1::text::tsquery LIMIT $2`, args[0], term, rareRows)
		if err != nil {
			return nil, err
		}
		where(len(ids) < rareRows, `id = ANY (?)`, ids)
		// OFFSET and the function keep this a test of each session in turn, of which the newest soon yield a page.
		where(len(ids) == rareRows, `EXISTS (SELECT FROM spoor_texts WHERE session = s.id AND ts_match_vq(terms, ?::text::tsquery) OFFSET 0)`, term)
	}
	text += fmt.Sprint(` ORDER BY updated DESC, id DESC OFFSET `, q.Offset)
	if q.Limit > 0 {
		text += fmt.Sprint(` LIMIT `, q.Limit)
	}
	return all(ctx, s, scanSummary, text, args...)
}

func scanStored(row pgx.CollectableRow) (e event.Stored, err error) {
	var millis int64
	err = row.Scan(&e.Seq, &millis, &e.Type, (*[]byte)(&e.Body))
	e.Time = time.UnixMilli(millis).UTC()
	return e, err
}

func scanSummary(row pgx.CollectableRow) (s record.Summary, err error) {
	var millis int64
	err = row.Scan(&s.Key, &s.Events, &millis, &s.ID, &s.Agent, &s.Root, &s.Sender, &s.Parent, &s.Question, &s.Verdict, &s.Stop)
	s.Updated = time.UnixMilli(millis).UTC()
	return s, err
}
