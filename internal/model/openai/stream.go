package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"spoor/internal/model/internal/wire"
)

type chunk struct {
	Error   json.RawMessage
	Choices []struct {
		Index int
		// Message takes Delta's place when the server does not stream.
		Delta, Message *piece
		FinishReason   string `json:"finish_reason"`
		Logprobs       struct{ Content []wire.Logprob }
	}
	Usage *struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
	}
}

type piece struct {
	Content, Refusal, Reasoning, Thinking text
	ReasoningContent                      text       `json:"reasoning_content"`
	ToolCalls                             []fragment `json:"tool_calls"`
}

type fragment struct {
	Index    *int
	ID       string
	Function struct {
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

// stream assembles one reply.
type stream struct {
	*wire.ReplyBuilder
	byIndex map[int]*wire.PartialCall
	byID    map[string]*wire.PartialCall
}

func newReader(server *wire.Server, builder *wire.ReplyBuilder) wire.Reader {
	s := &stream{ReplyBuilder: builder, byIndex: map[int]*wire.PartialCall{}, byID: map[string]*wire.PartialCall{}}
	return func(ctx context.Context, data []byte) (last bool, err error) {
		if string(data) == "[DONE]" {
			return true, nil
		}
		var c chunk
		if err := json.Unmarshal(data, &c); err != nil {
			return false, server.ReadFault(ctx, err)
		}
		if c.Error != nil && string(c.Error) != "null" {
			return false, server.StreamFault(cmp.Or(wire.ErrorText(c.Error), string(c.Error)))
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
		s.Reason = cmp.Or(choice.FinishReason, s.Reason)
		s.AddLogprobs(choice.Logprobs.Content)
		p := cmp.Or(choice.Delta, choice.Message, &piece{})
		s.Add(string(p.Content+p.Refusal), string(cmp.Or(p.ReasoningContent, p.Reasoning, p.Thinking)))
		for _, f := range p.ToolCalls {
			s.Alive()
			extend(s.callFor(f), f)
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
