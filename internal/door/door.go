// Package door is the one way to a tool. Whoever asks, a request is checked against policy,
// validated, recorded, run, and recorded again.
package door

import (
	"context"
	"encoding/json"
	"sync"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/lib/redact"
)

// Door holds the connections to MCP servers. It is safe for concurrent use.
type Door struct {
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
	return &Door{current: current, version: version, connections: map[string]*connection{}}
}

// Scope says who is asking, and on what terms.
type Scope struct {
	Agent string
	// Model is provider/id, for rules by provider.
	Model string
	// Root is the absolute folder of the project.
	Root string
	// Sender is "" for the owner.
	Sender string
	// SharedServersOnly leaves out the sender's own servers, though the sender's rules still hold.
	SharedServersOnly bool
	// Cap refuses calls, and never changes what is listed.
	Cap policy.Cap
	// Inherited returns further rules, such as those of the turn that spawned this one.
	Inherited func(*config.Config) Inheritance
	// Builtins are Spoor's own tools for this turn.
	Builtins []Builtin
	// Approve asks a person about a call that tools.ask matches. Nil means that there is nobody to ask.
	Approve func(ctx context.Context, tool string, args json.RawMessage) bool
	// Lenient accepts a name without its server, and arguments of a type that converts without loss.
	Lenient bool
	// RefuseRepeats refuses a call that has given the same result twice in this turn.
	RefuseRepeats bool
}

// Inheritance is what narrows a scope besides its own agent's rules.
type Inheritance struct {
	Policy policy.Policy
	Ask    []string
}

// Rules returns all that binds the scope under a config.
func (s Scope) Rules(c *config.Config) Inheritance {
	rules := Inheritance{Policy: c.Policy(s.Agent, s.Model, s.Sender), Ask: c.AskRules(s.Agent)}
	if s.Inherited != nil {
		more := s.Inherited(c)
		rules.Policy, rules.Ask = append(rules.Policy, more.Policy...), append(rules.Ask, more.Ask...)
	}
	return rules
}

// Cause returns why a server failed, as the scope may hear it. Paths and a server's own output are the owner's.
func (s Scope) Cause(fault string) string {
	if s.Sender != "" {
		return "the gateway's owner can see why"
	}
	return fault
}

// Builtin is one of Spoor's own tools. What it shows is never evidence.
type Builtin struct {
	Name, Description string
	Schema            json.RawMessage
	// OptIn offers the tool only when an allow or alsoAllow list names it exactly.
	OptIn bool
	// Run gets arguments that fit Schema. Its error is worded for the model.
	Run func(ctx context.Context, args json.RawMessage) (string, error)
}

// Secrets returns the configured secrets, for text that reaches the record without passing the door.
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
