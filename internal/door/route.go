package door

import (
	"context"
	"fmt"
	"sync"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/config/safename"
	"spoor/internal/door/internal/upstream"
)

// maxCachedScopes bounds the caches of a long-lived door. Past it they start afresh.
const maxCachedScopes = 256

// route is one configured server, as one scope sees it.
type route struct {
	name, published string
	entry           config.Server
	// Exactly one of these is set: why the server is left out, why it cannot be used, or its connection.
	skipped    string
	fault      error
	connection *connection
}

// routeKey holds all of a scope that decides which servers and tools it has.
type routeKey struct {
	who         policy.Principal
	root, rules string
	sharedOnly  bool
	// probed is the only server to start, or "".
	probed string
}

func keyOf(scope Scope, rules Rules, probed string) routeKey {
	return routeKey{
		root: scope.root, who: scope.who, sharedOnly: scope.SharedServersOnly, probed: probed,
		rules: fmt.Sprintf("%q %q", rules.Policy, rules.Ask),
	}
}

// routesFor returns every configured server in order. It starts none. The caller holds d.mu.
func (d *Door) routesFor(c *config.Config, key routeKey, rules Rules) []route {
	if routes, known := d.routes[key]; known {
		return routes
	}
	names := c.ServerNames()
	routes, lasting := make([]route, len(names)), true
	for i, published := range safename.Servers(names) {
		r := route{name: names[i], published: published.Text, entry: c.MCP.Servers[names[i]]}
		_, isSenders := r.entry.Senders[key.who.Name()]
		objection := rules.Policy.KeepsOut(r.published)
		switch {
		case !r.entry.IsEnabled():
			r.skipped = "it is disabled"
		case r.entry.Senders != nil && (!isSenders || key.who.IsOwner() || key.sharedOnly):
			r.skipped = "it is offered only to its senders"
		case r.entry.Node != "" && c.Gateway.Auth.Nodes[r.entry.Node].Token == "":
			r.fault = fmt.Errorf("there is no node %s under gateway.auth.nodes", r.entry.Node)
		case key.probed != "" && key.probed != r.name:
			r.skipped = "another server is being probed"
		case key.probed == "" && objection != "":
			r.skipped = "policy allows none of its tools: " + objection
		default:
			if r.fault = c.NeedServer(r.name, key.who.Name()); r.fault == nil {
				r.connection, r.fault = d.connectionFor(d.launchFor(c, r.name, key.who.Name(), key.root))
				lasting = lasting && r.fault == nil // a missing folder may appear
			}
		}
		routes[i] = r
	}
	if len(d.routes) >= maxCachedScopes {
		clear(d.routes)
		clear(d.catalogs)
	}
	if lasting {
		d.routes[key] = routes
	}
	return routes
}

// listed is what came of asking one route for its tools.
type listed struct {
	listing *upstream.Listing
	fault   string
}

// listAll asks all servers at once, so that the slowest sets the wait.
func listAll(ctx context.Context, routes []route) []listed {
	results := make([]listed, len(routes))
	list := func(i int) {
		if r := routes[i]; r.fault != nil {
			results[i].fault = r.fault.Error()
		} else if r.connection != nil {
			listing, err := r.connection.listing(ctx)
			results[i].listing = listing
			if err != nil {
				results[i].fault = r.connection.tokens().Text(err.Error())
			}
		}
	}
	var others sync.WaitGroup
	for i := range routes {
		if i == len(routes)-1 {
			list(i)
		} else {
			others.Go(func() { list(i) })
		}
	}
	others.Wait()
	return results
}
