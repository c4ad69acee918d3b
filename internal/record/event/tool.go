package event

import (
	"encoding/json"

	"spoor/internal/lib/excerpt"
)

// ToolCall is an attempt to use a tool. It is committed before a person is asked or a server is contacted.
type ToolCall struct {
	ID   string          `json:"toolCallId"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
	// Recovered lists what Spoor had to read leniently to understand the call.
	Recovered []string `json:"recovered,omitempty"`
	// Native marks a call that another runtime ran with a tool of its own, outside the door.
	Native bool `json:"native,omitempty"`
	// NeedsApproval marks a call that is not sent unless a tool.approval allows it.
	NeedsApproval bool `json:"needsApproval,omitempty"`
}

// CallError says why a call did not succeed.
type CallError string

// The ways in which a call can fail.
const (
	InvalidArguments CallError = "invalid_arguments"
	UnknownTool      CallError = "unknown_tool"
	Denied           CallError = "denied"
	Repeated         CallError = "repeated"
	ToolError        CallError = "tool_error"
	Timeout          CallError = "timeout"
	Unavailable      CallError = "unavailable"
	Interrupted      CallError = "interrupted"
)

// ToolResult is the outcome of a call. Observation is exactly what the model is shown.
type ToolResult struct {
	ID          string    `json:"toolCallId"`
	Name        string    `json:"name"`
	Success     bool      `json:"success"`
	Executed    bool      `json:"executed"`
	Error       CallError `json:"error,omitempty"`
	Observation string    `json:"observation" redact:"-"`
	// Server is the MCP server that ran the call. What Spoor's own tools show has none, and is no evidence.
	Server string `json:"server,omitempty" redact:"-"`
	// Source is set when the tool is about files, even if it showed no line.
	Source *Source `json:"source,omitempty"`
	Millis int64   `json:"ms"`
}

// Source says which lines of which files an observation holds.
type Source struct {
	Server string         `json:"server" redact:"-"`
	Root   string         `json:"root,omitempty" redact:"-"`
	Files  []excerpt.File `json:"files,omitempty"`
	// Node is the one whose folder Root is, if any.
	Node string `json:"node,omitempty" redact:"-"`
	// Echo is the part of the observation that only repeats the call's own words. It is no evidence.
	Echo string `json:"echo,omitempty"`
	// Search is what the call covered, if it was a search.
	Search *excerpt.Search `json:"search,omitempty"`
}

// Approval is a person's decision on a call that tools.ask matches.
type Approval struct {
	ID       string `json:"toolCallId"`
	Approved bool   `json:"approved"`
	// Asked is false when there was nobody to ask.
	Asked bool `json:"asked"`
	// By is owner or sender:NAME. It is absent when nobody answered.
	By string `json:"by,omitempty"`
}

// ToolSearch is a look-up among deferred tools. It reaches no server, so it is no call.
type ToolSearch struct {
	ID          string `json:"toolCallId"`
	Query       string `json:"query"`
	Observation string `json:"observation"`
}

// Type implements Data.
func (*ToolCall) Type() Type { return TypeToolCall }

// Type implements Data.
func (*ToolResult) Type() Type { return TypeToolResult }

// Type implements Data.
func (*Approval) Type() Type { return TypeApproval }

// Type implements Data.
func (*ToolSearch) Type() Type { return TypeToolSearch }
