package upstream

import "github.com/modelcontextprotocol/go-sdk/jsonrpc"

// A server's own requests are dropped past these. Spoor answers none but ping.
const (
	requestBurst      = 64
	requestsPerSecond = 1
	maxRequestBytes   = 256 << 10
)

// passes takes in a server's notification, or reports whether the SDK is to get its request. The SDK would queue any number of either.
func (c *connection) passes(r *jsonrpc.Request) bool {
	switch r.Method {
	case "notifications/tools/list_changed":
		c.stale.Store(true) // the SDK would tell us later, perhaps after the call that made the change has returned
	case "notifications/progress":
		if extend, found := c.waiting.Load(fieldsOf(r.Params).text("progressToken")); found {
			extend.(func())()
		}
	}
	return r.IsCall() && len(r.Params) <= maxRequestBytes && c.incoming.Allow()
}
