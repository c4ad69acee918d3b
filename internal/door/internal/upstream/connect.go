package upstream

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// handshakeRevisions are those that begin with initialize, the newest first.
var handshakeRevisions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// link is one way of carrying messages to a server.
type link interface {
	mcp.Transport
	// explain turns the SDK's error into a message for the user.
	explain(err error) string
	// close releases the link's resources. It calls endSession itself, because the right order differs by link.
	close(endSession func())
}

// connect reaches the server and lists its tools.
func (s *Server) connect(ctx context.Context) (*connection, *Listing, error) {
	conn := newConnection(s.life, &s.spec)
	var listing *Listing
	err := context.Cause(ctx)
	if err == nil {
		err = s.dial(ctx, conn)
	}
	if err == nil {
		listing, err = conn.list(ctx)
	}
	if err != nil {
		err = conn.startFailure(ctx, err)
		conn.end(err)
	}
	s.work.Go(conn.supervise)
	return conn, listing, err
}

func (s *Server) dial(ctx context.Context, conn *connection) error {
	switch {
	case s.spec.InProcess != nil:
		return conn.open(ctx, &inProcess{conn: conn})
	case s.spec.Command != "":
		return conn.open(ctx, &stdio{conn: conn})
	}
	return conn.dialHTTP(ctx, s.auth)
}

func (c *connection) startFailure(ctx context.Context, err error) error {
	if errors.Is(context.Cause(ctx), ErrTimeout) {
		err = fmt.Errorf("no answer within %v; check that it speaks MCP, or raise connectionTimeoutMs", c.spec.ConnectTimeout)
	}
	reason := err.Error()
	if c.link != nil {
		reason = c.link.explain(err)
	}
	return c.spec.fail(ErrUnavailable, "did not start: %s", reason)
}

// open performs the MCP handshake over l.
func (c *connection) open(ctx context.Context, l link) (err error) {
	self := &mcp.Implementation{Name: "spoor", Version: c.spec.Version}
	client := mcp.NewClient(self, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		MultiRoundTrip:         &mcp.MultiRoundTripOptions{Disabled: true}, // it would send a call again
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { c.stale.Store(true) },
	})
	client.AddSendingMiddleware(initializeFirst(ctx, self), sendEmptyCursor)
	c.link = l
	c.session, err = client.Connect(ctx, l, nil)
	return err
}

// initializeFirst reverses the SDK's order. The SDK opens with server/discover, which older
// servers may ignore or die on, whereas a server too new for initialize refuses it at once.
func initializeFirst(connecting context.Context, self *mcp.Implementation) mcp.Middleware {
	var (
		result mcp.Result
		err    error
	)
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			switch method {
			case "initialize":
				return result, err
			case "server/discover":
				if result == nil && err == nil {
					session, _ := req.GetSession().(*mcp.ClientSession)
					for revision := handshakeRevisions[0]; revision != ""; revision = olderRevision(revision, err) {
						result, err = next(connecting, "initialize", &mcp.InitializeRequest{Session: session, Params: &mcp.InitializeParams{
							ProtocolVersion: revision, ClientInfo: self, Capabilities: &mcp.ClientCapabilities{},
						}})
					}
				}
				if rpcError(err) == nil {
					return nil, errors.ErrUnsupported // makes the SDK fall back to initialize
				}
			}
			return next(ctx, method, req)
		}
	}
}

// olderRevision returns the newest revision before the refused one that the refusal names, or "".
func olderRevision(refused string, err error) string {
	refusal := rpcError(err)
	for _, revision := range handshakeRevisions {
		if refusal != nil && revision < refused && strings.Contains(refusal.Message+string(refusal.Data), revision) {
			return revision
		}
	}
	return ""
}
