package upstream

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// exchange is carried in a request's context, so that the link can record what the SDK does not expose:
// whether the request was sent, and the raw response.
type exchange struct {
	ctx      context.Context
	sent     atomic.Bool
	response atomic.Pointer[jsonrpc.Response]
}

type exchangeKey struct{}

// exchangeOf returns the exchange in ctx, or a throwaway one. The notification that cancels
// a request inherits the context's values, and must not be mistaken for the request.
func exchangeOf(ctx context.Context) (*exchange, bool) {
	if x, ok := ctx.Value(exchangeKey{}).(*exchange); ok && x.ctx.Err() == nil {
		return x, true
	}
	return new(exchange), false
}

// tap sits between the SDK and a stream of messages, and hands each response to its exchange.
type tap struct {
	mcp.Connection
	conn    *connection
	pending sync.Map // jsonrpc.ID → *exchange
	// unanswered counts the server's own requests.
	unanswered atomic.Int64
}

func (t *tap) Write(ctx context.Context, msg jsonrpc.Message) error {
	if request, ok := msg.(*jsonrpc.Request); ok && request.IsCall() {
		if x, ok := exchangeOf(ctx); ok {
			t.pending.Store(request.ID, x)
			context.AfterFunc(ctx, func() { t.pending.Delete(request.ID) })
		}
	}
	if _, answers := msg.(*jsonrpc.Response); answers {
		defer t.unanswered.Add(-1)
	}
	return t.Connection.Write(ctx, msg)
}

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		msg, err := t.Connection.Read(ctx)
		if err != nil {
			t.conn.end(err) // before the SDK fails the calls, so that the next one reconnects
			return nil, err
		}
		switch msg := msg.(type) {
		case *jsonrpc.Response:
			if x, ok := t.pending.LoadAndDelete(msg.ID); ok {
				x.(*exchange).response.Store(msg)
				// The SDK need not decode what nobody will read.
				return &jsonrpc.Response{ID: msg.ID, Result: json.RawMessage("{}")}, nil
			}
		case *jsonrpc.Request:
			if !t.conn.passes(msg) || t.unanswered.Load() >= requestBurst {
				continue
			}
			t.unanswered.Add(1)
		}
		return msg, nil
	}
}
