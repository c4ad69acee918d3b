package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"spoor/internal/model"
)

// ReplyBuilder assembles a reply from streamed pieces.
type ReplyBuilder struct {
	// Alive tells the watchdog that the model has produced something, and Stop ends the request.
	Alive, Stop               func()
	Calls                     []*PartialCall
	InputTokens, OutputTokens int
	// Reason is why the reply ended, as any of the protocols spells it.
	Reason    string
	likeliest []model.Likely

	delta          func(model.Delta)
	text, thinking strings.Builder
	// shown is how much of the text was passed on. While inThought, it goes as thinking.
	shown     int
	inThought bool
}

// PartialCall is a call whose arguments may still grow.
type PartialCall struct {
	ID, Name string
	Args     bytes.Buffer
}

// Begin starts the watchdog for one request. Call Stop at the end.
func (s *Server) Begin(ctx context.Context, delta func(model.Delta)) (context.Context, *ReplyBuilder) {
	b := &ReplyBuilder{delta: delta}
	ctx, b.Alive, b.Stop = s.timeouts.Watch(ctx)
	return ctx, b
}

// Add takes a piece of the reply and passes it on.
func (b *ReplyBuilder) Add(text, thinking string) {
	if text == "" && thinking == "" {
		return // servers send empty pieces long before the first token
	}
	b.Alive()
	b.text.WriteString(text)
	b.thinking.WriteString(thinking)
	piece := b.nextDelta()
	piece.Thinking = thinking + piece.Thinking
	if piece != (model.Delta{}) {
		b.delta(piece)
	}
}

// nextDelta turns new text into a Delta. A thought that opens the text goes as thinking, without its tags.
func (b *ReplyBuilder) nextDelta() (piece model.Delta) {
	text := b.text.String()
	if b.shown == 0 {
		start := strings.TrimLeftFunc(text, unicode.IsSpace)
		if rest, opens := strings.CutPrefix(start, model.ThinkOpen); opens {
			b.shown, b.inThought = len(text)-len(rest), true
		} else if isStartOf(start, model.ThinkOpen) {
			return piece
		}
	}
	unshown := text[b.shown:]
	b.shown = len(text)
	if !b.inThought {
		return model.Delta{Text: unshown}
	}
	var closed bool
	piece.Thinking, piece.Text, closed = strings.Cut(unshown, model.ThinkClose)
	b.inThought = !closed
	if at := strings.LastIndexByte(unshown, '<'); !closed && at >= 0 && isStartOf(unshown[at:], model.ThinkClose) {
		piece.Thinking, b.shown = unshown[:at], len(text)-len(unshown[at:])
	}
	return piece
}

func isStartOf(text, tag string) bool { return strings.HasPrefix(tag, text) }

// TopLogprobs is how many candidates for a token are asked for.
const TopLogprobs = 12

// Logprob is one token's candidates, as both Ollama and chat completions give them.
type Logprob struct {
	Top []model.Likely `json:"top_logprobs"`
}

// AddLogprobs keeps the candidates for the reply's first token.
func (b *ReplyBuilder) AddLogprobs(tokens []Logprob) {
	if b.likeliest == nil && len(tokens) > 0 {
		b.likeliest = tokens[0].Top
	}
}

// NewCall starts a call.
func (b *ReplyBuilder) NewCall(id, name string) *PartialCall {
	b.Calls = append(b.Calls, &PartialCall{ID: id, Name: name})
	return b.Calls[len(b.Calls)-1]
}

// Failed returns what was received, without any call, and the error.
func (b *ReplyBuilder) Failed(err error) (model.Reply, error) {
	return model.SplitThinking(model.Reply{
		Text: b.text.String(), Thinking: b.thinking.String(), InputTokens: b.InputTokens, OutputTokens: b.OutputTokens,
		Likeliest: b.likeliest,
	}), err
}

// Finish returns the reply. If the reply or one of its calls is incomplete, no call is returned.
func (b *ReplyBuilder) Finish(maxReply int) (model.Reply, error) {
	switch b.Reason {
	case "length", "max_tokens", "model_context_window_exceeded":
		return b.Failed(model.Faultf(model.CutOff, "the model's reply reached the output limit of %d tokens. Raise the model's maxTokens or contextTokens", maxReply))
	case "content_filter", "refusal":
		return b.Failed(model.Faultf(model.Refused, "the model's provider stopped the reply (%s). Reword the question, or use another model", b.Reason))
	case "error":
		return b.Failed(model.Faultf(model.Transient, "the model's provider ended the reply with an error"))
	}
	reply, _ := b.Failed(nil)
	taken := map[string]bool{"": true} // a missing or repeated id is replaced
	for i, call := range b.Calls {
		args := json.RawMessage(cmp.Or(strings.TrimSpace(call.Args.String()), "{}"))
		if call.Name == "" || !json.Valid(args) {
			return b.Failed(model.Faultf(model.Malformed, "the model's call to %.80q has no name, or arguments that are not valid JSON", call.Name))
		}
		if taken[call.ID] {
			call.ID = fmt.Sprint("spoor_", i+1)
		}
		taken[call.ID] = true
		reply.Calls = append(reply.Calls, model.Call{ID: call.ID, Name: call.Name, Args: args})
	}
	return reply, nil
}
