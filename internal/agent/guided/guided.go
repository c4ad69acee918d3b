// Package guided leads a small model to an answer in steps that it can take, each a short request of its own.
//
//	Guide.Search  the model puts the question into English or into names, and both are searched for
//	Guide.Read    it judges the passages one by one, answers from the best, and chooses the line that shows it
//
// If that line only names a constant, Read searches for the name, and runs once more on its declaration.
//
// Both are a model.Model for one step of a turn, so their calls go through the door and their replies into the record.
// No prompt has an example, because a small model copies from one.
package guided

import (
	"context"
	"fmt"
	"strings"

	"spoor/internal/model"
)

const system = "You help a programmer to find things in the source code of a project."

// Guide has what both steps work with.
type Guide struct {
	Model    model.Model
	Question string
	// Earlier is the question before this one and its answer, if the session has them.
	Earlier string
}

// step makes the requests of one reply. The reply's Raw gets a line for each.
type step struct {
	model model.Model
	reply model.Reply
}

// stepFunc is a model.Model that needs no prompt.
type stepFunc func(context.Context, func(model.Delta)) (model.Reply, error)

func (f stepFunc) Complete(ctx context.Context, _ model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	return f(ctx, delta)
}

// ask takes the user's and the model's turns, alternately. A reply that was cut off counts as far as it goes.
func (s *step) ask(ctx context.Context, p model.Prompt, turns ...string) (model.Reply, error) {
	p.System = system
	for i, text := range turns {
		p.Messages = append(p.Messages, model.Message{Role: []model.Role{model.User, model.Assistant}[i%2], Text: text})
	}
	reply, err := s.model.Complete(ctx, p, func(model.Delta) {})
	s.count(reply)
	if reply.Text = strings.TrimSpace(reply.Text); model.KindOf(err) == model.CutOff {
		err = nil
	}
	return reply, err
}

func (s *step) count(reply model.Reply) {
	s.reply.Requests += max(reply.Requests, 1) + reply.Retries
	s.reply.InputTokens += reply.InputTokens
	s.reply.OutputTokens += reply.OutputTokens
}

func (s *step) note(format string, args ...any) { s.reply.Raw += fmt.Sprintf(format+"\n", args...) }

// unfenced takes text out of backticks, or out of a fence and its language.
func unfenced(text string) string {
	if first, rest, found := strings.Cut(text, "\n"); found && strings.HasPrefix(first, "```") {
		text = rest
	}
	return strings.Trim(text, "` \n")
}
