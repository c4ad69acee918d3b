package responses

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model/internal/wire"
)

// event is one of a stream, or the whole response of a server that does not stream.
type event struct {
	Type     string
	Delta    any
	Item     json.RawMessage
	Response *response
	response
}

type response struct {
	Status     string
	Error      any
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Output     []json.RawMessage
	Usage      struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	}
}

type item struct {
	Type, Status, Phase, Name, Arguments string
	CallID                               string `json:"call_id"`
	Encrypted                            string `json:"encrypted_content"`
	Content, Summary                     []part
}

type part struct{ Text, Refusal string }

// stream assembles one reply.
type stream struct {
	*wire.ReplyBuilder
	// done are the items that were streamed whole, and begun counts the calls that were announced.
	done          []json.RawMessage
	begun, limit  int
	wrote, mulled bool
	final         string
	kept          reasoning
}

func newReader(server *wire.Server, builder *wire.ReplyBuilder, request wire.Body) wire.Reader {
	s := &stream{ReplyBuilder: builder}
	s.limit, _ = request["max_output_tokens"].(int)
	builder.Reasoning = func() (any, bool) {
		if s.kept.Items == nil && s.kept.Phase == "" {
			return nil, false
		}
		return s.kept, true
	}
	return func(ctx context.Context, data []byte) (last bool, err error) {
		var e event
		if string(data) == "[DONE]" { // it is no sign here that the reply is whole
			return false, nil
		}
		if err := json.Unmarshal(data, &e); err != nil {
			return false, server.ReadFault(ctx, err)
		}
		whole := cmp.Or(e.Response, &e.response)
		switch {
		case e.Type == "error":
			return false, server.StreamFault(data)
		case whole.Error != nil:
			return false, server.StreamFault(plainjson.Of(whole.Error))
		case e.Type == "" && whole.Status != "", e.Type == "response.completed", e.Type == "response.incomplete", e.Type == "response.failed":
			s.finish(whole, cmp.Or(whole.Status, strings.TrimPrefix(e.Type, "response.")))
			return true, nil
		}
		s.take(e)
		return false, nil
	}
}

func (s *stream) take(e event) {
	delta, _ := e.Delta.(string)
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		s.wrote = true
		s.Add(delta, "")
	case "response.reasoning_text.delta", "response.reasoning_summary_text.delta":
		s.mulled = true
		s.Add("", delta)
	case "response.function_call_arguments.delta":
		s.Grew(len(delta))
	case "response.output_item.added":
		if read(e.Item).Type == "function_call" {
			s.begun++
		}
	case "response.output_item.done":
		s.done = append(s.done, e.Item)
	}
}

func (s *stream) finish(r *response, status string) {
	s.InputTokens, s.OutputTokens = r.Usage.Input, r.Usage.Output
	s.End(cmp.Or(r.Incomplete.Reason, map[string]string{"failed": "error"}[status], status))
	if s.limit > 0 && r.Usage.Output >= s.limit { // llama-server calls this completed
		s.End("max_output_tokens")
	}
	if len(r.Output) > len(s.done) { // some servers leave out the items' events, and some the final list
		s.done = r.Output
	}
	for _, raw := range s.done {
		s.add(read(raw), raw)
	}
	if s.final != "" { // the remarks before it are no part of the answer
		s.SetText(s.final)
	}
	if len(s.Calls) < s.begun {
		s.NewCall("", "") // one that never ended, which fails the reply
	}
}

func (s *stream) add(it item, raw json.RawMessage) {
	if it.Status == "incomplete" {
		s.End("max_output_tokens")
	}
	switch it.Type {
	case "function_call":
		s.NewCall(it.CallID, it.Name).Args.WriteString(it.Arguments)
	case "message":
		s.kept.Phase = it.Phase
		if it.Phase == "final_answer" {
			s.final += textOf(it.Content)
		}
		if !s.wrote {
			s.Add(textOf(it.Content), "")
		}
	case "reasoning":
		if !s.mulled {
			s.Add("", cmp.Or(textOf(it.Content), textOf(it.Summary)))
		}
		// An item with neither is only a reference to something that the server did not store.
		if it.Encrypted != "" || len(it.Content) > 0 {
			s.kept.Items = append(s.kept.Items, raw)
		}
	}
}

func read(raw json.RawMessage) (it item) {
	_ = json.Unmarshal(raw, &it) // items of other types have other shapes
	return it
}

func textOf(parts []part) (text string) {
	for _, p := range parts {
		text += p.Text + p.Refusal
	}
	return text
}
