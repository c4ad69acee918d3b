package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model/internal/wire"
)

type chunk struct {
	Object  string
	Error   any
	Choices []struct {
		Index int
		Error any
		// Message takes Delta's place when the server does not stream.
		Delta, Message *piece
		FinishReason   string `json:"finish_reason"`
		// NativeReason is what OpenRouter's provider said, which may be worse than its own word for it.
		NativeReason string `json:"native_finish_reason"`
		Logprobs     struct{ Content []wire.Logprob }
	}
	Usage *struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
	}
}

type piece struct {
	Content             content
	Refusal             text
	Reasoning, Thinking text
	ReasoningContent    text       `json:"reasoning_content"`
	ReasoningDetails    []object   `json:"reasoning_details"`
	ExtraContent        any        `json:"extra_content"`
	ToolCalls           []fragment `json:"tool_calls"`
}

type fragment struct {
	Index        *int
	ID           string
	ExtraContent any `json:"extra_content"`
	Function     struct {
		Name      string
		Arguments json.RawMessage
	}
}

// text is a string, or a list of parts of which the text ones count.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(t))
	}
	var parts []struct{ Text text }
	_ = json.Unmarshal(data, &parts) // any other shape holds no text
	for _, part := range parts {
		*t += part.Text
	}
	return nil
}

// content is text among whose parts there may be thinking, as from Mistral.
type content struct{ said, thought text }

func (c *content) UnmarshalJSON(data []byte) error {
	var parts []struct {
		Type           string
		Text, Thinking text
	}
	if json.Unmarshal(data, &parts) != nil {
		return c.said.UnmarshalJSON(data)
	}
	for _, part := range parts {
		if part.Type == "" || part.Type == "text" || part.Type == "output_text" {
			c.said += part.Text
		} else {
			c.thought += part.Text + part.Thinking
		}
	}
	return nil
}

// stream assembles one reply.
type stream struct {
	*wire.ReplyBuilder
	byIndex map[int]*wire.PartialCall
	byID    map[string]*wire.PartialCall

	thoughts   map[string][]byte
	inParts    []byte
	details    []object
	extra      any
	signatures map[*wire.PartialCall]any
}

func newReader(server *wire.Server, builder *wire.ReplyBuilder, _ wire.Body) wire.Reader {
	s := &stream{
		ReplyBuilder: builder, byIndex: map[int]*wire.PartialCall{}, byID: map[string]*wire.PartialCall{},
		thoughts: map[string][]byte{}, signatures: map[*wire.PartialCall]any{},
	}
	builder.Reasoning = func() (any, bool) {
		data, keepIDs := s.reasoning()
		// Kimi reads the tool's name from an id such as functions.NAME:0, and imitates the ids that it is shown.
		return data, keepIDs || len(s.Calls) > 0 && strings.Contains(s.Calls[0].ID, s.Calls[0].Name+":")
	}
	return func(ctx context.Context, data []byte) (last bool, err error) {
		if string(data) == "[DONE]" {
			return true, nil
		}
		var c chunk
		if err := json.Unmarshal(data, &c); err != nil {
			return false, server.ReadFault(ctx, err)
		}
		if c.Error != nil || c.Object == "error" {
			return false, server.StreamFault(data)
		}
		if len(c.Choices) > 0 && c.Choices[0].Error != nil {
			return false, server.StreamFault(plainjson.Of(c.Choices[0].Error))
		}
		s.take(c)
		return false, nil
	}
}

func (s *stream) take(c chunk) {
	if c.Usage != nil {
		s.InputTokens, s.OutputTokens = c.Usage.Input, c.Usage.Output
	}
	for _, choice := range c.Choices {
		if choice.Index != 0 {
			continue
		}
		s.End(choice.FinishReason)
		if wire.IsBadEnding(choice.NativeReason) {
			s.End(choice.NativeReason)
		}
		s.AddLogprobs(choice.Logprobs.Content)
		p := cmp.Or(choice.Delta, choice.Message, &piece{})
		s.Add(string(p.Content.said+p.Refusal), string(cmp.Or(p.ReasoningContent, p.Reasoning, p.Thinking, p.Content.thought)))
		s.keep(p)
		for _, f := range p.ToolCalls {
			s.Grew(len(f.Function.Arguments))
			call := s.callFor(f)
			extend(call, f)
			if f.ExtraContent != nil {
				s.signatures[call] = f.ExtraContent
			}
		}
	}
}

// callFor finds the call that a fragment belongs to: by its id, else by its index, else the latest.
func (s *stream) callFor(f fragment) *wire.PartialCall {
	var call *wire.PartialCall
	if f.Index != nil {
		call = s.byIndex[*f.Index]
	} else if len(s.Calls) > 0 {
		call = s.Calls[len(s.Calls)-1]
	}
	named := f.Function.Name != ""
	switch known := s.byID[f.ID]; {
	case known != nil && (f.Index == nil || !named && call == nil):
		call = known
	case f.ID != "" && call != nil && call.ID != f.ID && (named || known != nil || hasCompleteArgs(call)):
		call = known
	}
	// A name and new arguments after complete ones are another call, whatever the id and the index say.
	if call == nil || named && (len(f.arguments()) > 0 || f.Function.Name != call.Name) && hasCompleteArgs(call) {
		call = s.NewCall(f.ID, "")
	}
	if f.Index != nil {
		s.byIndex[*f.Index] = call
	}
	if f.ID != "" {
		s.byID[f.ID] = call
	}
	return call
}

func extend(call *wire.PartialCall, f fragment) {
	if f.Function.Name != call.Name { // some servers repeat the name in every fragment, and some split it
		call.Name += f.Function.Name
	}
	call.Args.WriteString(f.arguments())
}

func hasCompleteArgs(call *wire.PartialCall) bool {
	args := bytes.TrimSpace(call.Args.Bytes())
	return bytes.HasSuffix(args, []byte("}")) && json.Valid(args)
}

// arguments should be a string, but some servers send the object itself.
func (f fragment) arguments() string {
	var packed string
	if json.Unmarshal(f.Function.Arguments, &packed) != nil {
		return string(f.Function.Arguments)
	}
	return packed
}
