package door

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/lib/clip"
	"spoor/internal/lib/rank"
	"spoor/internal/model"
	"spoor/internal/record/event"
)

const (
	searchTool = "tool_search"
	callTool   = "tool_call"

	// crowdedTokens is where definitions cost more reading time than a search does, however large the window.
	crowdedTokens   = 6000
	defaultFindings = 5
	maxServersNamed = 20
)

// Definitions returns what a model with this window is given: every offered tool, or a way to search for them.
func (c *Catalog) Definitions(agent string, window int) []model.Tool {
	offered := c.Offered()
	all := make([]model.Tool, len(offered))
	for i, tool := range offered {
		all[i] = tool.Definition()
	}
	setting := c.config.ToolSearch(agent)
	always := setting != nil && (setting.Enabled == nil || *setting.Enabled)
	if !always && (setting != nil || model.EstimateTools(all) <= min(window/4, crowdedTokens)) {
		return all
	}
	var direct []model.Tool
	var servers []string
	for i, tool := range offered {
		// Spoor's own tools are few and small, and needed in most turns.
		if tool.builtin != nil || !always && tool.subject.ReadsProject {
			direct = append(direct, all[i])
		} else if !slices.Contains(servers, tool.subject.Server) && len(servers) < maxServersNamed {
			servers = append(servers, tool.subject.Server)
		}
	}
	if servers == nil {
		return all
	}
	return append(direct,
		model.Tool{
			Name: callTool, Description: "Call a tool that tool_search found.",
			Parameters: json.RawMessage(`{"type":"object","properties":{"id":{"type":"string","description":"The tool's name."},"args":{"type":"object"}},"required":["id"]}`),
		},
		model.Tool{
			Name: searchTool, Description: "Find tools by what they do. They come from: " + strings.Join(servers, ", ") + ".",
			Parameters: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`),
		})
}

// unwrap turns a tool_call into the call that it carries, which is then judged and recorded like any other.
func (a attempt) unwrap() attempt {
	var wrapper struct {
		ID, Name        string
		Args, Arguments json.RawMessage
	}
	if json.Unmarshal(unquoted(a.call.Args), &wrapper) != nil || cmp.Or(wrapper.ID, wrapper.Name) == "" {
		return a.refuse(event.InvalidArguments, "id is required: a tool's name, as tool_search gives it. args is an object.")
	}
	name := cmp.Or(wrapper.ID, wrapper.Name)
	if parts := strings.SplitN(name, ":", 3); len(parts) == 3 && parts[0] == "mcp" { // OpenClaw's catalogue id
		name = parts[2]
	}
	if wrapper.Args == nil {
		wrapper.Args = wrapper.Arguments
	}
	a.call.Name, a.call.Args = clip.Bytes(name, maxNameBytes), Storable(wrapper.Args)
	return a
}

// unquoted opens arguments that were sent as a string.
func unquoted(args json.RawMessage) json.RawMessage {
	var text string
	if json.Unmarshal(args, &text) == nil {
		return json.RawMessage(text)
	}
	return args
}

// search gives whole definitions, so that the next request can be the call itself.
func (c *Catalog) search(scope Scope, call event.ToolCall, budget int) *event.ToolSearch {
	var args struct{ Query string }
	_ = json.Unmarshal(unquoted(call.Args), &args) // a query that cannot be read is an empty one
	query := c.secrets.Text(args.Query)
	offered := c.Offered()
	documents := make([]string, len(offered))
	for i, tool := range offered {
		documents[i] = strings.Join([]string{tool.Name, tool.Raw, tool.Description, strings.Join(tool.schema.Properties(), " ")}, " ")
	}
	limit := defaultFindings
	if setting := c.config.ToolSearch(scope.agent); setting != nil {
		limit = cmp.Or(setting.Limit, limit)
	}
	var out strings.Builder
	for _, i := range rank.Best(query, documents, limit) {
		tool := offered[i].Definition()
		entry := fmt.Sprintf("%s: %s\nargs: %s\n", tool.Name, tool.Description, tool.Parameters)
		if out.Len() == 0 || model.EstimateTokens(out.String()+entry) <= budget {
			out.WriteString(entry)
		}
	}
	text := out.String() + "Use one through tool_call."
	if out.Len() == 0 {
		text = "No tool matches. Try other words, in English too. " + c.choices(scope)
	}
	if model.FittingBytes(text, budget) < len(text) {
		text = firstLines(text, budget)
	}
	return &event.ToolSearch{ID: call.ID, Query: query, Observation: text}
}
