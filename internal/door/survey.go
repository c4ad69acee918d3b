package door

import (
	"context"
	"errors"
	"sync"
	"time"
)

var errStarting = errors.New("it has not answered yet")

// Survey is Catalog for someone who looks at the servers: one that has died since it listed its tools has a Fault.
// With patience, it waits no longer than that, and marks those that are Starting. With retry, it first starts the failed ones again.
func (d *Door) Survey(ctx context.Context, scope Scope, patience time.Duration, retry bool) *Catalog {
	d.mu.Lock()
	c := d.refresh()
	rules := scope.Rules(c)
	routes := d.routesFor(c, keyOf(scope, rules, ""), rules)
	d.mu.Unlock()
	waiting, cancel := ctx, func() {}
	if patience > 0 {
		waiting, cancel = context.WithTimeoutCause(ctx, patience, errStarting)
	}
	defer cancel()
	var retries sync.WaitGroup
	for _, r := range routes {
		if retry && r.connection != nil && r.connection.server != nil {
			retries.Go(func() { r.connection.server.Retry(waiting) })
		}
	}
	listings := listAll(waiting, routes)
	retries.Wait()
	for i, r := range routes {
		if listings[i].listing != nil {
			listings[i].fault = d.troubleOf(ctx, r.connection)
		}
	}
	catalog := compile(c, rules, routes, listings)
	for i, server := range catalog.Servers {
		catalog.Servers[i].Starting = server.Fault == errStarting.Error()
	}
	return catalog.with(scope)
}

func (d *Door) troubleOf(ctx context.Context, c *connection) string {
	if c.remote != nil {
		if holders, _ := d.Nodes.Connected(ctx, c.launch.Node); len(holders) == 0 { // without the store, no node is reached
			return "the node " + c.launch.Node + " is not connected"
		}
	} else if err := c.server.Trouble(); err != nil {
		return c.tokens().Text(err.Error())
	}
	return ""
}
