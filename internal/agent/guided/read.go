package guided

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
	"spoor/internal/model/constrained"
	"spoor/internal/record/event"
)

const nearestPlaces = 3

// Reading is what the step after a search works with.
type Reading struct {
	// Found has the results of Search's calls, in their order.
	Found []*event.ToolResult
	// Followed has those of the search for a name that the first answer came down to, if there was one.
	Followed []*event.ToolResult
	// MayCall is set while the turn has a step left for that search.
	MayCall bool
	// Holds reports whether an answer with a chosen line would be verified.
	Holds func(answer string) bool
}

// Read returns the step that answers from the results, or nil if they show no line.
func (g Guide) Read(r Reading) model.Model {
	question := g.Question
	if g.restates() {
		question = r.Found[len(r.Found)-1].Source.Search.Query
	}
	withServer := slices.ContainsFunc(r.Found, func(other *event.ToolResult) bool { return other.Server != r.Found[0].Server })
	passages := interleave(r.Found, withServer, question)
	if len(passages) == 0 {
		return nil
	}
	return stepFunc(func(ctx context.Context, delta func(model.Delta)) (model.Reply, error) {
		s := &step{model: g.Model, reply: model.Reply{Guided: true}}
		var judged []passage
		var err error
		if r.Followed == nil {
			judged, err = s.judge(ctx, passages, question)
		} else if len(r.Followed) > 0 {
			judged, err = s.judge(ctx, declarationOf(r.Followed[0].Source.Search.Query, interleave(r.Followed, withServer, question)), question)
		}
		var follow string
		switch {
		case err != nil || judged == nil:
		case len(r.Found) > 1 && r.Followed == nil && !slices.ContainsFunc(judged, passage.isPossible): // one search, perhaps in Chinese, denies nothing
			s.reply.Text = "NOT FOUND"
		case judged[0].isEnough():
			s.reply.Text, follow, err = s.answer(ctx, judged[0], question, r)
			s.reply.Chosen = s.reply.Text != ""
		}
		if follow != "" {
			s.reply.Calls = []model.Call{searchFor(judged[0].tool, follow)}
		}
		if err != nil || follow != "" {
			return s.reply, err
		}
		if s.reply.Text == "" {
			if r.Followed != nil {
				judged = append(judged, passages...)
			}
			s.reply.Text = nearest(judged, question)
		}
		delta(model.Delta{Text: s.reply.Text})
		return s.reply, nil
	})
}

func searchFor(tool, query string) model.Call {
	return model.Call{Name: tool, Args: plainjson.Of(map[string]string{"query": query})}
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

const unsure = "Not sure: no passage clearly answers this. The nearest places:"

func nearest(judged []passage, question string) string {
	lines := []string{unsure}
	for _, p := range judged[:min(len(judged), nearestPlaces)] {
		lines = append(lines, "- "+p.bestRow(question).citation())
	}
	return strings.Join(lines, "\n")
}

func (r row) citation() string { return constrained.Citation(r.path, strconv.Itoa(r.number), r.text) }
