package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"spoor/internal/lib/clip"
	"spoor/internal/model"
)

// ReplyBuilder assembles a reply from streamed pieces.
type ReplyBuilder struct {
	// Stop ends the request.
	Stop                      func()
	Calls                     []*PartialCall
	InputTokens, OutputTokens int
	// Reasoning returns what the protocol wants back with the finished reply, or nil, and whether the calls' ids are part of it.
	Reasoning func() (data any, keepIDs bool)
	// reason is why the reply ended, as its server spells it.
	reason    string
	likeliest []model.Likely

	alive func()
	// The reply is given up when it has used either of these.
	piecesLeft, bytesLeft int

	author         Author
	delta          func(model.Delta)
	text, thinking strings.Builder
	thoughts       model.ThoughtStream
}

// PartialCall is a call whose arguments may still grow.
type PartialCall struct {
	ID, Name string
	Args     bytes.Buffer
}

// A server that ignores the output limit is hung up on past this many pieces or bytes for each token of it.
// A small limit counts as leastLimit.
const (
	piecesPerToken = 8
	bytesPerToken  = 256
	leastLimit     = 8192
	// keptOfEndless is how much of such a reply is kept, in bytes.
	keptOfEndless = 16 << 10
)

// Begin starts the watchdog for one request. Call Stop at the end.
func (s *Server) Begin(ctx context.Context, author Author, maxReply int, delta func(model.Delta)) (context.Context, *ReplyBuilder) {
	limit := max(maxReply, leastLimit)
	b := &ReplyBuilder{author: author, delta: delta, piecesLeft: piecesPerToken * limit, bytesLeft: bytesPerToken * limit}
	ctx, b.alive, b.Stop = s.timeouts.Watch(ctx)
	return ctx, b
}

// Grew notes that the model has produced a piece of so many bytes.
func (b *ReplyBuilder) Grew(bytes int) {
	b.alive()
	b.piecesLeft, b.bytesLeft = b.piecesLeft-1, b.bytesLeft-bytes
}

// Endless returns a fault once the reply is far past its limit.
func (b *ReplyBuilder) Endless() error {
	if b.piecesLeft >= 0 && b.bytesLeft >= 0 {
		return nil
	}
	return model.Faultf(model.Refused, "the model's reply ran far past its output limit, which its server ignores, so Spoor hung up. Ask again, or use another model")
}

// Add takes a piece of the reply and passes it on.
func (b *ReplyBuilder) Add(text, thinking string) {
	if text == "" && thinking == "" {
		return // servers send empty pieces long before the first token
	}
	b.Grew(len(text) + len(thinking))
	b.text.WriteString(text)
	b.thinking.WriteString(thinking)
	piece := b.thoughts.Add(text)
	piece.Thinking = thinking + piece.Thinking
	b.show(piece)
}

func (b *ReplyBuilder) show(piece model.Delta) {
	if piece != (model.Delta{}) {
		b.delta(piece)
	}
}

// Thinking returns the thinking that the server has sent apart from the text.
func (b *ReplyBuilder) Thinking() string { return b.thinking.String() }

// SetText replaces the text that has come so far.
func (b *ReplyBuilder) SetText(text string) {
	b.text.Reset()
	b.text.WriteString(text)
}

// LeadingThought returns the <think> block that the text opens with, or "". MiniMax wants it back in its place.
func (b *ReplyBuilder) LeadingThought() string {
	text := strings.TrimSpace(b.text.String())
	if thought, _, closed := strings.Cut(text, "</think>"); closed && strings.HasPrefix(text, "<think>") {
		return thought + "</think>"
	}
	return ""
}

// End notes why the reply ended. A later piece cannot mend a bad ending.
func (b *ReplyBuilder) End(reason string) {
	if reason != "" && endingFault(b.reason, 0) == nil {
		b.reason = reason
	}
}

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
	text, thinking := b.text.String(), b.thinking.String()
	if b.Endless() != nil {
		text, thinking = clip.Bytes(text, keptOfEndless), clip.Bytes(thinking, keptOfEndless)
	}
	return model.SplitThinking(model.Reply{
		Text: text, Thinking: thinking, InputTokens: b.InputTokens, OutputTokens: b.OutputTokens,
		Likeliest: b.likeliest,
	}), err
}

// Finish returns the reply. If the reply or one of its calls is incomplete, no call is returned.
func (b *ReplyBuilder) Finish(maxReply int) (model.Reply, error) {
	b.show(b.thoughts.Rest())
	if err := cmp.Or(b.Endless(), endingFault(b.reason, maxReply)); err != nil {
		return b.Failed(err)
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
		// Servers of gpt-oss leave the next mark on a name, as in read<|channel|>commentary.
		name, _, _ := strings.Cut(call.Name, "<|")
		reply.Calls = append(reply.Calls, model.Call{ID: call.ID, Name: cmp.Or(strings.TrimSpace(name), call.Name), Args: args})
	}
	data, keepIDs := b.Reasoning()
	reply.Reasoning = b.author.seal(data, keepIDs, reply.Calls)
	return reply, nil
}
