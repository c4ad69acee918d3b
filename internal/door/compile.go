package door

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/config/safename"
	"spoor/internal/door/internal/upstream"
	"spoor/internal/lib/clip"
	"spoor/internal/lib/redact"
	"spoor/internal/record/event"
)

const (
	maxDescriptionBytes = 2000
	maxInstructionBytes = 4000
)

// candidate is a tool that has yet to be named and judged.
type candidate struct {
	*Tool
	input json.RawMessage
}

// compile turns what servers listed into a catalog.
func compile(c *config.Config, rules Rules, routes []route, listings []listed) *Catalog {
	catalog := &Catalog{config: c, rules: rules, from: listings, secrets: redact.New(c.Secrets...)}
	var candidates []candidate
	for i := range routes {
		r, listing := &routes[i], listings[i].listing
		_, misconfigured := r.fault.(*config.Error) //nolint:errorlint // routes hold it unwrapped
		server := Server{Name: r.name, Published: r.published, Skipped: r.skipped, Fault: catalog.secrets.Text(listings[i].fault), Misconfigured: misconfigured}
		if server.Fault != "" {
			catalog.Warnings = append(catalog.Warnings, event.Warning{Public: "MCP server " + r.name + " is unavailable", Detail: server.Fault})
		}
		if listing != nil {
			server.Protocol, server.Resources, server.Prompts, server.ListChanged = listing.Protocol, listing.Resources, listing.Prompts, listing.ListChanged
			if !r.connection.isBench() { // Spoor's own instructions cover its own server
				advice := catalog.secrets.Text(r.connection.tokens().Text(strings.TrimSpace(listing.Instructions)))
				server.Instructions = clip.Marked(advice, maxInstructionBytes, "…")
			}
			candidates = append(candidates, candidatesOf(r, listing)...)
		}
		catalog.Servers = append(catalog.Servers, server)
	}
	name(candidates, slices.Concat(rules.Policy.Rules(), rules.Ask))
	for _, tool := range candidates {
		tool.Description = clip.Marked(catalog.secrets.Text(tool.Description), maxDescriptionBytes, "…")
		tool.admit(rules, catalog.secrets.JSON(tool.input))
		if tool.Faulty {
			catalog.Warnings = append(catalog.Warnings, event.Warning{Public: "tool " + tool.Name + " is left out", Detail: tool.Withheld})
		}
		catalog.Tools = append(catalog.Tools, tool.Tool)
	}
	slices.SortFunc(catalog.Tools, byName)
	return catalog
}

func candidatesOf(r *route, listing *upstream.Listing) []candidate {
	var candidates []candidate
	add := func(method upstream.Method, from upstream.Tool) {
		tool := &Tool{Raw: from.Name, Description: from.Description, Server: r.name, ReadOnly: from.ReadOnly, route: r, method: method}
		if !r.entry.ToolFilter.Passes(from.Name) {
			tool.Withheld, tool.Filtered = "the server's toolFilter leaves it out", true
		} else if from.NeedsTask {
			tool.Withheld = "it runs only as an MCP task, which Spoor does not start"
		}
		candidates = append(candidates, candidate{tool, from.Schema})
	}
	utility := func(method upstream.Method, name, description, input string) {
		add(method, upstream.Tool{Name: name, Description: description, ReadOnly: true, Schema: json.RawMessage(`{"type":"object","properties":` + input + `}`)})
	}
	tokens := r.connection.tokens()
	for _, tool := range listing.Tools {
		tool.Description, tool.Schema = tokens.Text(tool.Description), tokens.JSON(tool.Schema)
		add(upstream.CallTool, tool)
	}
	if listing.Resources {
		utility(upstream.ListResources, "resources_list", "List the server's resources.", `{}`)
		utility(upstream.ReadResource, "resources_read", "Read a resource.", `{"uri":{"type":"string"}},"required":["uri"]`)
	}
	if listing.Prompts {
		utility(upstream.ListPrompts, "prompts_list", "List the server's prompts.", `{}`)
		utility(upstream.GetPrompt, "prompts_get", "Fetch a prompt.",
			`{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":{"type":"string"}}},"required":["name"]`)
	}
	return candidates
}

// name gives each candidate its published name. Filtered tools go last, so that they take none from the others.
func name(candidates []candidate, rules []string) {
	rank := func(yes bool) int {
		if yes {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(
			rank(a.Filtered)-rank(b.Filtered),
			rank(a.method != upstream.CallTool)-rank(b.method != upstream.CallTool),
			strings.Compare(a.route.published, b.route.published),
			safename.Compare(a.Raw, b.Raw))
	})
	wanted, kept := make([]string, len(candidates)), 0
	for i, tool := range candidates {
		wanted[i] = safename.Tool(tool.route.published, tool.Raw)
		kept += rank(!tool.Filtered)
	}
	for i, published := range safename.Tools(wanted) {
		tool := candidates[i]
		tool.Name = published.Text
		tool.subject = policy.Tool{Name: tool.Name, Server: tool.route.published, ReadsProject: tool.route.connection.isBench()}
	}
	// A rule that tells rivals for a name apart would move from one to the other when a tool comes or goes.
	rivals := map[string][]*Tool{}
	for i, published := range safename.Tools(wanted[:kept]) {
		if published.Contested {
			rivals[strings.ToLower(wanted[i])] = append(rivals[strings.ToLower(wanted[i])], candidates[i].Tool)
		}
	}
	for base, tools := range rivals {
		if rule := ruleBetween(rules, base, tools); rule != "" {
			for _, tool := range tools {
				tool.Faulty = true
				tool.Withheld = fmt.Sprintf("%q and another tool clash on the name %s, which the rule %s spells out; drop one with toolFilter", tool.Raw, base, rule)
			}
		}
	}
}

// ruleBetween returns a rule that spells out a contested name, or that matches only some of its rivals.
func ruleBetween(rules []string, base string, rivals []*Tool) string {
	for _, rule := range rules {
		matches := func(subject policy.Tool) bool { return policy.MatchesAny([]string{rule}, subject) }
		wanted := rivals[0].subject
		wanted.Name = base
		if strings.EqualFold(strings.TrimSpace(rule), base) ||
			slices.ContainsFunc(rivals, func(tool *Tool) bool { return matches(tool.subject) != matches(wanted) }) {
			return rule
		}
	}
	return ""
}
