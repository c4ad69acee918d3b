// Package responses speaks OpenAI's Responses protocol. It asks the server to store nothing.
package responses

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"spoor/internal/model"
	"spoor/internal/model/internal/wire"
)

// leastReply is the smallest limit that OpenAI takes.
const leastReply = 16

// Options configure one model. BaseURL includes the version, as in http://127.0.0.1:8080/v1.
type Options = wire.Options

var protocol = wire.Protocol{
	Path: "/responses", Format: "text.format", Request: request, NewReader: newReader,
	Features: []wire.Feature{
		{Name: "effort", Phrases: []string{"effort", "is not supported with the"}},
		// A model that does not reason has nothing to encrypt, and another account cannot decrypt.
		{Name: "include", Phrases: []string{"include", "encrypted content is not supported"}},
		{Name: "reasoning", Phrases: []string{"encrypted", "reasoning", "rs_"}},
		wire.Field("max_output_tokens"),
	},
}

// New may ask the server for the window. The model also has a Close method, which drops idle connections.
// Info.Ref is the caller's to set.
func New(ctx context.Context, o Options) (model.Model, model.Info) {
	return o.Open(ctx, protocol, o.Bearer(), "/models", wire.DefaultWindow)
}

type object = map[string]any

// reasoning is what goes back with a reply.
type reasoning struct {
	Items []json.RawMessage `json:"items,omitempty"`
	// Phase tells a remark between calls from an answer. Without it, newer models stop early.
	Phase string `json:"phase,omitempty"`
}

// completionsOnly are params of chat completions that this protocol refuses. A provider's entry may be written for either.
const completionsOnly = "max_tokens max_completion_tokens reasoning_effort seed stop n frequency_penalty presence_penalty logit_bias"

func request(o Options, p model.Prompt, has func(feature string) bool) object {
	body := o.Body()
	if effort, _ := body["reasoning_effort"].(string); effort != "" {
		wire.SetIn(body, "reasoning", "effort", effort)
	} else if o.Effort() != "" && has("effort") {
		wire.SetIn(body, "reasoning", "effort", o.Effort())
	}
	for name := range strings.FieldsSeq(completionsOnly) {
		delete(body, name)
	}
	body["store"], body["input"] = false, input(p, has)
	if p.System != "" {
		body["instructions"] = p.System
	}
	if has("max_output_tokens") {
		body["max_output_tokens"] = max(cmp.Or(p.Brief, o.MaxReply), leastReply)
	}
	if has("include") {
		body["include"] = []string{"reasoning.encrypted_content"}
	}
	if p.Format != nil && has("text.format") {
		wire.SetIn(body, "text", "format", object{"type": "json_schema", "name": "reply", "schema": p.Format, "strict": false})
	}
	if len(p.Tools) == 0 {
		delete(body, "tool_choice")
		return body
	}
	tools := make([]object, len(p.Tools))
	for i, tool := range p.Tools {
		// Unless told otherwise, the server makes every optional argument required.
		tools[i] = object{"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Parameters, "strict": false}
	}
	body["tools"] = tools
	return body
}

func input(p model.Prompt, has func(feature string) bool) (items []any) {
	for _, m := range p.Messages {
		switch m.Role {
		case model.ToolResult:
			items = append(items, object{"type": "function_call_output", "call_id": m.CallID, "output": wire.NonBlank(m.Text)})
		case model.User:
			items = append(items, object{"role": m.Role, "content": wire.NonBlank(m.Text)})
		case model.Assistant:
			items = append(items, reply(m, has("reasoning"))...)
		}
	}
	return items
}

// reply gives no item but reasoning an id, since the server has stored none to look up.
func reply(m model.Message, withReasoning bool) (items []any) {
	var r reasoning
	if withReasoning {
		_ = json.Unmarshal(m.Reasoning, &r) // a reply may have none
	}
	for _, item := range r.Items {
		items = append(items, item)
	}
	if m.Text != "" || len(m.Calls) == 0 {
		message := object{"type": "message", "role": m.Role, "content": []object{{"type": "output_text", "text": wire.NonBlank(m.Text), "annotations": []any{}}}}
		if r.Phase != "" {
			message["phase"] = r.Phase
		}
		items = append(items, message)
	}
	for _, call := range m.Calls {
		items = append(items, object{"type": "function_call", "call_id": call.ID, "name": wire.CallName(call.Name), "arguments": string(wire.Arguments(call))})
	}
	return items
}
