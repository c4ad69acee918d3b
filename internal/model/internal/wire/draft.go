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

// Draft is a reply on its way.
type Draft struct {
	// Alive tells the watchdog that the model has produced something, and Stop ends the request.
	Alive, Stop               func()
	Calls                     []*PartialCall
	InputTokens, OutputTokens int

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
func (s *Server) Begin(ctx context.Context, delta func(model.Delta)) (context.Context, *Draft) {
	d := &Draft{delta: delta}
	ctx, d.Alive, d.Stop = s.timeouts.Watch(ctx)
	return ctx, d
}

// Add takes a piece of the reply and passes it on.
func (d *Draft) Add(text, thinking string) {
	if text == "" && thinking == "" {
		return // servers send empty pieces long before the first token
	}
	d.Alive()
	d.text.WriteString(text)
	d.thinking.WriteString(thinking)
	piece := d.sortText()
	if piece.Thinking = thinking + piece.Thinking; piece != (model.Delta{}) {
		d.delta(piece)
	}
}

// sortText turns new text into a Delta. A thought that opens the text goes as thinking, without its tags.
func (d *Draft) sortText() (piece model.Delta) {
	text := d.text.String()
	if d.shown == 0 {
		start := strings.TrimLeftFunc(text, unicode.IsSpace)
		if rest, opens := strings.CutPrefix(start, model.ThinkOpen); opens {
			d.shown, d.inThought = len(text)-len(rest), true
		} else if mayGrowInto(start, model.ThinkOpen) {
			return piece
		}
	}
	unshown := text[d.shown:]
	d.shown = len(text)
	if !d.inThought {
		return model.Delta{Text: unshown}
	}
	var closed bool
	piece.Thinking, piece.Text, closed = strings.Cut(unshown, model.ThinkClose)
	d.inThought = !closed
	if at := strings.LastIndexByte(unshown, '<'); !closed && at >= 0 && mayGrowInto(unshown[at:], model.ThinkClose) {
		piece.Thinking, d.shown = unshown[:at], len(text)-len(unshown[at:])
	}
	return piece
}

func mayGrowInto(text, tag string) bool { return strings.HasPrefix(tag, text) }

// NewCall starts a call.
func (d *Draft) NewCall(id, name string) *PartialCall {
	d.Calls = append(d.Calls, &PartialCall{ID: id, Name: name})
	return d.Calls[len(d.Calls)-1]
}

// Failed returns what was received, without any call, and the error.
func (d *Draft) Failed(err error) (model.Reply, error) {
	return model.SplitThinking(model.Reply{
		Text: d.text.String(), Thinking: d.thinking.String(), InputTokens: d.InputTokens, OutputTokens: d.OutputTokens,
	}), err
}

// Finish returns the reply. The reason for its end is in the words of any protocol.
// If the reply or one of its calls is incomplete, no call is returned.
func (d *Draft) Finish(reason string, maxReply int) (model.Reply, error) {
	switch reason {
	case "length", "max_tokens", "model_context_window_exceeded":
		return d.Failed(model.Faultf(model.CutOff, "the model's reply reached the output limit of %d tokens. Raise the model's maxTokens or contextTokens", maxReply))
	case "content_filter", "refusal":
		return d.Failed(model.Faultf(model.Refused, "the model's provider stopped the reply (%s). Reword the question, or use another model", reason))
	case "error":
		return d.Failed(model.Faultf(model.Passing, "the model's provider ended the reply with an error"))
	}
	reply, _ := d.Failed(nil)
	taken := map[string]bool{"": true} // a missing or repeated id is replaced
	for i, call := range d.Calls {
		args := json.RawMessage(cmp.Or(strings.TrimSpace(call.Args.String()), "{}"))
		if call.Name == "" || !json.Valid(args) {
			return d.Failed(model.Faultf(model.Malformed, "the model's call to %.80q has no name, or arguments that are not valid JSON", call.Name))
		}
		if taken[call.ID] {
			call.ID = fmt.Sprint("spoor_", i+1)
		}
		taken[call.ID] = true
		reply.Calls = append(reply.Calls, model.Call{ID: call.ID, Name: call.Name, Args: args})
	}
	return reply, nil
}
