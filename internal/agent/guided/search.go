package guided

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"spoor/internal/lib/words"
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
					s.reply.Calls = append(s.reply.Calls, searchFor(tool, query))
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
	switch text := unfenced(reply.Text); {
	case json.Unmarshal([]byte(text), &names) == nil && len(names) > 0:
		return g.Question + " " + strings.Join(names, " "), err
	case !g.restates():
		return "", err
	case json.Unmarshal([]byte(text), &restated) != nil: // not every server enforces the schema
		restated.English, _, _ = strings.Cut(text, "\n")
	}
	if english := strings.TrimSpace(restated.English); g.isKeptBy(english) {
		return english, err
	}
	return "", err
}

// isKeptBy reports whether a rewrite has at least half of the question's own English words.
// A small model may hand back the question before.
func (g Guide) isKeptBy(rewrite string) bool {
	own := slices.DeleteFunc(words.Split(g.Question), func(word string) bool { return words.IsStopWord(word) || word[0] > unicode.MaxASCII })
	lost := slices.DeleteFunc(slices.Clone(own), func(word string) bool { return slices.Contains(words.Terms(rewrite), words.Stem(word)) })
	return 2*len(lost) <= len(own)
}

// NamesAFile reports whether a question has a word such as config.py, which the model may want to read and not to search for.
func NamesAFile(question string) bool {
	return regexp.MustCompile(`\w\w\.[a-z]{1,4}([^\w(/.]|\.?$|\. )`).MatchString(question)
}
