package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"spoor/internal/gateway/api"
	"spoor/internal/lib/tracing"
)

// front is what every request passes: the checks on where it comes from, the log and the counters.
func (g *Gateway) front(mux *http.ServeMux) http.Handler {
	unrouted := g.guard(func(w http.ResponseWriter, r *http.Request, _ caller) error { return noRoute(mux, w, r) })
	return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
		started, w := time.Now(), &response{ResponseWriter: plain}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if tracing.On() {
			r = r.WithContext(tracing.Continue(r.Context(), r.Header.Get("Traceparent"), r.Header.Get("Tracestate")))
		}
		_, pattern := mux.Handler(r)
		switch err := g.checkSource(r); {
		case err != nil:
			w.Header().Set("Connection", "close")
			g.fail(w, caller{}, err)
		case pattern == "":
			unrouted.ServeHTTP(w, r)
		default:
			mux.ServeHTTP(w, r)
		}
		g.logRequest(r.Context(), w, cmp.Or(pattern, "other"), time.Since(started))
	})
}

// logRequest names the route and not the path, which may hold anything.
func (g *Gateway) logRequest(ctx context.Context, w *response, route string, took time.Duration) {
	status := cmp.Or(w.status, http.StatusOK)
	g.metrics.requests.Add(1, route, strconv.Itoa(status))
	if status >= http.StatusBadRequest {
		g.logger.LogAttrs(ctx, slog.LevelWarn, "request refused",
			slog.String("route", route), slog.Int("status", status), slog.String("sender", w.sender), slog.Int64("ms", took.Milliseconds()))
	}
}

func noRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) error {
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL, Host: r.Host}); pattern != "" {
			w.Header().Set("Allow", method)
			return refuse(http.StatusMethodNotAllowed, "this route takes %s", method)
		}
	}
	return refuse(http.StatusNotFound, "there is no such route; /openapi.json lists them")
}

// checkSource keeps web pages out. A foreign Host is how a page that rebinds its name to this machine looks.
func (g *Gateway) checkSource(r *http.Request) error {
	own := &url.URL{Host: r.Host}
	if !g.isOwnName(own.Hostname()) {
		return refuse(http.StatusForbidden, "the Host header is not a name of this gateway; use its IP address, or add the name to gateway.allowedHosts")
	}
	for _, header := range r.Header.Values("Origin") {
		origin, err := url.Parse(header)
		sameSite := err == nil && (strings.EqualFold(origin.Host, own.Host) || g.isAllowedHost(origin.Hostname()) ||
			api.IsLoopback(origin.Hostname()) && api.IsLoopback(own.Hostname()) && origin.Port() == own.Port())
		if !sameSite {
			return refuse(http.StatusForbidden, "pages of another origin may not use this gateway; call it from a program, or from its own viewer")
		}
	}
	return nil
}

func (g *Gateway) isOwnName(name string) bool {
	_, notIP := netip.ParseAddr(name)
	return api.IsLoopback(name) || !g.local && notIP == nil || g.isAllowedHost(name)
}

func (g *Gateway) isAllowedHost(name string) bool {
	return slices.ContainsFunc(g.host.Config.Current().Gateway.AllowedHosts, func(allowed string) bool { return strings.EqualFold(allowed, name) })
}

// response notes the status, and drops a client that has stopped reading.
type response struct {
	http.ResponseWriter
	status int
	sender string
}

func (w *response) WriteHeader(status int) {
	w.status = cmp.Or(w.status, status)
	w.extendDeadline()
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(p []byte) (int, error) {
	w.status = cmp.Or(w.status, http.StatusOK)
	w.extendDeadline()
	return w.ResponseWriter.Write(p)
}

func (w *response) extendDeadline() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout)) // if it fails, so does the write
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }
