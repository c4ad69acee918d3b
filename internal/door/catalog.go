package door

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door/internal/upstream"
	"spoor/internal/door/schema"
	"spoor/internal/lib/clip"
	"spoor/internal/lib/redact"
	"spoor/internal/model"
	"spoor/internal/record/event"
)

// Catalog is every tool that a scope's servers have, offered or not, at one moment. It never changes.
type Catalog struct {
	// Tools are sorted by name.
	Tools   []*Tool
	Servers []Server
	// Warnings name the servers that failed and the tools that had to be left out.
	Warnings []event.Warning

	config  *config.Config
	rules   Rules
	secrets redact.Secrets
	from    []listed
}

// Server is the state of one configured server.
type Server struct {
	Name, Published string
	// Skipped says why it was not started, and Fault why it failed.
	Skipped, Fault string
	// Misconfigured marks a Fault that lies in the config.
	Misconfigured bool
	// Starting is set only by a Survey.
	Starting bool
	Protocol string
	// Instructions are the server's advice on using its tools.
	Instructions                    string
	Resources, Prompts, ListChanged bool
}

// Tool is one entry of a catalog.
type Tool struct {
	// Name is the published name, and Raw the server's own.
	Name, Raw, Description string
	// Server is the name in the config, or "" for one of Spoor's own tools.
	Server   string
	ReadOnly bool
	// Withheld says why the tool is not offered. It is empty when it is.
	Withheld string
	// Filtered marks a tool that toolFilter withholds, and Faulty one whose name clashes or whose schema cannot be used.
	Filtered, Faulty bool
	NeedsApproval    bool

	schema  *schema.Schema
	subject policy.Tool
	route   *route
	method  upstream.Method
	builtin *Builtin
}

// Definition returns the tool as a model is shown it. The tool must be offered.
func (t *Tool) Definition() model.Tool {
	return model.Tool{Name: t.Name, Description: t.Description, Parameters: t.schema.Shown()}
}

// Method is the MCP request that the tool stands for, such as tools/call or resources/read. It is "" for Spoor's own tools.
func (t *Tool) Method() string { return string(t.method) }

// Catalog starts the scope's servers if need be and lists their tools. While neither the config nor a server
// changes, it costs no request. It fails only when ctx ends.
func (d *Door) Catalog(ctx context.Context, scope Scope) (*Catalog, error) {
	catalog, err := d.catalog(ctx, scope, "")
	if err == nil && catalog.config != d.current() { // a server can take a minute to start, and a rule saved meanwhile holds
		return d.catalog(ctx, scope, "")
	}
	return catalog, err
}

func (d *Door) catalog(ctx context.Context, scope Scope, probed string) (*Catalog, error) {
	d.mu.Lock()
	c := d.refresh()
	rules := scope.Rules(c)
	key := keyOf(scope, rules, probed)
	routes, catalog := d.routesFor(c, key, rules), d.catalogs[key]
	d.mu.Unlock()

	listings := listAll(ctx, routes)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if catalog == nil || catalog.config != c || !slices.Equal(catalog.from, listings) {
		catalog = compile(c, rules, routes, listings)
		d.mu.Lock()
		d.catalogs[key] = catalog
		d.mu.Unlock()
	}
	return catalog.with(scope), nil
}

// with adds the scope's own tools, which belong to one turn and so are not cached.
func (c *Catalog) with(scope Scope) *Catalog {
	if scope.Builtins == nil {
		return c
	}
	extended := *c
	extended.Tools = slices.Clone(c.Tools)
	for _, builtin := range scope.Builtins() {
		tool := &Tool{Name: builtin.Name, Raw: builtin.Name, Description: builtin.Description, builtin: &builtin, subject: policy.Tool{Name: builtin.Name}}
		if builtin.OptIn && !c.config.OptsIn(scope.agent, builtin.Name) {
			tool.Withheld = "no allow or alsoAllow list names it"
		}
		tool.admit(c.rules, builtin.Schema)
		extended.Tools = append(extended.Tools, tool)
	}
	slices.SortStableFunc(extended.Tools, byName)
	return &extended
}

// admit settles whether a tool is offered, unless it is withheld already.
func (t *Tool) admit(rules Rules, input json.RawMessage) {
	if t.Withheld == "" {
		t.Withheld = rules.Policy.DenyReason(t.subject)
	}
	if t.Withheld != "" {
		return
	}
	t.NeedsApproval = policy.MatchesAny(rules.Ask, t.subject)
	var err error
	if t.schema, err = schema.Compile(input); err != nil {
		t.Withheld, t.Faulty = "its schema cannot be used: "+err.Error(), true
	}
}

func byName(a, b *Tool) int { return strings.Compare(a.Name, b.Name) }

// Offered returns the tools that may be listed and called.
func (c *Catalog) Offered() []*Tool {
	return slices.DeleteFunc(slices.Clone(c.Tools), func(t *Tool) bool { return t.Withheld != "" })
}

// Instructions returns the advice of each server that has a tool on offer, in at most so many tokens.
func (c *Catalog) Instructions(tokens int) string {
	offered := c.Offered()
	advising := slices.DeleteFunc(slices.Clone(c.Servers), func(s Server) bool {
		return s.Instructions == "" || !slices.ContainsFunc(offered, func(tool *Tool) bool { return tool.Server == s.Name })
	})
	var notes []string
	for _, s := range advising {
		text := clip.Marked(s.Instructions, model.FittingBytes(s.Instructions, tokens/len(advising)), "…")
		notes = append(notes, "The server of the tools "+s.Published+"__* says:\n> "+strings.ReplaceAll(text, "\n", "\n> "))
	}
	return strings.Join(notes, "\n")
}

// Find returns the tool that has exactly this published name, or nil.
func (c *Catalog) Find(name string) *Tool {
	if i, found := slices.BinarySearchFunc(c.Tools, &Tool{Name: name}, byName); found {
		return c.Tools[i]
	}
	return nil
}

// Restricted reports whether an allow list stands between the scope and its tools.
func (c *Catalog) Restricted() bool {
	return slices.ContainsFunc(c.rules.Policy, func(layer policy.Layer) bool { return len(layer.Allow) > 0 })
}

// Unchanged returns the files that are known, without a call, to have their version still.
func (c *Catalog) Unchanged(ctx context.Context, files []event.FileVersion) []event.FileVersion {
	type place struct{ server, root string }
	paths, now := map[place][]string{}, map[place]map[string]string{}
	for _, file := range files {
		paths[place{file.Server, file.Root}] = append(paths[place{file.Server, file.Root}], file.Path)
	}
	for at, own := range paths {
		if i := slices.IndexFunc(c.Tools, func(t *Tool) bool { return t.Server == at.server && t.route != nil }); i >= 0 {
			now[at] = c.Tools[i].route.connection.fileVersions(ctx, at.root, own)
		}
	}
	return slices.DeleteFunc(files, func(file event.FileVersion) bool {
		return file.Version == "" || now[place{file.Server, file.Root}][file.Path] != file.Version
	})
}
