package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"spoor/internal/model/internal/wire"
)

type event struct {
	Type    string
	Index   int
	Error   json.RawMessage
	Message struct{ Usage usage }
	Usage   usage
	Block   block `json:"content_block"`
	Delta   struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	}
}

// block is one part of a reply.
type block struct {
	Type, ID, Name, Text, Thinking, Signature, Data string
	Input                                           json.RawMessage

	content strings.Builder
	// call's block opens with arguments that count only if no others are streamed.
	call     *wire.PartialCall
	streamed bool
}

// usage counts the cached parts of the prompt apart from the rest.
type usage struct {
	Input   int `json:"input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Output  int `json:"output_tokens"`
}

// stream assembles one reply.
type stream struct {
	*wire.ReplyBuilder
	blocks  []*block
	byIndex map[int]*block
	usage   usage
}

func newReader(server *wire.Server, builder *wire.ReplyBuilder, request wire.Body) wire.Reader {
	s := &stream{ReplyBuilder: builder, byIndex: map[int]*block{}}
	builder.Reasoning = func() (any, bool) { return s.reasoning(request) }
	return func(ctx context.Context, data []byte) (last bool, err error) {
		var e event
		if err := json.Unmarshal(data, &e); err != nil {
			return false, server.ReadFault(ctx, err)
		}
		if e.Type == "error" || e.Type == "" && e.Error != nil {
			return false, server.StreamFault(data)
		}
		s.take(&e)
		return e.Type == "message_stop", nil
	}
}

func (s *stream) take(e *event) {
	switch e.Type {
	case "message_start":
		s.count(e.Message.Usage)
	case "message_delta":
		s.count(e.Usage)
		s.End(e.Delta.StopReason)
	case "content_block_start":
		b := &e.Block
		s.blocks, s.byIndex[e.Index] = append(s.blocks, b), b
		s.Add(b.Text, b.Thinking)
		b.content.WriteString(b.Text + b.Thinking)
		if b.Type == "tool_use" {
			b.call = s.NewCall(b.ID, b.Name)
			b.call.Args.Write(b.Input)
		}
	case "content_block_delta":
		if e.Delta.Text+e.Delta.Thinking == "" {
			s.Grew(len(e.Delta.PartialJSON) + len(e.Delta.Signature))
		}
		s.Add(e.Delta.Text, e.Delta.Thinking)
		b := cmp.Or(s.byIndex[e.Index], &block{})
		b.content.WriteString(e.Delta.Text + e.Delta.Thinking)
		b.Signature += e.Delta.Signature
		if b.call != nil && e.Delta.PartialJSON != "" {
			if !b.streamed {
				b.call.Args.Reset()
			}
			b.streamed = true
			b.call.Args.WriteString(e.Delta.PartialJSON)
		}
	}
}

// count keeps the latest of each figure. They are totals, and an event may leave some out.
func (s *stream) count(u usage) {
	s.usage = usage{cmp.Or(u.Input, s.usage.Input), cmp.Or(u.Written, s.usage.Written), cmp.Or(u.Read, s.usage.Read), cmp.Or(u.Output, s.usage.Output)}
	s.InputTokens, s.OutputTokens = s.usage.Input+s.usage.Written+s.usage.Read, s.usage.Output
}
