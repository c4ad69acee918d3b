package anthropic

import (
	"fmt"
	"maps"
	"strings"

	"spoor/internal/model"
	"spoor/internal/model/internal/wire"
)

type object = map[string]any

type message struct {
	Role    model.Role `json:"role"`
	Content []object   `json:"content"`
}

func (c *chat) request(p model.Prompt, has func(feature string) bool) object {
	conversation := messages(p)
	body := c.options.Body(conversation)
	body["max_tokens"] = c.maxReply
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
