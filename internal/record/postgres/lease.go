package postgres

import (
	"cmp"
	"context"
	"encoding/json"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

// lease is a record.Lease. Each write is one statement, which checks the lease inside its own transaction.
type lease struct{ *claim }

// Session implements record.Lease.
func (l lease) Session() string { return l.key }

// Append implements record.Lease.
func (l lease) Append(ctx context.Context, after int64, events ...event.Event) error {
	if len(events) == 0 {
		return nil
	} else if l.ctx.Err() != nil {
		return l.lost()
	}
	var times []int64
	var types, terms []string
	var bodies [][]byte
	change := summary{"uuid": "", "sender": "", "parent": "", "root": "", "unreported": 0}
	for _, e := range events {
		stored, err := e.Encode()
		if err != nil {
			return err
		}
		times, types, bodies = append(times, e.Time.UnixMilli()), append(types, string(stored.Type)), append(bodies, stored.Body)
		terms = append(terms, record.Terms(l.key, stored.Type, stored.Body)...)
		change.add(stored)
	}
	changed, _ := json.Marshal(change) // it holds only plain data
	refusal, err := one[string](ctx, l.store, `SELECT spoor_append($1, $2, $3, $4, $5, $6, $7, $8)`, l.id, l.key, after, times, types, bodies, terms, changed)
	switch refusal {
	case "lost":
		return l.lost()
	case "conflict":
		return record.ErrConflict
	}
	return err
}

// Delete implements record.Lease.
func (l lease) Delete(ctx context.Context) error {
	deleted, err := one[int](ctx, l.store, `WITH held AS MATERIALIZED (SELECT spoor_holds($1) AS still),
		gone AS (DELETE FROM spoor_sessions WHERE key = $2 AND (SELECT still FROM held) RETURNING 1)
		SELECT CASE WHEN still THEN (SELECT count(*) FROM gone) ELSE -1 END FROM held`, l.id, l.key)
	switch {
	case err != nil || deleted > 0:
		return err
	case deleted == 0:
		return record.ErrNoSession
	}
	return l.lost()
}

// summary has the columns of a session's row that some events change.
type summary map[string]any

func (s summary) add(e event.Stored) {
	var body struct{ SessionID, Sender, Parent, Root, Agent, Question, Follows, Verdict, Stop string }
	set := func(pairs ...string) {
		for i := 0; i < len(pairs); i += 2 {
			s[pairs[i]] = storableText(pairs[i+1])
		}
	}
	read := func() bool { return json.Unmarshal(e.Body, &body) == nil }
	switch {
	case e.Type == event.TypeSessionStarted && read():
		set("uuid", body.SessionID, "sender", body.Sender, "parent", body.Parent, "root", body.Root, "agent", body.Agent)
	case e.Type == event.TypeTurnStarted && read():
		set("agent", body.Agent, "question", cmp.Or(body.Follows, body.Question), "verdict", "", "stop", "")
	case e.Type == event.TypeTurnEnded && read():
		set("verdict", body.Verdict, "stop", body.Stop)
	case e.Type == event.TypeChildSpawned:
		s["unreported"] = s["unreported"].(int) + 1
	case e.Type == event.TypeChildReported:
		s["unreported"] = s["unreported"].(int) - 1
	}
}
