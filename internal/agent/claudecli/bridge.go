package claudecli

import (
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"log"
	"net"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/agent"
	"spoor/internal/door"
	"spoor/internal/door/mcpserve"
	"spoor/internal/record/event"
)

const (
	bridgeName    = "spoor"
	bridgePrefix  = "mcp__" + bridgeName + "__"
	tokenVariable = "SPOOR_BRIDGE_TOKEN"
	// maxRequestBytes is above the door's limit on arguments, so that the door words that refusal.
	maxRequestBytes = 16 << 20
)

var errNotAsked = errors.New("this bridge takes only the calls that the model makes in a running turn")

// bridge is the only MCP server that the CLI knows. It and its token last as long as one process.
// It runs nothing itself: each call waits for the turn's goroutine, which owns the session.
type bridge struct {
	token string
	calls chan heldCall
	// dead is closed when it no longer serves.
	dead   chan struct{}
	server *http.Server
}

// heldCall is a request that waits for the result of the model's call with this id.
type heldCall struct {
	id     string
	result chan *event.ToolResult
}

// listenForCLI returns where the CLI of this machine reaches its bridge.
func listenForCLI() (_ net.Listener, url string, _ error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	return listener, "http://" + listener.Addr().String() + "/mcp", nil
}

func openBridge(t *agent.Turn, version, token string, listener net.Listener) *bridge {
	b := &bridge{token: token, calls: make(chan heldCall), dead: make(chan struct{})}
	server := mcpserve.New(t.Door, t.Scope, b.hold, version)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	b.server = &http.Server{
		Handler: b.guard(http.MaxBytesHandler(handler, maxRequestBytes)), ReadHeaderTimeout: startLimit, ErrorLog: log.New(io.Discard, "", 0),
	}
	go func() {
		_ = b.server.Serve(listener) // whatever ended it, the turn hears through dead
		close(b.dead)
	}()
	return b
}

func (b *bridge) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+b.token)) != 1 {
			http.Error(w, "this needs the turn's token", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// hold ignores the request's own name and arguments: what runs is what the model wrote.
// A request without an id is the CLI's own, such as a listing of prompts, and reaches no server.
func (b *bridge) hold(_ context.Context, _ door.Request, meta map[string]any) (*event.ToolResult, error) {
	call := heldCall{result: make(chan *event.ToolResult, 1)}
	if call.id, _ = meta["claudecode/toolUseId"].(string); call.id == "" {
		return nil, errNotAsked
	}
	select {
	case b.calls <- call:
	case <-b.dead:
		return nil, errNotAsked
	}
	select {
	case result := <-call.result:
		return result, nil
	case <-b.dead:
		return nil, errNotAsked
	}
}

func (b *bridge) close() {
	_ = b.server.Close() // the CLI has gone already
	<-b.dead
}
