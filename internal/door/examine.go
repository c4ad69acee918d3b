package door

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door/pathscope"
	"spoor/internal/door/schema"
	"spoor/internal/lib/clip"
	"spoor/internal/lib/redact"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	maxArgumentBytes = 1 << 20
	maxNameBytes     = 200
	maxNamesListed   = 20
	outOfScopeText   = "That path is outside what this tool may reach."
)

// attempt is a request as the door understands it. It is a search, or is refused, or may run.
type attempt struct {
	call    event.ToolCall
	tool    *Tool
	config  *config.Config
	paths   *pathscope.Scope
	secrets redact.Secrets
	search  *event.ToolSearch
	refusal *event.ToolResult
}

func (a attempt) refuse(why event.CallError, words string) attempt {
	a.refusal = &event.ToolResult{Error: why, Observation: words}
	return a
}

// examine makes every check, against the config as it is now. It sends no request on the caller's behalf.
func (d *Door) examine(ctx context.Context, s *session.Session, scope Scope, r Request) attempt {
	a := attempt{call: event.ToolCall{ID: r.ID, Name: clip.Bytes(r.Name, maxNameBytes), Args: Storable(r.Args)}}
	if r.FromText {
		a.call.Recovered = []string{"text"}
	}
	catalog, err := d.Catalog(ctx, scope)
	if err != nil {
		a.secrets = d.Secrets()
		return a.refuse(event.Unavailable, session.StoppedText)
	}
	a.config, a.secrets = catalog.config, catalog.secrets
	switch {
	case len(r.Args) > maxArgumentBytes:
		return a.refuse(event.InvalidArguments, "The arguments are over the limit of 1 MiB.")
	case a.call.Name == searchTool && r.Refusal == "":
		a.search = catalog.search(scope, a.call, r.Budget)
		return a
	case a.call.Name == callTool:
		if a = a.unwrap(); a.refusal != nil {
			return a
		}
	}
	a = a.resolve(catalog, scope)
	if r.Refusal != "" {
		return a.refuse(event.Denied, r.Refusal)
	}
	if a.refusal != nil {
		return a
	}
	if !scope.Cap.Permits(a.tool.subject) {
		return a.refuse(event.Denied, a.call.Name+" is not allowed in this turn. "+catalog.choices(scope))
	}
	if a = a.validate(scope); a.refusal != nil {
		return a
	}
	if a.paths = catalog.pathScope(a.tool, scope.root); a.paths != nil && !a.paths.Permits(a.call.Args) {
		return a.refuse(event.Denied, outOfScopeText)
	}
	if scope.RefuseRepeats && s.Events().LastTurn().SameResults(a.call.Name, a.secrets.JSON(a.call.Args)) >= 2 {
		return a.refuse(event.Repeated, "This call gave the same result twice and was not run again. Answer from what you have seen, or try something else.")
	}
	return a
}

// Storable makes arguments fit for the record, whatever they are.
func Storable(args json.RawMessage) json.RawMessage {
	switch {
	case len(args) == 0 || string(args) == "null":
		return json.RawMessage("{}")
	case len(args) <= maxArgumentBytes && json.Valid(args):
		return bytes.ToValidUTF8(args, []byte("\uFFFD"))
	}
	text, _ := json.Marshal(string(args[:min(len(args), 1000)])) // a string always marshals
	return text
}

// resolve finds the tool. A tool that is withheld and one that does not exist get the same words.
func (a attempt) resolve(catalog *Catalog, scope Scope) attempt {
	a.tool = catalog.Find(a.call.Name)
	if a.tool == nil && scope.Lenient {
		if a.tool = catalog.meantBy(a.call.Name); a.tool != nil {
			a.call.Name, a.call.Recovered = a.tool.Name, append(a.call.Recovered, "name")
		}
	}
	if a.tool != nil && a.tool.Withheld == "" {
		return a
	}
	why := event.Denied
	if a.tool == nil {
		why = event.UnknownTool
		for _, server := range catalog.Servers {
			subject := policy.Tool{Name: a.call.Name, Server: server.Published}
			switch {
			case !strings.HasPrefix(a.call.Name, server.Published+"__"):
			case server.Fault != "" && catalog.rules.Policy.Allows(subject):
				return a.refuse(event.Unavailable, "The tool's server is unavailable: "+scope.Cause(server.Fault))
			case server.Skipped != "" || server.Fault != "":
				why = event.Denied
			}
		}
	}
	return a.refuse(why, fmt.Sprintf("The tool %q is not available. %s", a.call.Name, catalog.choices(scope)))
}

// meantBy resolves a name that lacks its server or is in another case, if just one tool fits. A similar name never does.
func (c *Catalog) meantBy(name string) *Tool {
	name = strings.TrimPrefix(strings.TrimSpace(name), "functions.")
	fits := func(t *Tool) bool {
		return strings.EqualFold(name, t.Name) || t.route != nil && (name == t.Raw || t.Name == t.route.published+"__"+name ||
			slices.ContainsFunc([]string{".", "/", ":", "_"}, func(joint string) bool { return name == t.route.published+joint+t.Raw }))
	}
	var offered, withheld []*Tool
	for _, tool := range c.Tools {
		switch {
		case !fits(tool):
		case tool.Withheld == "":
			offered = append(offered, tool)
		default:
			withheld = append(withheld, tool)
		}
	}
	if len(offered) == 0 {
		offered = withheld
	}
	if len(offered) != 1 {
		return nil
	}
	return offered[0]
}

// choices tells a model what it can call instead.
func (c *Catalog) choices(scope Scope) string {
	var names []string
	for _, tool := range c.Offered() {
		if scope.Cap.Permits(tool.subject) {
			names = append(names, tool.Name)
		}
	}
	if more := len(names) - maxNamesListed; more > 0 {
		names = append(names[:maxNamesListed], fmt.Sprintf("and %d more", more))
	}
	return "You can call: " + cmp.Or(strings.Join(names, ", "), "nothing") + "."
}

func (a attempt) validate(scope Scope) attempt {
	args := a.call.Args
	if scope.Lenient {
		var changed bool
		if args, changed = a.tool.schema.Coerce(args); changed {
			a.call.Recovered = append(a.call.Recovered, "arguments")
		}
	}
	// With no duplicate key left, what is checked is what the server reads.
	a.call.Args = schema.Canonical(args)
	if faults := a.tool.schema.Problems(a.call.Args); len(faults) > 0 {
		return a.refuse(event.InvalidArguments, strings.Join(faults, "; ")+". Correct the arguments and call it again.")
	}
	return a
}

func (c *Catalog) pathScope(tool *Tool, turnRoot string) *pathscope.Scope {
	if tool.route == nil || tool.route.entry.Paths == nil {
		return nil
	}
	paths := tool.route.entry.Paths
	scope := &pathscope.Scope{Root: turnRoot, Deny: paths.Deny, Arguments: paths.Arguments, Private: c.config.PrivatePaths()}
	scope.Cwd = tool.route.connection.launch.Spec.Cwd
	if paths.Root != "" {
		scope.Root = c.config.Resolve(paths.Root)
	}
	return scope
}
