package agent

import (
	"context"
	"fmt"
	"slices"

	"spoor/internal/agent/guided"
	"spoor/internal/door"
	"spoor/internal/evidence"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// earlierLetters is how much of the last question, and of its answer, helps to understand a follow-up.
const earlierLetters = 300

// guide returns the guided step that the turn is ready for, or nil. plain is the model in constrained mode.
func (l *Loop) guide(ctx context.Context, t *Turn, plain model.Model, prompt model.Prompt) model.Model {
	events := t.Session.Events()
	turn := events.LastTurn()
	asked := session.Last[*event.TurnStarted](turn)
	wanted := t.Terms.ToolMode == string(model.Guided) || t.Terms.ToolMode == string(model.Auto) && l.Info.Small
	if !wanted || !t.NeedsEvidence || t.OneStep || asked.Follows != "" || asked.Attachments != nil || !guided.Fits(asked.Question) {
		return nil
	}
	g := guided.Guide{Model: l.Model, Question: asked.Question, Earlier: earlier(events[:len(events)-len(turn)])}
	if len(turn.Calls()) > 0 {
		found, followed := searchResults(turn)
		if len(found) == 0 {
			return nil
		}
		return g.Read(guided.Reading{Found: found, Followed: followed, MayCall: t.Limit() == "", Holds: func(answer string) bool {
			// A result counts once a reply has followed it.
			draft := event.Event{Data: &event.Reply{Text: answer, Basis: evidence.Chosen}}
			return append(slices.Clip(t.Session.Events()), draft).Check(answer).Verdict == evidence.Verified
		}})
	}
	catalog, err := t.Door.Catalog(ctx, t.Scope)
	if err != nil || prompt.Expect == model.TextOnly {
		return nil
	}
	searches := catalog.MaySearch(t.Scope)
	var names []string
	for _, tool := range searches {
		names = append(names, tool.Name)
	}
	if names == nil {
		return nil
	}
	// The model has a choice to make only if it may chat, was given a file, or has a tool that is not about the files.
	if prompt.Expect == model.CallOnly && !guided.NamesAFile(asked.Question) && !slices.ContainsFunc(catalog.Offered(), func(tool *door.Tool) bool { return !tool.ReadsFiles() }) {
		plain = nil
	}
	prompt.Messages = withoutCalls(prompt.Messages)
	return g.Search(names, plain, prompt)
}

// searchResults returns the results of the first guided searches and of the next, if those are all that the turn has done.
// The next are empty, and not nil, if they failed.
func searchResults(turn session.Events) (found, followed []*event.ToolResult) {
	var rounds [][]*event.ToolResult
	for _, e := range turn {
		switch data := e.Data.(type) {
		case *event.Reply:
			if data.Fault != "" || len(data.Calls) == 0 {
				continue
			} else if !data.Guided {
				return nil, nil
			}
			rounds = append(rounds, []*event.ToolResult{})
		case *event.ToolResult:
			if last := len(rounds) - 1; last >= 0 && data.Success && data.Source != nil && data.Source.Search != nil {
				rounds[last] = append(rounds[last], data)
			}
		}
	}
	rounds = append(rounds, nil, nil)
	return rounds[0], rounds[1]
}

func earlier(events session.Events) string {
	turn := events.LastTurn()
	asked := session.Last[*event.TurnStarted](turn)
	if asked == nil {
		return ""
	}
	return fmt.Sprintf("The last question: %.*s\nIts answer: %.*s", earlierLetters, asked.Question, earlierLetters, turn.Answer())
}

// withoutCalls leaves only what was said, since a small model takes minutes to read a few searches again.
func withoutCalls(messages []model.Message) []model.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m model.Message) bool { return m.Role == model.ToolResult || len(m.Calls) > 0 })
}
