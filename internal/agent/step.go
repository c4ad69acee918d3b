package agent

import (
	"context"
	"fmt"

	"spoor/internal/door"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	// minResultTokens lets even the last of many calls say what went wrong.
	minResultTokens = 120
	// MaxStepTokens bounds one step's results however large the window, since all of it has to be read.
	// That is at most 48,000 bytes, and the Claude CLI replaces a result of over 50,000 characters.
	MaxStepTokens = 16_000
)

// Step is one reply of the model, and the calls that it makes.
type Step struct {
	// Reply is as the record has it: redacted, and with an id for each call.
	Reply *event.Reply
	turn  *Turn
	// budget is how many tokens the rest of the results may take.
	budget int
}

// BeginStep stages a reply. The calls of a faulty one are dropped, since they may be incomplete.
func (t *Turn) BeginStep(info model.Info, reply *event.Reply) *Step {
	if reply.Fault != "" {
		reply.Calls, reply.Reasoning = nil, nil
	}
	for i, call := range reply.Calls {
		reply.Calls[i].ID, reply.Calls[i].Args = t.Session.NewCallID(), door.Storable(call.Args)
	}
	if t.OnFallback {
		reply.Model = info.Ref
	}
	t.Session.Stage(reply)
	return &Step{Reply: session.Last[*event.Reply](t.Session.Events()), turn: t, budget: t.resultBudget(info)}
}

// resultBudget is what all results of one step may take. Each refusal of a prompt by the server halves it.
func (t *Turn) resultBudget(info model.Info) int {
	events := t.Session.Events().LastTurn()
	asked := session.Last[*event.TurnStarted](events)
	budget := min((t.Room(info)-model.EstimateTokens(asked.Question)-AttachmentTokens(asked.Attachments))/2, MaxStepTokens)
	for reply := range session.All[*event.Reply](events) {
		if reply.Fault == model.Overflow {
			budget /= 2
		}
	}
	return budget
}

// Call takes the reply's call at a position to the door, with its share of the budget.
func (s *Step) Call(ctx context.Context, position int) (*event.ToolResult, error) {
	t, call := s.turn, s.Reply.Calls[position]
	sharing := max(min(len(s.Reply.Calls), t.Terms.MaxCallsPerStep)-position, 1)
	request := door.Request{ID: call.ID, Name: call.Name, Args: call.Args, FromText: call.FromText, Budget: max(s.budget/sharing, minResultTokens)}
	switch {
	case s.Reply.Closing:
		request.Refusal = "No tools are available now."
	case position >= t.Terms.MaxCallsPerStep:
		request.Refusal = fmt.Sprintf("Not run: one reply may make at most %d calls.", t.Terms.MaxCallsPerStep)
	}
	result, err := t.Door.Do(ctx, t.Session, t.Scope, request)
	if err != nil {
		return nil, err
	}
	s.budget -= model.EstimateTokens(result.Observation)
	return result, nil
}

// End follows the last call. If the step is the first in a row to learn nothing, it stages a notice and returns its text.
func (s *Step) End() string {
	if s.turn.Session.Events().LastTurn().StaleSteps() != 1 || s.Reply.Closing {
		return ""
	}
	s.turn.Session.Stage(repeatNotice)
	return repeatNotice.Text
}
