// Package doctor checks all that a turn needs, without asking a model anything.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/model"
	"spoor/internal/record"
	"spoor/internal/turn"
)

// smallWindow holds little more than one page of a file.
const smallWindow = 8192

// Level says how much a finding matters.
type Level string

// The levels. Only a Fault stops a turn or loses it something that the config asks for.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Fault   Level = "error"
)

// Finding is one thing that was checked. A message that is not OK names the next step.
type Finding struct {
	Subject string `json:"subject"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
}

// Options choose what is checked. Empty ones mean what they mean to ask.
type Options struct{ Agent, Model, Root string }

type exam struct {
	host   *turn.Host
	config *config.Config
	terms  config.Terms
	scope  door.Scope
	window int
	// connected has the process that each connected node is attached to.
	connected map[string]record.Holder
	findings  []Finding
}

func (e *exam) note(subject string, level Level, format string, args ...any) {
	e.findings = append(e.findings, Finding{subject, level, e.host.Door.Secrets().Text(fmt.Sprintf(format, args...))})
}

// Examine runs every check. It fails only when the options are wrong or ctx ends.
func Examine(ctx context.Context, host *turn.Host, options Options) ([]Finding, error) {
	e := &exam{host: host, config: host.Config.Current(), window: smallWindow}
	root, err := door.FindRoot(options.Root)
	if err != nil {
		return nil, err
	}
	if e.terms, err = e.config.TermsOrFirst(options.Agent); err != nil {
		return nil, err
	}
	e.terms = e.terms.OnModel(options.Model)
	e.scope = host.Scope(policy.Owner(), e.terms, root)
	e.checkConfig()
	e.checkRecord(ctx)
	e.checkNodes(ctx)
	e.checkModel(ctx)
	e.checkTools(ctx)
	e.checkExtensions(ctx)
	return e.findings, context.Cause(ctx)
}

func (e *exam) checkConfig() {
	if e.config.Exists {
		e.note("config", OK, "%s, agent %s", e.config.Path, e.terms.Agent)
	} else {
		e.note("config", OK, "none, and none is needed; `spoor init` writes %s", e.config.Path)
	}
	for _, warning := range append(e.config.Unset(), e.config.Warnings...) {
		e.note("config", Warning, "%s", warning)
	}
}

func (e *exam) checkRecord(ctx context.Context) {
	store, err := e.host.Store(ctx)
	if err == nil {
		err = cmp.Or(store.Check(ctx), store.Ready(ctx))
	}
	if err != nil {
		e.note("record", Fault, "%v", err)
	} else {
		e.note("record", OK, "%s", store)
	}
}

func (e *exam) checkNodes(ctx context.Context) {
	names := slices.Sorted(maps.Keys(e.config.Gateway.Auth.Nodes))
	if names == nil {
		return
	}
	e.connected, _ = e.host.Door.Nodes.Connected(ctx, names...) // checkRecord has named any fault
	for _, name := range names {
		if at, connected := e.connected[name]; connected {
			e.note("node", OK, "%s is connected to the gateway on %s (process %d)", name, at.Host, at.PID)
		} else {
			e.note("node", Warning, "%s is not connected; start `spoor node run` there", name)
		}
	}
}

// onlyByGateway reports whether a node is connected, though not within this process's reach.
func (e *exam) onlyByGateway(node string) bool {
	_, connected := e.connected[node]
	return connected && e.config.Store.URL == ""
}

func (e *exam) checkTools(ctx context.Context) {
	catalog, err := e.host.Door.Catalog(ctx, e.scope)
	if err != nil {
		return
	}
	elsewhere := false
	for _, server := range catalog.Servers {
		if node := e.config.MCP.Servers[server.Name].Node; e.onlyByGateway(node) {
			e.note("tools", OK, "%s is on the node %s, which only its gateway reaches; ask with --gateway", server.Name, node)
			elsewhere = true
			continue
		}
		for _, fault := range catalog.Faults(server) {
			e.note("tools", Fault, "%s: %s", server.Name, fault)
		}
	}
	offered := catalog.Offered()
	if len(offered) == 0 && elsewhere {
		return
	} else if len(offered) == 0 {
		e.note("tools", Fault, "agent %s has no tools; check mcp.servers and its allow and deny lists", e.terms.Agent)
		return
	}
	names := make([]string, len(offered))
	for i, tool := range offered {
		names[i] = tool.Name
	}
	if len(names) > 8 {
		names = append(names[:8], fmt.Sprintf("and %d more", len(names)-8))
	}
	e.note("tools", OK, "%s; about %d tokens in each request", strings.Join(names, ", "), model.EstimateTools(catalog.Definitions(e.terms.Agent, e.window)))
}
