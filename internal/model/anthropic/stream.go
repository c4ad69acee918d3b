package anthropic

import (
	"cmp"
	"context"
	"encoding/json"

	"spoor/internal/model/internal/wire"
)

type event struct {
	Type    string
	Index   int
	Error   json.RawMessage
	Message struct{ Usage usage }
	Usage   usage
	Block   struct {
		Type, ID, Name, Text, Thinking string
		Input                          json.RawMessage
	} `json:"content_block"`
	Delta struct {
		Text, Thinking string
		PartialJSON    string `json:"partial_json"`
		StopReason     string `json:"stop_reason"`
	}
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
	calls map[int]*toolUse
	usage usage
}

// toolUse is a call. Its block opens with arguments that count only if no others are streamed.
type toolUse struct {
	*wire.PartialCall
	streamed bool
}

func newReader(server *wire.Server, builder *wire.ReplyBuilder) wire.Reader {
	s := &stream{ReplyBuilder: builder, calls: map[int]*toolUse{}}
	return func(ctx context.Context, data []byte) (last bool, err error) {
		var e event
		if err := json.Unmarshal(data, &e); err != nil {
			return false, server.ReadFault(ctx, err)
		}
		if e.Type == "error" || e.Type == "" && e.Error != nil {
			return false, server.StreamFault(cmp.Or(wire.ErrorText(data), string(data)))
		}
		s.take(e)
		return e.Type == "message_stop", nil
	}
}

func (s *stream) take(e event) {
	switch e.Type {
	case "message_start":
		s.count(e.Message.Usage)
	case "message_delta":
		s.count(e.Usage)
		s.Reason = cmp.Or(e.Delta.StopReason, s.Reason)
	case "content_block_start":
		s.Add(e.Block.Text, e.Block.Thinking)
		if e.Block.Type == "tool_use" {
			s.calls[e.Index] = &toolUse{PartialCall: s.NewCall(e.Block.ID, e.Block.Name)}
			s.calls[e.Index].Args.Write(e.Block.Input)
		}
	case "content_block_delta":
		s.Alive()
		s.Add(e.Delta.Text, e.Delta.Thinking)
		if call := s.calls[e.Index]; call != nil && e.Delta.PartialJSON != "" {
			if !call.streamed {
				call.Args.Reset()
			}
			call.streamed = true
			call.Args.WriteString(e.Delta.PartialJSON)
		}
	}
}

// count keeps the latest of each figure. They are totals, and an event may leave some out.
func (s *stream) count(u usage) {
	s.usage = usage{cmp.Or(u.Input, s.usage.Input), cmp.Or(u.Written, s.usage.Written), cmp.Or(u.Read, s.usage.Read), cmp.Or(u.Output, s.usage.Output)}
	s.InputTokens, s.OutputTokens = s.usage.Input+s.usage.Written+s.usage.Read, s.usage.Output
}
