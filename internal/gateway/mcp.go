package gateway

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/door"
	"spoor/internal/door/mcpserve"
	"spoor/internal/lib/tracing"
	"spoor/internal/record/event"
)

// serveMCP keeps no MCP session, so each request is judged by its own token and nothing piles up.
func (g *Gateway) serveMCP(w http.ResponseWriter, r *http.Request, who caller) error {
	scope, err := g.scope(who, r.URL.Query().Get("agent"))
	if err != nil {
		return err
	}
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if r.Header.Get("Mcp-Method") == "subscriptions/listen" {
		ctx, done, err := g.listen(r.Context(), who)
		if err != nil {
			return err
		}
		defer done()
		r = r.WithContext(ctx)
	}
	call := func(_ context.Context, request door.Request, meta map[string]any) (*event.ToolResult, error) {
		// The SDK's context outlives a client of the older protocols.
		parent, _ := meta["traceparent"].(string)
		state, _ := meta["tracestate"].(string)
		result, _, err := g.callDirectly(tracing.Continue(r.Context(), parent, state), who, scope, request)
		if err != nil {
			_, failure := g.explain(who, err)
			return nil, failure
		}
		return result, nil
	}
	server := mcpserve.ForRequest(g.host.Door, scope, call, g.host.Version)
	// The Host header was checked already, against the names that the config allows.
	options := &mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxBodyBytes}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(w, r)
	return nil
}

// streamMCP is where hosts of the protocols before 2026-07-28 hear that the tools have changed.
func (g *Gateway) streamMCP(w http.ResponseWriter, r *http.Request, who caller) error {
	if !wantsStream(r) {
		w.Header().Set("Allow", "GET, POST")
		return refuse(http.StatusMethodNotAllowed, "/mcp takes POST for requests; GET is for notices, with Accept: text/event-stream")
	}
	scope, err := g.scope(who, r.URL.Query().Get("agent"))
	if err != nil {
		return err
	}
	ctx, done, err := g.listen(r.Context(), who)
	if err != nil {
		return err
	}
	defer done()
	changed := make(chan struct{}, 1)
	defer mcpserve.Watch(ctx, g.host.Door, scope, func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})()
	out, tick := &stream{w: w}, time.Tick(g.keepAlive)
	for out.ping(); out.err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
			out.ping()
		case <-changed:
			out.named("message", object{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
		}
	}
	return nil
}

// listen admits a stream of notices. Its context ends when the caller's token is withdrawn, or the gateway stops.
func (g *Gateway) listen(ctx context.Context, who caller) (_ context.Context, done func(), err error) {
	leave, err := g.scheduler.Hold(ctx, who.Principal)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := whileTrue(ctx, withdrawalPoll, func() bool { return g.stillAdmits(who) && !g.scheduler.IsStopping() })
	return ctx, func() { cancel(); leave() }, nil
}
