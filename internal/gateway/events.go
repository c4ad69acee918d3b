package gateway

import (
	"cmp"
	"math"
	"net/http"
	"time"
)

// followPoll is how often a follower looks for the events of a turn that this gateway did not start.
const followPoll = 250 * time.Millisecond

func (g *Gateway) getEvents(w http.ResponseWriter, r *http.Request, who caller) error {
	query := r.URL.Query()
	after, badAfter := number("after, or Last-Event-ID,", cmp.Or(r.Header.Get("Last-Event-ID"), query.Get("after")), 0, math.MaxInt64, 0)
	limit, badLimit := number("limit", query.Get("limit"), 1, maxPage, maxPage)
	key, notFound := g.findSession(r, who)
	if err := cmp.Or(badAfter, badLimit, notFound); err != nil {
		return err
	}
	if wantsStream(r) {
		g.follow(&stream{w: w}, r, who, key, after)
		return nil
	}
	events, more := []Event{}, false
	for e, err := range g.log.Read(r.Context(), key, after) {
		if err != nil {
			return recordFault(err)
		}
		if more = len(events) == int(limit); more {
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
	for out.ping(); out.err == nil && g.stillAdmits(who); {
		// This is asked before reading, so that a turn's last events are not missed.
		changed := g.work.watch(key)
		running := changed != nil || g.isLocked(ctx, key)
		for e, err := range g.log.Read(ctx, key, after) {
			if err != nil {
				_, failure := g.explain(who, recordFault(err))
				out.named("error", object{"ok": false, "error": failure})
				return
			}
			out.event(who.event(key, e))
			after = e.Seq
		}
		if !running {
			out.named("idle", object{"sessionKey": who.shown(key), "seq": after})
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			out.ping()
		case <-changed:
		case <-time.After(followPoll):
		}
	}
}
