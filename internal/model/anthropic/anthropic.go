// Package anthropic speaks the messages protocol.
package anthropic

import (
	"fmt"
	"maps"
	"net/http"
	"strings"

	"spoor/internal/model"
	"spoor/internal/model/internal/wire"
)

const (
	protocolVersion = "2023-06-01"
	claudeWindow    = 200_000
)

// Options configure one model. BaseURL needs no version, as in http://127.0.0.1:8080.
type Options = wire.Options

var protocol = wire.Protocol{
	Path: "/v1/messages", Features: []string{"cache_control"}, FormatFeature: "output_config",
	Request: request, NewReader: newReader,
}

// New does no I/O. The model also has a Close method, which drops idle connections. Info.Ref is the caller's to set.
func New(o Options) (model.Model, model.Info) {
	header := http.Header{"Anthropic-Version": {protocolVersion}}
	if o.APIKey != "" {
		header.Set("X-Api-Key", o.APIKey)
	}
	o.BaseURL = strings.TrimSuffix(strings.TrimRight(o.BaseURL, "/"), "/v1")
	if strings.HasPrefix(o.Model, "claude-") {
		return o.Open(protocol, header, claudeWindow)
	}
	return o.Open(protocol, header, wire.DefaultWindow)
}

type object = map[string]any

type message struct {
	Role    model.Role `json:"role"`
	Content []object   `json:"content"`
}

func request(o Options, p model.Prompt, has func(feature string) bool) object {
	conversation := messages(p)
	body := o.Body(conversation)
	body["max_tokens"] = o.MaxReply
	// The cache is marked after what a session's requests share, and after what the next request will repeat.
	mark := func(blocks []object) []object {
		if has("cache_control") {
			blocks[len(blocks)-1]["cache_control"] = object{"type": "ephemeral"}
		}
		return blocks
	}
	mark(conversation[len(conversation)-1].Content)
	if strings.TrimSpace(p.System) != "" {
		body["system"] = mark([]object{text(p.System)})
	}
	if p.Format != nil && has("output_config") {
		config := object{}
		given, _ := body["output_config"].(object)
		maps.Copy(config, given)
		config["format"] = object{"type": "json_schema", "schema": p.Format}
		body["output_config"] = config
	}
	if len(p.Tools) == 0 {
		delete(body, "tool_choice")
		return body
	}
	tools := make([]object, len(p.Tools))
	for i, tool := range p.Tools {
		tools[i] = object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Parameters}
	}
	body["tools"] = tools
	return body
}

// messages makes roles alternate, starting with the user. Tool results go in user messages.
func messages(p model.Prompt) (out []message) {
	if len(p.Messages) == 0 || p.Messages[0].Role == model.Assistant {
		out = []message{{model.User, []object{text("")}}}
	}
	for _, m := range p.Messages {
		role := model.User
		if m.Role == model.Assistant {
			role = model.Assistant
		}
		if len(out) == 0 || out[len(out)-1].Role != role {
			out = append(out, message{Role: role})
		}
		last := &out[len(out)-1]
		last.Content = append(last.Content, blocks(m, len(p.Tools) > 0)...)
	}
	return out
}

// blocks writes calls and results as plain text when no tool is offered, because the server then refuses tool blocks.
func blocks(m model.Message, native bool) (out []object) {
	switch {
	case m.Role == model.ToolResult && native:
		return []object{{"type": "tool_result", "tool_use_id": wire.CallID(m.CallID), "content": wire.NonBlank(m.Text)}}
	case m.Role == model.ToolResult:
		return []object{text(fmt.Sprintf("The tool %s returned:\n%s\n", m.ToolName, wire.NonBlank(m.Text)))}
	case strings.TrimSpace(m.Text) != "" || len(m.Calls) == 0:
		out = []object{text(m.Text)}
	}
	for _, call := range m.Calls {
		if native {
			out = append(out, object{"type": "tool_use", "id": wire.CallID(call.ID), "name": wire.CallName(call.Name), "input": wire.Arguments(call)})
		} else {
			out = append(out, text(fmt.Sprintf("I used the tool %s with %s.", call.Name, wire.Arguments(call))))
		}
	}
	return out
}

func text(content string) object { return object{"type": "text", "text": wire.NonBlank(content)} }
