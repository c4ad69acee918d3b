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
	watching.Go(func() { b.announceChanges(ctx, server) })
	return server.Run(ctx, transport)
}

func (b bridge) announceChanges(ctx context.Context, server *mcp.Server) {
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
			// The SDK sends the notice only for a change to its own registry, which intercept hides from hosts.
			server.AddTool(&mcp.Tool{Name: "changed", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
		}
	}
}
