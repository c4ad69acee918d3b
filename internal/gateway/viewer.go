package gateway

import (
	"context"
	"errors"
	"net"
	"net/http"

	"spoor/internal/gateway/viewer"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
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

func (g *Gateway) getHead(w http.ResponseWriter, r *http.Request, who caller) error {
	ctx := r.Context()
	key, err := g.findSession(r, who)
	if err != nil {
		return err
	}
	// This is asked first, so that a turn which ends meanwhile is not taken for one that was killed.
	running, err := g.isRunning(ctx, key)
	if err != nil {
		return err
	}
	started, err := session.Find(ctx, g.store, key)
	if err != nil {
		return recordFault(err)
	}
	question, err := g.store.Last(ctx, key, event.TypeTurnStarted)
	if err != nil {
		return recordFault(err)
	}
	summaries, err := g.store.Sessions(ctx, record.Query{Key: key})
	if err != nil {
		return recordFault(err)
	}
	if len(summaries) == 0 {
		return recordFault(record.ErrNoSession)
	}
	writeJSON(w, http.StatusOK, viewer.Head{
		Key: who.shown(key), Started: who.data(started), Seq: summaries[0].Events, HasTurns: question.Seq > 0, Running: running,
	})
	return nil
}
