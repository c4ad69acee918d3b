package guided

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/plainjson"
	"spoor/internal/lib/words"
	"spoor/internal/model"
	"spoor/internal/model/constrained"
	"spoor/internal/record/event"
)

const (
	answerRequest    = "Answer in one short sentence, with the exact name or value from the code."
	usesRequest      = "Answer in one short sentence that names each of these functions."
	lineRequest      = "Copy the one line of the code that shows this."
	firstLineRequest = "Copy the one line of the code that answers the question."
	namingRequest    = "Now answer the question in one short sentence. Put names from the code in backticks."

	sentenceTokens = 80
	lineTokens     = 120
	nearestPlaces  = 3
)

// Read returns the step that answers from the results of Search's calls, in their order, or nil if they show no line.
// holds reports whether an answer with a chosen line would be verified.
func (g Guide) Read(results []*event.ToolResult, holds func(answer string) bool) model.Model {
	question, searches := g.Question, make([][]passage, len(results))
	if g.restates() {
		question = results[len(results)-1].Source.Search.Query
	}
	withServer := slices.ContainsFunc(results, func(r *event.ToolResult) bool { return r.Server != results[0].Server })
	for i, result := range results {
		searches[i] = passagesOf(result, withServer)
	}
	passages := interleave(searches)
	if len(passages) == 0 {
		return nil
	}
	measureCoverage(passages, question)
	return stepFunc(func(ctx context.Context, delta func(model.Delta)) (model.Reply, error) {
		s := &step{model: g.Model, reply: model.Reply{Guided: true}}
		judged, err := s.judge(ctx, passages, question)
		switch {
		case err != nil:
		case len(results) > 1 && !slices.ContainsFunc(judged, passage.isPossible): // one search, perhaps in Chinese, denies nothing
			s.reply.Text = "NOT FOUND"
		case judged[0].isEnough():
			s.reply.Text, err = s.answer(ctx, judged[0], question, holds)
			s.reply.Chosen = s.reply.Text != ""
		}
		if err != nil {
			return s.reply, err
		}
		if s.reply.Text == "" {
			s.reply.Text = nearest(judged, question)
		}
		delta(model.Delta{Text: s.reply.Text})
		return s.reply, nil
	})
}

// BasisOf says how a guided reply came by its citations.
func BasisOf(reply model.Reply) evidence.Basis {
	switch {
	case reply.Chosen:
		return evidence.Chosen
	case reply.Guided && strings.HasPrefix(reply.Text, unsure):
		return evidence.Nearest
	}
	return evidence.Written
}

// answer returns the model's sentence and the line that it chose, or "" if it gave none that the line bears out.
func (s *step) answer(ctx context.Context, p passage, question string, holds func(string) bool) (string, error) {
	tries := []func(context.Context, passage, string) (sentence, citation string, err error){s.sentenceFirst, s.lineFirst}
	switch {
	case p.found == excerpt.FoundMessage: // the line is what was asked for
		slices.Reverse(tries)
	case p.score < clearScore:
		tries = tries[:1]
	}
	for _, try := range tries {
		sentence, citation, err := try(ctx, p, question)
		if err != nil {
			return "", err
		}
		if answer := sentence + "\n" + citation; citation != "" && givesAmount(question, sentence) && holds(answer) {
			return answer, nil
		}
	}
	return "", nil
}

// givesAmount is false when a question asks how much, and the sentence has only the name of a setting.
func givesAmount(question, sentence string) bool {
	return !words.AsksAmount(question) ||
		regexp.MustCompile(`(?i)\d|\b(no|none|zero|one|once|two|twice|three|four|five|six|seven|eight|nine|ten)\b`).MatchString(sentence)
}

func (s *step) sentenceFirst(ctx context.Context, p passage, question string) (sentence, citation string, err error) {
	request := p.before(question) + answerRequest
	if p.found == excerpt.FoundUses {
		request = p.before(question) + usesRequest
	}
	if sentence, err = s.sentence(ctx, request); err == nil {
		citation, _, err = s.choose(ctx, p, request, sentence, lineRequest)
	}
	return sentence, citation, err
}

func (s *step) lineFirst(ctx context.Context, p passage, question string) (sentence, citation string, err error) {
	request := p.before(question) + firstLineRequest
	citation, label, err := s.choose(ctx, p, request)
	if citation != "" && err == nil {
		sentence, err = s.sentence(ctx, request, label, namingRequest)
	}
	return sentence, citation, err
}

func (s *step) sentence(ctx context.Context, turns ...string) (string, error) {
	reply, err := s.ask(ctx, model.Prompt{Brief: sentenceTokens}, turns...)
	s.note("%s", reply.Text)
	line, _, _ := strings.Cut(reply.Text, "\n")
	return strings.TrimSpace(line), err
}

// choose has the model pick a row by its label. The citation is "" if it picked none.
func (s *step) choose(ctx context.Context, p passage, turns ...string) (citation, label string, err error) {
	labels := p.labels()
	reply, err := s.ask(ctx, model.Prompt{Format: plainjson.Of(map[string]any{"enum": labels}), Brief: lineTokens}, turns...)
	s.note("%s", reply.Text)
	if at := slices.Index(labels, unquoted(reply.Text)); at >= 0 {
		return p.rows[at].citation(), labels[at], err
	}
	return "", "", err
}

// unquoted returns the content of a JSON string, or of backticks, since not every server enforces a schema.
func unquoted(text string) string {
	if json.Unmarshal([]byte(text), &text) != nil && strings.HasPrefix(text, "`") {
		return unfenced(text)
	}
	return text
}

const unsure = "Not sure: no passage clearly answers this. The nearest places:"

func nearest(judged []passage, question string) string {
	lines := []string{unsure}
	for _, p := range judged[:min(len(judged), nearestPlaces)] {
		lines = append(lines, "- "+p.bestRow(question).citation())
	}
	return strings.Join(lines, "\n")
}

func (r row) citation() string { return constrained.Citation(r.path, strconv.Itoa(r.number), r.text) }
