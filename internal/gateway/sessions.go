package gateway

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const maxPage = 1000

// findSession returns the stored key of the session in the path. Another's is as absent as one that never was.
func (g *Gateway) findSession(r *http.Request, who caller) (string, error) {
	key := who.stored(r.PathValue("key"))
	started, err := session.Find(r.Context(), g.log, key)
	if err == nil && !who.isOwner() && started.Sender != who.sender {
		err = event.ErrNoSession
	}
	return key, recordFault(err)
}

func recordFault(err error) error {
	switch {
	case errors.Is(err, event.ErrNoSession):
		return refuse(http.StatusNotFound, "there is no such session; /v1/sessions lists them")
	case err == nil || errors.Is(err, context.Canceled):
		return err
	}
	return &session.StoreError{Err: err}
}

// sessionRow is a summary that also says whether this gateway has a turn of the session in hand.
type sessionRow struct {
	session.Summary
	Running bool `json:"running"`
}

// sessionQuery selects sessions. The offset counts those that match.
type sessionQuery struct {
	verdict       evidence.Verdict
	agent         string
	words         []string
	offset, limit int
}

func parseSessionQuery(values url.Values) (sessionQuery, error) {
	offset, badOffset := number("offset", values.Get("offset"), 0, math.MaxInt32, 0)
	limit, badLimit := number("limit", values.Get("limit"), 1, maxPage, 100)
	q := sessionQuery{
		verdict: evidence.Verdict(values.Get("verdict")), agent: values.Get("agent"),
		words: strings.Fields(strings.ToLower(values.Get("q"))), offset: int(offset), limit: int(limit),
	}
	if !slices.Contains([]evidence.Verdict{"", evidence.Verified, evidence.Observed, evidence.NotFound, evidence.Unverified}, q.verdict) {
		return q, refuse(http.StatusBadRequest, "verdict must be verified, observed, not_found or unverified")
	}
	return q, cmp.Or(badOffset, badLimit)
}

func (q sessionQuery) matches(s session.Summary) bool {
	text := strings.ToLower(s.Key + "\n" + s.Question)
	return cmp.Or(q.verdict, s.Verdict) == s.Verdict && cmp.Or(q.agent, s.Agent) == s.Agent &&
		!slices.ContainsFunc(q.words, func(word string) bool { return word != s.ID && !strings.Contains(text, word) })
}

// selectSessions returns one row more than the limit, if there is one.
func (g *Gateway) selectSessions(ctx context.Context, who caller, q sessionQuery) ([]sessionRow, error) {
	rows, skip := []sessionRow{}, q.offset
	page := event.Page{Prefix: who.prefix()}
	if q.verdict == "" && q.agent == "" && len(q.words) == 0 {
		page.Offset, page.Limit, skip = q.offset, q.limit+1, 0
	}
	heads, err := g.log.Sessions(ctx, page)
	if err != nil {
		return nil, recordFault(err)
	}
	for i := 0; i < len(heads) && len(rows) <= q.limit; i++ {
		summary, err := session.Summarise(ctx, g.log, heads[i])
		if err != nil {
			return nil, recordFault(err)
		}
		row := sessionRow{Summary: summary, Running: g.work.watch(summary.Key) != nil}
		if !who.isOwner() {
			row.Key, row.Parent, row.Root = who.shown(row.Key), who.shown(row.Parent), ""
		}
		switch {
		case !who.isOwner() && row.Sender != who.sender, !q.matches(row.Summary):
		case skip > 0:
			skip--
		default:
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func (g *Gateway) listSessions(w http.ResponseWriter, r *http.Request, who caller) error {
	q, err := parseSessionQuery(r.URL.Query())
	if err != nil {
		return err
	}
	rows, err := g.selectSessions(r.Context(), who, q)
	if err != nil {
		return err
	}
	count := min(len(rows), q.limit)
	writeJSON(w, http.StatusOK, object{"sessions": rows[:count], "count": count, "hasMore": len(rows) > count})
	return nil
}

func (g *Gateway) getSession(w http.ResponseWriter, r *http.Request, who caller) error {
	key, err := g.findSession(r, who)
	if err != nil {
		return err
	}
	running := g.work.watch(key) != nil || g.isLocked(r.Context(), key)
	turns, err := session.Turns(r.Context(), g.log, key)
	if err != nil {
		return recordFault(err)
	}
	for i := range turns {
		turns[i] = who.turn(turns[i])
	}
	writeJSON(w, http.StatusOK, object{"session": who.shown(key), "running": running, "turns": turns})
	return nil
}

func (g *Gateway) getCalls(w http.ResponseWriter, r *http.Request, who caller) error {
	key, err := g.findSession(r, who)
	if err != nil {
		return err
	}
	calls, err := session.AllCalls(r.Context(), g.log, key)
	if err == nil {
		writeJSON(w, http.StatusOK, calls)
	}
	return recordFault(err)
}

// isLocked reports whether a turn holds a session, in whatever process.
func (g *Gateway) isLocked(ctx context.Context, key string) (locked bool) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	if unlock, err := g.log.Lock(ctx, key, func() { locked = true; giveUp() }); err == nil {
		unlock()
	}
	return locked
}
