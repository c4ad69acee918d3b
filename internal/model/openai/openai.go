// Package openai speaks the chat completions protocol, as llama.cpp, vLLM, LM Studio and hosted services serve it.
package openai

import (
	"cmp"
	"net/http"

	"spoor/internal/model"
	"spoor/internal/model/internal/wire"
)

// Options configure one model. BaseURL includes the version, as in http://127.0.0.1:8080/v1.
type Options = wire.Options

var protocol = wire.Protocol{
	Path: "/chat/completions", Features: []string{"stream_options", "max_tokens"}, FormatFeature: "response_format",
	Request: request, NewReader: newReader,
}

// New does no I/O. The model also has a Close method, which drops idle connections. Info.Ref is the caller's to set.
func New(o Options) (model.Model, model.Info) {
	header := http.Header{}
	if o.APIKey != "" {
		header.Set("Authorization", "Bearer "+o.APIKey)
	}
	return o.Open(protocol, header, wire.DefaultWindow)
}

type object = map[string]any

type message struct {
	Role       string   `json:"role"`
	Content    string   `json:"content"`
	ToolCalls  []object `json:"tool_calls,omitempty"`
	ToolCallID string   `json:"tool_call_id,omitempty"`
}

func request(o Options, p model.Prompt, has func(feature string) bool) object {
	body := o.Body(messages(p))
	// Local servers know only the old name of the limit, and some hosted models take only the new one.
	if has("max_tokens") && body["max_completion_tokens"] == nil {
		body["max_tokens"] = cmp.Or(p.Brief, o.MaxReply)
	} else {
		delete(body, "max_tokens")
		body["max_completion_tokens"] = cmp.Or(p.Brief, o.MaxReply)
	}
	if p.Logprobs && has("logprobs") {
		body["logprobs"], body["top_logprobs"] = true, wire.TopLogprobs
	}
	if has("stream_options") {
		body["stream_options"] = object{"include_usage": true}
	}
	if p.Format != nil && has("response_format") {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "reply", "schema": p.Format}}
	}
	if len(p.Tools) == 0 { // these are refused without tools
		delete(body, "tool_choice")
		delete(body, "parallel_tool_calls")
		return body
	}
	tools := make([]object, len(p.Tools))
	for i, tool := range p.Tools {
		tools[i] = object{"type": "function", "function": tool}
	}
	body["tools"] = tools
	return body
}

// messages merges neighbours of one role, which strict templates refuse.
func messages(p model.Prompt) (out []message) {
	if p.System != "" {
		out = append(out, message{Role: "system", Content: p.System})
	}
	for _, m := range p.Messages {
		next := message{Role: string(m.Role), Content: m.Text}
		for _, call := range m.Calls {
			function := object{"name": wire.CallName(call.Name), "arguments": string(wire.Arguments(call))}
			next.ToolCalls = append(next.ToolCalls, object{"id": wire.CallID(call.ID), "type": "function", "function": function})
		}
		if next.ToolCalls == nil {
			next.Content = wire.NonBlank(m.Text)
		}
		if m.Role == model.ToolResult {
			next.ToolCallID = wire.CallID(m.CallID)
		} else if last := len(out) - 1; last >= 0 && out[last].Role == next.Role {
			next.Content, next.ToolCalls = out[last].Content+"\n\n"+next.Content, append(out[last].ToolCalls, next.ToolCalls...)
			out = out[:last]
		}
		out = append(out, next)
	}
	return out
}
