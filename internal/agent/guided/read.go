package guided

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
	"spoor/internal/model/constrained"
	"spoor/internal/record/event"
)

const (
	answerRequest    = "Answer in one short sentence, with the exact name or value from the code."
	lineRequest      = "Copy the one line of the code that shows this."
	firstLineRequest = "Copy the one line of the code that answers the question."
	namingRequest    = "Now answer the question in one short sentence. Name the function, setting or value in backticks."

	sentenceTokens = 80
	lineTokens     = 120
	nearestPlaces  = 3
)

// Read returns the step that answers from the results of Search's calls, in their order.
// holds reports whether an answer with a chosen line would be verified.
func (g Guide) Read(results []*event.ToolResult, holds func(answer string) bool) model.Model {
	return stepFunc(func(ctx context.Context, delta func(model.Delta)) (model.Reply, error) {
		question, searches := g.Question, make([][]passage, len(results))
		if g.restates() {
			question = results[len(results)-1].Source.Search.Query
		}
		withServer := slices.ContainsFunc(results, func(r *event.ToolResult) bool { return r.Server != results[0].Server })
		for i, result := range results {
			searches[i] = passagesOf(result, withServer)
		}
		passages := interleave(searches)
		measureCoverage(passages, question)

		s := &step{model: g.Model, reply: model.Reply{Guided: true}}
		judged, err := s.judge(ctx, passages, question)
		switch {
		case err != nil:
		case !slices.ContainsFunc(judged, passage.isPossible):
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
		if answer := sentence + "\n" + citation; citation != "" && holds(answer) {
			return answer, nil
		}
	}
	return "", nil
}

func (s *step) sentenceFirst(ctx context.Context, p passage, question string) (sentence, citation string, err error) {
	request := p.before(question) + answerRequest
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

// unquoted returns the content of a JSON string, and any other text as it is, since not every server enforces a schema.
func unquoted(text string) string {
	_ = json.Unmarshal([]byte(text), &text)
	return text
}

const unsure = "Not sure: no passage clearly answers this. The nearest places:"

func nearest(judged []passage, question string) string {
	text := unsure
	for _, p := range judged[:min(len(judged), nearestPlaces)] {
		text += "\n- " + p.bestRow(question).citation()
	}
	return text
}

func (r row) citation() string { return constrained.Citation(r.path, strconv.Itoa(r.number), r.text) }
