// Package openai speaks the chat completions protocol, as llama.cpp, vLLM, LM Studio and hosted services serve it.
package openai

import (
	"cmp"
	"context"

	"spoor/internal/model"
	"spoor/internal/model/internal/wire"
)

// Options configure one model. BaseURL includes the version, as in http://127.0.0.1:8080/v1.
type Options = wire.Options

var protocol = wire.Protocol{
	Path: "/chat/completions", Format: "response_format", Request: request, NewReader: newReader,
	Features: []wire.Feature{
		wire.Field("stream_options"), wire.Field("max_tokens"), wire.Field("logprobs"),
		// From GPT-5.4 on, this route takes tools only with reasoning_effort "none", even when none is sent.
		{Name: "tools with effort", Phrases: []string{"tools with reasoning_effort", "reasoning_effort to 'none'", `reasoning_effort to "none"`}},
		wire.Field("reasoning_effort"),
		// DeepSeek and Kimi want reasoning on every reply, and Gemini a signature on every call, whoever made them.
		{Name: "replies without reasoning", Phrases: []string{"reasoning_content"}},
		{Name: "calls without a signature", Phrases: []string{"thought_signature", "thought signature"}},
		// Others refuse the very fields that they send.
		{Name: "reasoning", Phrases: []string{"reasoning", "thinking", "extra_content", "signature"}},
	},
}

// New may ask the server for the window. The model also has a Close method, which drops idle connections.
// Info.Ref is the caller's to set.
func New(ctx context.Context, o Options) (model.Model, model.Info) {
	return o.Open(ctx, protocol, o.Bearer(), "/models", wire.DefaultWindow)
}

type object = map[string]any

func request(o Options, p model.Prompt, has func(feature string) bool) object {
	body := o.Body()
	body["messages"] = messages(p, has)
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
	if o.Effort() != "" && body["reasoning_effort"] == nil && has("reasoning_effort") {
		body["reasoning_effort"] = o.Effort()
	}
	if len(p.Tools) == 0 { // these are refused without tools
		delete(body, "tool_choice")
		delete(body, "parallel_tool_calls")
		return body
	}
	if !has("tools with effort") {
		body["reasoning_effort"] = "none"
	}
	tools := make([]object, len(p.Tools))
	for i, tool := range p.Tools {
		tools[i] = object{"type": "function", "function": tool}
	}
	body["tools"] = tools
	return body
}

// messages merges neighbours of one role, which strict templates refuse.
func messages(p model.Prompt, has func(feature string) bool) []object {
	var merged []model.Message
	for _, m := range p.Messages {
		if m.Calls == nil {
			m.Text = wire.NonBlank(m.Text)
		}
		if last := len(merged) - 1; last >= 0 && merged[last].Role == m.Role && m.Role != model.ToolResult {
			m.Text, m.Calls, merged = merged[last].Text+"\n\n"+m.Text, append(merged[last].Calls, m.Calls...), merged[:last]
		}
		merged = append(merged, m)
	}
	var out []object
	if p.System != "" {
		out = append(out, object{"role": "system", "content": p.System})
	}
	for _, m := range merged {
		message := object{"role": m.Role, "content": m.Text}
		var calls []object
		for _, call := range m.Calls {
			function := object{"name": wire.CallName(call.Name), "arguments": string(wire.Arguments(call))}
			calls = append(calls, object{"id": call.ID, "type": "function", "function": function})
			message["tool_calls"] = calls
		}
		switch m.Role {
		case model.ToolResult:
			message["tool_call_id"] = m.CallID
		case model.Assistant:
			addReasoning(message, calls, m.Reasoning, has)
		}
		out = append(out, message)
	}
	return out
}
