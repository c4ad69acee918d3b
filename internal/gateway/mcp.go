package gateway

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/door"
	"spoor/internal/door/mcpserve"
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
	call := func(_ context.Context, request door.Request, _ map[string]any) (*event.ToolResult, error) {
		// The SDK's context outlives a client of the older protocols.
		result, _, err := g.callDirectly(r.Context(), who, scope, request)
		if err != nil {
			_, failure := g.explain(who, err)
			return nil, failure
		}
		return result, nil
	}
	server := mcpserve.New(g.host.Door, scope, call, g.host.Version)
	// The Host header was checked already, against the names that the config allows.
	options := &mcp.StreamableHTTPOptions{Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: maxBodyBytes}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(w, r)
	return nil
}
