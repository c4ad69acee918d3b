package mcpserve

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/door"
)

// watchInterval is how soon a host hears of an edit of the config, or of a server's new tools.
const watchInterval = time.Second

// Serve runs a server like New's for one host, until it leaves or ctx ends, and tells it when the tools change.
func Serve(ctx context.Context, d *door.Door, scope door.Scope, call Caller, version string, transport mcp.Transport) error {
	b := bridge{door: d, scope: scope, call: call, told: new(atomic.Pointer[[]*mcp.Tool])}
	server := b.server(version)
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watching.Go(func() { b.watch(ctx, func() { announce(server) }) })
	return server.Run(ctx, transport)
}

// ForRequest returns a server like New's for one HTTP request. A host that subscribes is told when the tools change.
func ForRequest(d *door.Door, scope door.Scope, call Caller, version string) *mcp.Server {
	b := bridge{door: d, scope: scope, call: call, told: new(atomic.Pointer[[]*mcp.Tool])}
	server := b.server(version)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if _, subscribes := request.(*mcp.SubscriptionsListenRequest); subscribes {
				defer Watch(ctx, d, scope, func() { announce(server) })()
			}
			return next(ctx, method, request)
		}
	})
	return server
}

// Watch calls changed after each change to the scope's tools from now on, until stop is called.
func Watch(ctx context.Context, d *door.Door, scope door.Scope, changed func()) (stop func()) {
	b := bridge{door: d, scope: scope, told: new(atomic.Pointer[[]*mcp.Tool])}
	_, _ = b.listTools(ctx) // it fails only when ctx ends
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { b.watch(ctx, changed) })
	return func() {
		cancel()
		watching.Wait()
	}
}

func (b bridge) watch(ctx context.Context, changed func()) {
	for tick := time.Tick(watchInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		told := b.told.Load()
		if told == nil {
			continue
		}
		if now, err := b.tools(ctx); err == nil && !reflect.DeepEqual(now, *told) && b.told.CompareAndSwap(told, &now) {
			changed()
		}
	}
}

// announce changes the SDK's own registry, which intercept hides from hosts, since it sends the notice for nothing else.
func announce(server *mcp.Server) {
	server.AddTool(&mcp.Tool{Name: "changed", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
}
