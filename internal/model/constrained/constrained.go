// Package constrained gives tools to a model that cannot call them natively: they are described in the prompt,
// and each reply is held to a JSON schema. The schema fixes shape only. It never holds a path, a line or a quote.
package constrained

import (
	"context"

	"spoor/internal/model"
	"spoor/internal/model/textcall"
)

// Wrap returns a model that takes and gives calls as usual.
func Wrap(inner model.Model) model.Model { return wrapper{inner} }

type wrapper struct{ inner model.Model }

func (w wrapper) Complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	plain := model.Prompt{System: p.System + "\n\n" + describe(p.Tools), Messages: flatten(append(examples(p.Tools), p.Messages...)), Format: format(callable(p), p.Expect)}
	reply, err := w.inner.Complete(ctx, plain, func(piece model.Delta) {
		piece.Text = "" // half a JSON object is no answer to show
		delta(piece)
	})
	if err != nil || len(reply.Calls) > 0 {
		return reply, err
	}
	reply.Raw = reply.Text
	switch step, isStep := readStep(reply.Text); {
	case isStep && step.Tool != "":
		reply.Text, reply.Calls = "", []model.Call{{Name: step.Tool, Args: step.Arguments}}
	case isStep:
		reply.Text = step.text()
	default: // not every server enforces the schema
		reply.Text, reply.Calls, err = textcall.Read(reply.Text, p.Tools)
	}
	if err == nil && len(reply.Calls) == 0 {
		delta(model.Delta{Text: reply.Text})
	}
	return reply, err
}
