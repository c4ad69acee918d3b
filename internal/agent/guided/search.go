package guided

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
)

const (
	// maxQuestionBytes is how much of a question is searched for and put before the model with each passage.
	maxQuestionBytes = 1000
	queryTokens      = 60

	englishShape = `{"type":"object","properties":{"english":{"type":"string","pattern":"^[ !#-\\[\\]-~]{8,160}$"}},"required":["english"]}`
	namesShape   = `{"type":"array","items":{"type":"string","pattern":"^[A-Za-z_]{3,30}$"},"minItems":3,"maxItems":3}`
)

// Fits reports whether a question is short enough to be guided. A longer one brings material of its own.
func Fits(question string) bool { return len(question) <= maxQuestionBytes }

// Search returns the step that calls each search tool twice: with the question, and with the model's words for it.
// If chooser is not nil it is asked first, and its reply stands unless that is a search.
func (g Guide) Search(tools []string, chooser model.Model, prompt model.Prompt) model.Model {
	return stepFunc(func(ctx context.Context, delta func(model.Delta)) (model.Reply, error) {
		s := &step{model: g.Model}
		if chooser != nil {
			reply, err := chooser.Complete(ctx, prompt, delta)
			if err != nil || len(reply.Calls) != 1 || !slices.Contains(tools, reply.Calls[0].Name) {
				return reply, err
			}
			s.count(reply)
		}
		reworded, err := g.reword(ctx, s)
		for _, query := range slices.Compact([]string{g.Question, reworded}) {
			for _, tool := range tools {
				if query != "" {
					s.reply.Calls = append(s.reply.Calls, model.Call{Name: tool, Args: plainjson.Of(map[string]string{"query": query})})
				}
			}
		}
		s.reply.Guided = true
		return s.reply, err
	})
}

// restates reports whether the second query is a whole question, which then stands for the first.
func (g Guide) restates() bool {
	return g.Earlier != "" || strings.ContainsFunc(g.Question, func(r rune) bool { return unicode.IsLetter(r) && r > unicode.MaxASCII })
}

// reword returns "" if the model's reply is of no use.
func (g Guide) reword(ctx context.Context, s *step) (string, error) {
	request, shape := "Guess three different names that the code might have for this (variables, settings or functions).", namesShape
	switch {
	case g.Earlier != "":
		request, shape = g.Earlier+"\n\nRewrite the next question in English, so that it can be understood by itself.", englishShape
	case g.restates():
		request, shape = "Translate this question into English.", englishShape
	}
	reply, err := s.ask(ctx, model.Prompt{Format: json.RawMessage(shape), Brief: queryTokens}, request+"\n\n"+g.Question)
	s.note("%s", reply.Text)
	var restated struct{ English string }
	var names []string
	if json.Unmarshal([]byte(reply.Text), &names) == nil && len(names) > 0 {
		return g.Question + " " + strings.Join(names, " "), err
	}
	_ = json.Unmarshal([]byte(reply.Text), &restated) // the question alone is still searched for
	return strings.TrimSpace(restated.English), err
}
