package claudecli

import (
	"slices"
	"strings"
	"time"

	"spoor/internal/lib/clip"
	"spoor/internal/model"
	"spoor/internal/record/event"
)

// maxNameBytes bounds the name of a tool that a model made up.
const maxNameBytes = 200

// draft is the model's reply so far. It ends with calls or with the CLI's result,
// so it spans several messages when the CLI asks the model to go on after a cut.
type draft struct {
	text, thinking string
	uses           []*use
	usage          event.Usage
	started        time.Time
	// message is the id of the newest message, and counted its share of usage.
	message string
	counted event.Usage
	// streaming is set while that message is arriving, and streamed if it came in pieces.
	streaming, streamed bool
	// steps is how many replies this process has had recorded.
	steps int
}

// begin notes which message a line belongs to, and what it has used so far.
func (d *draft) begin(m message) {
	if m.ID != d.message {
		d.message, d.counted, d.streaming, d.streamed = m.ID, event.Usage{}, false, false
		d.usage.Requests++
	}
	d.count(m.Usage)
}

// count takes a message's running total.
func (d *draft) count(total usage) {
	more := event.Usage{
		InputTokens:  max(total.Input+total.CacheRead+total.CacheWrite-d.counted.InputTokens, 0),
		OutputTokens: max(total.Output-d.counted.OutputTokens, 0),
	}
	d.counted.Add(more)
	d.usage.Add(more)
}

// notePiece follows the stream for progress and usage alone. Its text is provisional.
func (x *exchange) notePiece(l line) {
	switch piece := l.Event; piece.Type {
	case "message_start":
		x.draft.message = "\x00" // a server may give every message the same id
		x.draft.begin(piece.Message)
		x.draft.streaming, x.draft.streamed = true, true
	case "content_block_delta":
		if piece.Delta.Text != "" || piece.Delta.Thinking != "" {
			x.turn.Delta(model.Delta{Text: piece.Delta.Text, Thinking: piece.Delta.Thinking})
		}
	case "message_delta":
		x.draft.count(piece.Usage)
	case "message_stop":
		x.draft.streaming = false
	}
}

func (x *exchange) noteBlocks(m message) (err error) {
	x.draft.begin(m)
	for _, b := range m.Content {
		x.draft.text, x.draft.thinking = x.draft.text+b.Text, x.draft.thinking+b.Thinking
		if b.Type != "tool_use" {
			continue
		}
		name, bridged := strings.CutPrefix(b.Name, bridgePrefix)
		u := &use{
			cliID: b.ID, prefixed: bridged, native: slices.Contains(x.native, b.Name), bridged: bridged && slices.Contains(x.bridged, name),
			Call: model.Call{Name: clip.Bytes(name, maxNameBytes), Args: b.Input},
		}
		if x.uses[b.ID] != nil { // one of the two results would count as evidence without having been shown
			err = refusef("gave two calls one id. Ask again, or check the server behind ANTHROPIC_BASE_URL")
		}
		x.uses[b.ID], x.draft.uses = u, append(x.draft.uses, u)
	}
	return err
}

// replyIsWhole reports whether the draft has all its calls. A message that was not streamed shows no end,
// but the CLI has written all of it before it starts on a call.
func (x *exchange) replyIsWhole() bool {
	d := &x.draft
	return len(d.uses) > 0 && !d.streaming && (d.streamed || d.uses[0].outcome != nil || x.isDue(d.uses[0]) && len(x.cli.lines()) == 0)
}

// recordReply stages the draft and queues its calls. Those of a faulty reply are dropped.
func (x *exchange) recordReply(fault model.FaultKind) {
	d := &x.draft
	reply := &event.Reply{
		Text: strings.TrimSpace(d.text), Thinking: d.thinking, Fault: fault,
		Closing: x.closing, Usage: d.usage, Millis: time.Since(d.started).Milliseconds(),
	}
	for _, u := range d.uses {
		reply.Calls = append(reply.Calls, u.Call)
	}
	step := x.turn.BeginStep(x.Info, reply)
	for i, call := range step.Reply.Calls {
		u := d.uses[i]
		u.Call, u.step, u.position = call, step, i
		x.queue = append(x.queue, u)
	}
	d.text, d.thinking, d.uses, d.usage, d.started, d.steps = "", "", nil, event.Usage{}, time.Now(), d.steps+1
}

// abandon records what was under way when the CLI stopped. A native call may have run, so it is never dropped.
func (x *exchange) abandon(fault model.FaultKind) {
	switch {
	case slices.ContainsFunc(x.draft.uses, func(u *use) bool { return u.native || u.ranOutside() }):
		x.recordReply("")
	case x.draft.usage.Requests > 0:
		x.recordReply(fault)
	}
	for _, u := range x.queue {
		x.recordOutside(u)
	}
}
