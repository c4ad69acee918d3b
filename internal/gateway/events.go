package gateway

import (
	"cmp"
	"math"
	"net/http"
	"time"
)

func (g *Gateway) getEvents(w http.ResponseWriter, r *http.Request, who caller) error {
	query := r.URL.Query()
	after, badAfter := number("after, or Last-Event-ID,", cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("after")), 0, math.MaxInt64, 0)
	limit, badLimit := number("limit", query.Get("limit"), 1, maxPage, maxPage)
	key, notFound := g.findSession(r, who)
	if err := cmp.Or(badAfter, badLimit, notFound); err != nil {
		return err
	}
	if wantsStream(r) {
		leave, err := g.scheduler.Hold(r.Context(), who.Principal)
		if err != nil {
			return err
		}
		defer leave()
		g.follow(&stream{w: w}, r, who, key, after)
		return nil
	}
	events, more := []Event{}, false
	for e, err := range g.store.Read(r.Context(), key, after) {
		if err != nil {
			return recordFault(err)
		}
		if len(events) == int(limit) {
			more = true
			break
		}
		events = append(events, who.event(key, e))
	}
	writeJSON(w, http.StatusOK, object{"session": who.shown(key), "events": events, "hasMore": more})
	return nil
}

// follow sends a session's events from the record for as long as a turn is running, and then says idle.
func (g *Gateway) follow(out *stream, r *http.Request, who caller, key string, after int64) {
	ctx, ticker := r.Context(), time.NewTicker(g.keepAlive)
	defer ticker.Stop()
	changed := g.store.Watch(ctx, key)
	sendNew := func() (running bool, _ error) {
		// This is asked before reading, so that a turn's last events are not missed.
		running, err := g.isRunning(ctx, key)
		for e, err := range g.store.Read(ctx, key, after) {
			if err != nil {
				return false, recordFault(err)
			}
			out.event(who.event(key, e))
			after = e.Seq
		}
		return running, err
	}
	for out.ping(); out.err == nil && g.stillAdmits(who); {
		if running, err := sendNew(); err != nil {
			_, failure := g.explain(who, err)
			out.named("error", object{"ok": false, "error": failure})
			return
		} else if !running {
			out.named("idle", object{"sessionKey": who.shown(key), "seq": after})
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			out.ping()
		case <-changed:
		}
	}
}
