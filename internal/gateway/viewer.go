package gateway

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net"
	"net/http"

	"spoor/internal/gateway/viewer"
	"spoor/internal/record"
	"spoor/internal/record/session"
	"spoor/internal/turn/attach"
)

// mountViewer adds the web viewer. The routes under /viewer/ are private to it, and may change with any release.
func (g *Gateway) mountViewer(mux *http.ServeMux) {
	browsers := grants{g.values}
	g.otherCredential = browsers.authenticate
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { viewer.Serve(w, "index.html") })
	mux.HandleFunc("GET /viewer/static/{name}", func(w http.ResponseWriter, r *http.Request) {
		if !viewer.Serve(w, r.PathValue("name")) {
			g.fail(w, caller{}, refuse(http.StatusNotFound, "the viewer has no such file; reload the page"))
		}
	})
	mux.Handle("POST /viewer/code", g.guard(browsers.postCode))
	mux.Handle(routeSignIn, g.guard(browsers.postPass))
	mux.Handle(routeSignOut, g.guard(signedOut))
	mux.Handle(routeHead, g.guard(g.getHead))
	mux.Handle(routeSurvey, g.guard(g.surveyTools))
	mux.Handle(routeAttachment, g.guard(decodeAttachment))
}

// ServeViewer is Serve on a loopback listener, for someone who came to look. It takes up no work that
// an earlier process left, since that would add to the record unasked, and it stops at once.
func (g *Gateway) ServeViewer(ctx context.Context, listener net.Listener) error {
	g.local = true
	server := &http.Server{Handler: g.handler(), ReadHeaderTimeout: headerTimeout, ReadTimeout: g.readTimeout, MaxHeaderBytes: maxHeaderBytes}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	err := server.Serve(listener)
	noGrace, cancel := context.WithCancel(ctx)
	cancel()
	g.scheduler.Shutdown(noGrace)
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// getHead gives a session's state and some of its events. Pages ask again and again, since a browser has few connections for streams.
func (g *Gateway) getHead(w http.ResponseWriter, r *http.Request, who caller) error {
	ctx, key := r.Context(), who.stored(r.PathValue("key"))
	after, badAfter := number("after", r.URL.Query().Get("after"), 0, math.MaxInt64, 0)
	limit, badLimit := number("limit", r.URL.Query().Get("limit"), 0, maxPage, 0)
	// The work is asked for first, so that a turn which ends meanwhile is not taken for one that was killed.
	head, err := g.workOn(ctx, key)
	if err = cmp.Or(badAfter, badLimit, err); err != nil {
		return err
	}
	head.Key = who.shown(key)
	if err := g.readHead(ctx, &head, who, key); err != nil {
		return recordFault(err)
	}
	if limit > 0 && after < head.Seq {
		for e, err := range g.store.Read(ctx, key, after) {
			if err != nil {
				return recordFault(err)
			}
			e.Data = who.data(e.Data)
			if head.Entries = append(head.Entries, viewer.EntryOf(e)); e.Seq >= min(after+limit, head.Seq) {
				break
			}
		}
	}
	writeJSON(w, http.StatusOK, head)
	return nil
}

func (g *Gateway) workOn(ctx context.Context, key string) (head viewer.Head, _ error) {
	jobs, err := g.store.Jobs(ctx, key)
	if err != nil {
		return head, recordFault(err)
	}
	for _, job := range jobs {
		if head.Children = head.Children || job.Children; job.Request != "" {
			head.Requests = append(head.Requests, job.Request)
		}
	}
	head.Running, err = g.isRunning(ctx, key)
	return head, err
}

// readHead leaves the head empty for a session that is absent, or another's.
func (g *Gateway) readHead(ctx context.Context, head *viewer.Head, who caller, key string) error {
	summaries, err := g.store.Sessions(ctx, record.Query{Key: key, Sender: who.Name()})
	if len(summaries) == 0 {
		return err
	}
	started, err := session.Find(ctx, g.store, key)
	if err == nil {
		head.Started, head.Seq, head.HasTurns = who.data(started), summaries[0].Events, summaries[0].Question != ""
	}
	return err
}

// decodeAttachment reads a file's bytes as --attach does.
func decodeAttachment(w http.ResponseWriter, r *http.Request, _ caller) error {
	file, err := attach.Read(r.URL.Query().Get("name"), r.Body)
	if err == nil {
		writeJSON(w, http.StatusOK, object{"name": file.Name, "text": file.Text, "doubt": file.Doubt})
	}
	return err
}
