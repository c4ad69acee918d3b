package guided

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/plainjson"
	"spoor/internal/lib/words"
	"spoor/internal/model"
)

const (
	answerRequest    = "Answer in one short sentence, with the exact name or value from the code."
	usesRequest      = "Answer in one short sentence that names each of these functions."
	lineRequest      = "Copy the one line of the code that shows this."
	firstLineRequest = "Copy the one line of the code that answers the question."
	namingRequest    = "Now answer the question in one short sentence. Put names from the code in backticks."

	sentenceTokens = 80
	lineTokens     = 120
)

// answer returns the model's sentence and the line that it chose, or "" if it gave none that the line bears out.
// If that line only names where the value is, it returns the name to follow instead.
func (s *step) answer(ctx context.Context, p passage, question string, r Reading) (answer, follow string, err error) {
	tries := []func(context.Context, passage, string) (string, *row, error){s.sentenceFirst, s.lineFirst}
	switch {
	case p.found == excerpt.FoundMessage: // the line is what was asked for
		slices.Reverse(tries)
	case p.score < clearScore:
		tries = tries[:1]
	}
	for _, try := range tries {
		sentence, chosen, err := try(ctx, p, question)
		if err != nil {
			return "", "", err
		} else if chosen == nil {
			continue
		}
		if name := referredTo(chosen.text, question, sentence); name != "" && r.MayCall && r.Followed == nil && p.found == "" {
			return "", name, nil
		}
		if answer := sentence + "\n" + chosen.citation(); givesAmount(question, sentence) && r.Holds(answer) {
			return answer, "", nil
		}
	}
	return "", "", nil
}

// givesAmount is false when a question asks how much, and the sentence has only the name of a setting.
func givesAmount(question, sentence string) bool {
	withoutPlaces := regexp.MustCompile(`(?i)\blines? \d+|\.\w+:\d+`).ReplaceAllString(sentence, "")
	return !words.AsksAmount(question) ||
		regexp.MustCompile(`(?i)\d|\b(no|none|zero|one|once|two|twice|three|four|five|six|seven|eight|nine|ten)\b`).MatchString(withoutPlaces)
}

func (s *step) sentenceFirst(ctx context.Context, p passage, question string) (sentence string, chosen *row, err error) {
	request := p.before(question) + answerRequest
	if p.found == excerpt.FoundUses {
		request = p.before(question) + usesRequest
	}
	if sentence, err = s.sentence(ctx, request); err == nil {
		chosen, _, err = s.choose(ctx, p, request, sentence, lineRequest)
	}
	return sentence, chosen, err
}

func (s *step) lineFirst(ctx context.Context, p passage, question string) (sentence string, chosen *row, err error) {
	request := p.before(question) + firstLineRequest
	chosen, label, err := s.choose(ctx, p, request)
	if chosen == nil || err != nil {
		return "", nil, err
	}
	next := namingRequest
	if p.found != excerpt.FoundMessage { // this is the second try, and the first may have failed on a line number that it made up
		next = fmt.Sprintf("That is line %d of %s. %s", chosen.number, chosen.path, next)
	}
	sentence, err = s.sentence(ctx, request, label, next)
	return sentence, chosen, err
}

func (s *step) sentence(ctx context.Context, turns ...string) (string, error) {
	reply, err := s.ask(ctx, model.Prompt{Brief: sentenceTokens}, turns...)
	s.note("%s", reply.Text)
	line, _, _ := strings.Cut(reply.Text, "\n")
	return strings.TrimSpace(line), err
}

// choose has the model pick a row by its label. The row is nil if it picked none.
func (s *step) choose(ctx context.Context, p passage, turns ...string) (chosen *row, label string, err error) {
	labels := p.labels()
	reply, err := s.ask(ctx, model.Prompt{Format: plainjson.Of(map[string]any{"enum": labels}), Brief: lineTokens}, turns...)
	s.note("%s", reply.Text)
	if at := slices.Index(labels, unquoted(reply.Text)); at >= 0 {
		return &p.rows[at], labels[at], err
	}
	return nil, "", err
}

// unquoted returns the content of a JSON string, or of backticks, since not every server enforces a schema.
func unquoted(text string) string {
	if json.Unmarshal([]byte(text), &text) != nil && strings.HasPrefix(text, "`") {
		return unfenced(text)
	}
	return text
}
