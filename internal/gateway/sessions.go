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
	"spoor/internal/record"
	"spoor/internal/record/session"
)

const (
	maxPage = 1000
	stops   = "answered step step_limit loop timeout cancelled error"
)

// findSession returns the stored key of the session in the path. Another's is as absent as one that never was.
func (g *Gateway) findSession(r *http.Request, who caller) (string, error) {
	key := who.stored(r.PathValue("key"))
	started, err := session.Find(r.Context(), g.store, key)
	if err == nil && !who.IsOwner() && started.Sender != who.Name() {
		err = record.ErrNoSession
	}
	return key, recordFault(err)
}

func recordFault(err error) error {
	switch {
	case errors.Is(err, record.ErrNoSession):
		return refuse(http.StatusNotFound, "there is no such session; /v1/sessions lists them")
	case err == nil || errors.Is(err, context.Canceled):
		return err
	}
	return &record.Error{Err: err}
}

// sessionRow is a summary that also says whether a turn is running or waiting.
type sessionRow struct {
	record.Summary
	Running bool `json:"running"`
}

func parseSessionQuery(values url.Values, who caller) (record.Query, error) {
	offset, badOffset := number("offset", values.Get("offset"), 0, math.MaxInt32, 0)
	limit, badLimit := number("limit", values.Get("limit"), 1, maxPage, 100)
	q := record.Query{
		Prefix: who.prefix(), Sender: who.Name(), Verdict: evidence.Verdict(values.Get("verdict")), Agent: values.Get("agent"),
		Words: strings.Fields(values.Get("q")), Offset: int(offset), Limit: int(limit),
	}
	if !slices.Contains([]evidence.Verdict{"", evidence.Verified, evidence.Observed, evidence.NotFound, evidence.Unverified}, q.Verdict) {
		return q, refuse(http.StatusBadRequest, "verdict must be verified, observed, not_found or unverified")
	}
	for stop := range strings.FieldsFuncSeq(values.Get("stop"), func(r rune) bool { return r == ',' }) {
		if q.Stops = append(q.Stops, stop); !slices.Contains(strings.Fields(stops), stop) {
			return q, refuse(http.StatusBadRequest, "stop takes one or more of these, with commas between: %s", stops)
		}
	}
	return q, cmp.Or(badOffset, badLimit)
}

func (g *Gateway) listSessions(w http.ResponseWriter, r *http.Request, who caller) error {
	q, err := parseSessionQuery(r.URL.Query(), who)
	if err != nil {
		return err
	}
	summaries, more, err := session.List(r.Context(), g.store, q)
	if err != nil {
		return recordFault(err)
	}
	keys, rows := make([]string, len(summaries)), make([]sessionRow, len(summaries))
	for i, summary := range summaries {
		keys[i] = summary.Key
	}
	running, err := g.scheduler.Running(r.Context(), keys...)
	if err != nil {
		return err
	}
	for i, summary := range summaries {
		rows[i] = sessionRow{Summary: who.summary(summary), Running: running[summary.Key]}
	}
	writeJSON(w, http.StatusOK, object{"sessions": rows, "count": len(rows), "hasMore": more})
	return nil
}

func (g *Gateway) getSession(w http.ResponseWriter, r *http.Request, who caller) error {
	key, err := g.findSession(r, who)
	if err != nil {
		return err
	}
	running, err := g.isRunning(r.Context(), key)
	if err != nil {
		return err
	}
	turns, err := session.Turns(r.Context(), g.store, key)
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
	calls, err := session.AllCalls(r.Context(), g.store, key)
	if err == nil {
		writeJSON(w, http.StatusOK, each(calls, who.call))
	}
	return recordFault(err)
}

func (g *Gateway) isRunning(ctx context.Context, key string) (bool, error) {
	running, err := g.scheduler.Running(ctx, key)
	return running[key], err
}
