package textcall

import (
	"context"
	"strings"

	"spoor/internal/model"
)

// maxUndecided bounds how much text waits on the chance that it starts a call.
const maxUndecided = 256

var thoughtMarks = model.ThoughtMarks()

// Recover reads calls out of replies that have no native call, and keeps their markup out of the stream.
// A prompt with a Format passes through, since its reply is data.
func Recover(inner model.Model) model.Model { return recovering{inner} }

type recovering struct{ inner model.Model }

func (r recovering) Complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	if p.Format != nil {
		return r.inner.Complete(ctx, p, delta)
	}
	held := &holdback{toolSet: p.Tools}
	reply, err := r.inner.Complete(ctx, p, func(d model.Delta) {
		if d.Retry != "" {
			held = &holdback{toolSet: p.Tools}
		}
		d.Text = held.add(d.Text)
		if d != (model.Delta{}) {
			delta(d)
		}
	})
	reply = model.SplitThinking(reply)
	rest, calls, broken := Read(reply.Text, p.Tools)
	if calls != nil || broken != nil {
		reply.Raw, reply.Text = reply.Text, rest
	}
	if err == nil && len(reply.Calls) == 0 {
		reply.Calls, err = calls, broken
	}
	if unsent := held.unsent(reply.Text); unsent != "" && err == nil {
		delta(model.Delta{Text: unsent})
	}
	return reply, err
}

// holdback passes text on up to the first place where a call may start.
type holdback struct {
	toolSet
	text    strings.Builder
	sent    int
	holding bool
}

// add takes a piece of the reply, and returns the text that can now be shown.
func (h *holdback) add(piece string) string {
	h.text.WriteString(piece)
	text, from := h.text.String(), h.sent
	for !h.holding && h.sent < len(text) {
		next := h.startAt(text, h.sent)
		h.holding = next == opens
		if h.holding || next == undecided && len(text)-h.sent < maxUndecided {
			break
		}
		h.sent++
	}
	return text[from:h.sent]
}

func (h *holdback) startAt(text string, at int) callStart {
	if text[at] != '`' {
		return max(h.opening(text, at), startsWith(text[at:], thoughtMarks...))
	}
	body := strings.TrimLeft(text[at:min(len(text), at+maxUndecided)], "`")
	if strings.HasPrefix(text[at:], "```") {
		var marked bool
		body, marked = skipLanguage(body)
		if marked {
			return opens
		}
	}
	body = strings.TrimLeft(body, " \t\r\n")
	if body == "" {
		return undecided
	}
	return h.opening(body, 0)
}

// unsent returns what the final text has beyond the part that was shown.
func (h *holdback) unsent(final string) string {
	sent := strings.TrimLeft(h.text.String()[:h.sent], " \t\r\n")
	if rest, found := strings.CutPrefix(final, sent); found {
		return rest
	}
	if strings.HasPrefix(sent, final) {
		return ""
	}
	// What was shown turned out to be thinking, so the end of the answer has yet to be sent.
	if held := strings.TrimSpace(h.text.String()[h.sent:]); strings.HasSuffix(final, held) {
		return held
	}
	return final
}
