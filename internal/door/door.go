// Package door is the one way to a tool. Whoever asks, a request is checked against policy,
// validated, recorded, run, and recorded again.
//
//	Door     the connections to MCP servers; only this package can import the client, internal/upstream
//	Scope    who asks, as which agent, on which model and project; NewScope makes it
//	Catalog  the tools that a scope has at one moment, each offered or withheld with a reason
//	Request  one attempt to use a tool; Door.Do examines it (examine.go) and runs it (do.go)
//	Builtin  one of Spoor's own tools, which has no server
//
// A new tool is usually an MCP server in the config. One for reading the project belongs in package devbench,
// and one about Spoor itself is a Builtin, listed in turn/tools.go. Package mcpserve offers a scope to other MCP hosts.
package door

import (
	"context"
	"sync"

	"github.com/google/uuid"

	"spoor/internal/config"
	"spoor/internal/lib/redact"
	"spoor/internal/lib/values"
	"spoor/internal/link"
	"spoor/internal/record"
	"spoor/internal/record/event"
)

// Door holds the connections to MCP servers. It is safe for concurrent use.
type Door struct {
	// History gives every built-in server its history tool, whatever the config says. Set it before the first use.
	History bool

	// Values holds logins. It is the home unless UseStore says otherwise.
	Values values.Store
	// Nodes reaches the servers on nodes, once UseStore has been called.
	Nodes *link.Hub

	current func() *config.Config
	version string

	mu          sync.Mutex
	config      *config.Config
	secrets     redact.Secrets
	connections map[string]*connection
	// routes and catalogs are worked out from config, and go with it.
	routes   map[routeKey][]route
	catalogs map[routeKey]*Catalog
	retiring sync.WaitGroup
	closed   bool
}

// New makes a door that asks current for the config before every request. It connects to nothing yet.
func New(current func() *config.Config, version string) *Door {
	home := values.Lazy(func(context.Context) (values.Store, error) { return values.Folder(current().Home), nil })
	return &Door{current: current, version: version, connections: map[string]*connection{}, Values: home}
}

// UseStore gives the door its way to nodes, and to the logins that machines share. Call it before the first use.
func (d *Door) UseStore(open func(context.Context) (record.Store, error)) {
	d.Nodes = &link.Hub{Store: open}
	if d.current().Store.URL != "" {
		d.Values = values.Lazy(func(ctx context.Context) (values.Store, error) {
			store, err := open(ctx)
			shared, _ := store.(record.Shared)
			return shared, err
		})
	}
}

// NewSession returns the first event of a session that is begun in a scope.
func (d *Door) NewSession(scope Scope) *event.SessionStarted {
	return &event.SessionStarted{ID: uuid.NewString(), Agent: scope.agent, Root: scope.root, Version: d.version, Sender: scope.who.Name()}
}

// Secrets returns the configured secrets, as the config has them now.
func (d *Door) Secrets() redact.Secrets {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.refresh()
	return d.secrets
}

// Close ends every server, all at once.
func (d *Door) Close() {
	d.mu.Lock()
	d.closed = true
	for key, c := range d.connections {
		delete(d.connections, key)
		d.retiring.Go(c.close)
	}
	d.mu.Unlock()
	d.retiring.Wait()
}
