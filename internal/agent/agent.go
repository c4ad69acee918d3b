// Package agent is the ReAct loop. It keeps no state of its own: each step is worked out from the record.
package agent

import (
	"context"
	"fmt"
	"time"

	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// staleStepLimit is how many steps in a row may learn nothing before the turn counts as a loop.
const staleStepLimit = 3

// abandoned is the fault of a request that the turn itself gave up.
const abandoned model.FaultKind = "abandoned"

// Turn is a question on its way to an answer. Its turn.started is in the session already.
type Turn struct {
	Session *session.Session
	Door    *door.Door
	Scope   door.Scope
	Terms   config.Terms
	// Instructions are the system text.
	Instructions string
	// OneStep stops after one request and its calls. Side makes one request, without tools.
	OneStep, Side bool
	// NeedsEvidence is set when an answer that rests on nothing will be turned down.
	NeedsEvidence bool
	// Conversational is set when the question may be small talk, which needs no tool.
	Conversational bool
	// Delta is given each piece of a reply, Warn what the user should know with the answer,
	// and Log what only an operator needs. None is nil.
	Delta     func(model.Delta)
	Warn, Log func(string)
}

// Runtime takes a turn on from its newest event, until the model answers or has to stop.
// The answer, if there is one, is the text of the turn's last reply. Run is called again after a draft is rejected.
type Runtime interface {
	Run(ctx context.Context, t *Turn) (event.Stop, error)
}

// Limit returns the limit that the turn has reached, or "".
func (t *Turn) Limit() event.Stop {
	switch events := t.Session.Events().Turn(); {
	case events.StaleSteps() >= staleStepLimit:
		return event.StopLoop
	case events.Steps() >= t.Terms.MaxSteps:
		return event.StopStepLimit
	}
	return ""
}

// Loop is the Runtime for a model that Spoor talks to itself.
type Loop struct {
	Model model.Model
	Info  model.Info
	// StandIn marks a fallback, whose name goes on its replies.
	StandIn bool
}

// Run implements Runtime.
func (l Loop) Run(ctx context.Context, t *Turn) (event.Stop, error) {
	for {
		limit := t.Limit()
		if limit != "" {
			t.Session.Stage(ClosingNotice)
		}
		reply, err := l.ask(ctx, t, limit != "" || t.Side)
		if err != nil {
			return limit, err
		}
		if err := l.act(ctx, t, reply); err != nil {
			return limit, err
		}
		switch {
		case limit != "":
			return limit, nil
		case t.OneStep:
			return event.StopStep, nil
		case t.Side || len(reply.Calls) == 0 && !nudge(t, reply.Text):
			return event.StopAnswered, nil
		}
	}
}

// ask requests a reply until there is a usable one, and stages each.
func (l Loop) ask(ctx context.Context, t *Turn, closing bool) (*event.Reply, error) {
	for {
		head, prompt, err := l.compose(ctx, t, closing)
		if err != nil {
			return nil, err
		}
		if err := t.Session.Commit(ctx); err != nil {
			return nil, err
		}
		started := time.Now()
		answer, err := l.speaker(t, head.Mode).Complete(ctx, prompt, t.Delta)
		if err == nil {
			err = emptiness(answer)
		}
		reply := record(t, answer, err)
		reply.Closing, reply.Millis = closing, time.Since(started).Milliseconds()
		if l.StandIn {
			reply.Model = l.Info.Ref
		}
		t.Session.Stage(reply)
		if err == nil {
			return reply, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err := l.recoverFrom(t, head, err); err != nil {
			return nil, err
		}
	}
}

// record turns a reply into its event. The calls of a faulty reply are dropped, since they may be incomplete.
func record(t *Turn, answer model.Reply, fault error) *event.Reply {
	secrets := t.Door.Secrets()
	reply := &event.Reply{
		Text: secrets.Text(answer.Text), Thinking: secrets.Text(answer.Thinking), Raw: secrets.Text(answer.Raw),
		Usage: event.Usage{Requests: 1 + answer.Retries, InputTokens: answer.InputTokens, OutputTokens: answer.OutputTokens},
	}
	if fault != nil {
		if reply.Fault = model.KindOf(fault); reply.Fault == "" {
			reply.Fault = abandoned
		}
		return reply
	}
	for _, call := range answer.Calls {
		call.ID, call.Name, call.Args = t.Session.NewCallID(), secrets.Text(call.Name), secrets.JSON(door.Storable(call.Args))
		reply.Calls = append(reply.Calls, call)
	}
	return reply
}

// act takes each call of a reply to the door, in order.
func (l Loop) act(ctx context.Context, t *Turn, reply *event.Reply) error {
	if len(reply.Calls) == 0 {
		return nil
	}
	budget := l.resultBudget(t)
	for i, call := range reply.Calls {
		request := door.Request{ID: call.ID, Name: call.Name, Args: call.Args, FromText: call.FromText}
		request.Budget = max(budget/max(min(len(reply.Calls), t.Terms.MaxCallsPerStep)-i, 1), minResultTokens)
		switch {
		case reply.Closing:
			request.Refusal = "No tools are available now."
		case i >= t.Terms.MaxCallsPerStep:
			request.Refusal = fmt.Sprintf("Not run: one reply may make at most %d calls.", t.Terms.MaxCallsPerStep)
		}
		result, err := t.Door.Do(ctx, t.Session, t.Scope, request)
		if err != nil {
			return err
		}
		budget -= model.EstimateTokens(result.Observation)
	}
	if t.Session.Events().Turn().StaleSteps() == 1 && !reply.Closing {
		t.Session.Stage(repeatNotice)
	}
	return context.Cause(ctx)
}
