// Package anthropic speaks the messages protocol.
package anthropic

import (
	"context"
	"fmt"
	"net/http"
	"slices"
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
	Path: "/v1/messages", Format: "output_config", Request: request, NewReader: newReader,
	Features: []wire.Feature{
		wire.Field("cache_control"), wire.Field("tool_choice"),
		// DeepSeek and Kimi want all thinking back, whatever came before it.
		{Name: "bound thinking", Phrases: []string{"passed back", "reasoning_content is missing"}},
		{Name: "thinking level", Phrases: []string{"adaptive", "effort", "thinking.type"}},
		{Name: "thinking", Phrases: []string{"signature", "thinking"}},
	},
}

// New may ask the server for the window. The model also has a Close method, which drops idle connections.
// Info.Ref is the caller's to set.
func New(ctx context.Context, o Options) (model.Model, model.Info) {
	header := http.Header{"Anthropic-Version": {protocolVersion}}
	if o.APIKey != "" {
		header.Set("X-Api-Key", o.APIKey)
	}
	o.BaseURL = strings.TrimSuffix(strings.TrimRight(o.BaseURL, "/"), "/v1")
	window := wire.DefaultWindow
	if strings.HasPrefix(o.Model, "claude-") {
		window = claudeWindow
	}
	chat, info := o.Open(ctx, protocol, header, "/v1/models", window)
	return renaming{chat}, info
}

type object = map[string]any

type message struct {
	Role    model.Role `json:"role"`
	Content []object   `json:"content"`
}

func request(o Options, p model.Prompt, has func(feature string) bool) object {
	body := o.Body()
	body["max_tokens"] = o.MaxReply
	if has("thinking level") {
		setThinking(body, o.Thinking)
	}
	if p.Format != nil && has("output_config") {
		wire.SetIn(body, "output_config", "format", object{"type": "json_schema", "schema": p.Format})
	}
	if len(p.Tools) == 0 {
		delete(body, "tool_choice")
	}
	// Taking the tools away would change what the thinking so far is bound to.
	if len(p.Withheld) > 0 && has("tool_choice") && slices.ContainsFunc(p.Messages, func(m model.Message) bool { return recall(m).After != "" }) {
		p.Tools, body["tool_choice"] = p.Withheld, object{"type": "none"}
	}
	var tools []object
	for _, tool := range p.Tools {
		tools = append(tools, object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Parameters})
		body["tools"] = tools
	}
	if strings.TrimSpace(p.System) != "" {
		body["system"] = []object{text(p.System)}
	}
	conversation := messages(p, newPrefix(body), has)
	body["messages"] = conversation
	// The cache is marked after what a session's requests share, and after what the next request will repeat.
	system, _ := body["system"].([]object)
	for _, blocks := range [][]object{system, conversation[len(conversation)-1].Content} {
		if has("cache_control") && len(blocks) > 0 {
			blocks[len(blocks)-1]["cache_control"] = object{"type": "ephemeral"}
		}
	}
	return body
}

func setThinking(body object, level string) {
	switch {
	case level == "" || body["thinking"] != nil:
	case level == "off":
		body["thinking"] = object{"type": "disabled"}
	case level == "on":
		body["thinking"] = object{"type": "adaptive"}
	default:
		body["thinking"] = object{"type": "adaptive"}
		wire.SetIn(body, "output_config", "effort", strings.Replace(level, "minimal", "low", 1))
	}
}

// messages makes roles alternate, starting with the user. Tool results go in user messages.
func messages(p model.Prompt, before prefix, has func(feature string) bool) (out []message) {
	if len(p.Messages) == 0 || p.Messages[0].Role == model.Assistant {
		p.Messages = slices.Insert(p.Messages, 0, model.Message{Role: model.User})
	}
	for _, m := range p.Messages {
		role, content := model.User, blocks(m, len(p.Tools) > 0)
		if m.Role == model.Assistant {
			role = model.Assistant
		}
		if r := recall(m); has("thinking") && (r.After == "" || r.After == before.sum() || !has("bound thinking")) {
			content = r.restore(m, content)
		}
		if len(out) == 0 || out[len(out)-1].Role != role {
			out = append(out, message{Role: role})
		}
		last := &out[len(out)-1]
		last.Content = append(last.Content, content...)
		before.add(role, content)
	}
	return out
}

// blocks writes calls and results as plain text when no tool is offered, because the server then refuses tool blocks.
func blocks(m model.Message, native bool) (out []object) {
	switch {
	case m.Role == model.ToolResult && native:
		return []object{{"type": "tool_result", "tool_use_id": m.CallID, "content": wire.NonBlank(m.Text)}}
	case m.Role == model.ToolResult:
		return []object{text(fmt.Sprintf("The tool %s returned:\n%s\n", m.ToolName, wire.NonBlank(m.Text)))}
	case strings.TrimSpace(m.Text) != "" || len(m.Calls) == 0:
		out = []object{text(m.Text)}
	}
	for _, call := range m.Calls {
		if native {
			out = append(out, object{"type": "tool_use", "id": call.ID, "name": wire.CallName(call.Name), "input": wire.Arguments(call)})
		} else {
			out = append(out, text(fmt.Sprintf("I used the tool %s with %s.", call.Name, wire.Arguments(call))))
		}
	}
	return out
}

func text(content string) object { return object{"type": "text", "text": wire.NonBlank(content)} }
