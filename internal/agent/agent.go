// Package agent takes a turn from its question to a draft answer. It keeps no state: each step is worked out from the record.
//
//	Turn     what a runtime works with: the session, the door, the scope and the terms
//	Runtime  drives a model; Loop is Spoor's own ReAct loop, and package claudecli hands the turn to the Claude CLI
//	Step     one reply of the model and the calls that it makes
//
// Both runtimes make their prompt with Turn.Compose and their calls with Step.Call, so they budget and cap alike.
// Package provider opens the model that the config names.
package agent

import (
	"context"

	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// staleStepLimit is how many steps in a row may learn nothing before the turn counts as a loop.
const staleStepLimit = 3

// Abandoned is the fault of a request that the turn itself gave up.
const Abandoned model.FaultKind = "abandoned"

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
	// OnFallback is set once the first model has failed. Replies then carry their model's name.
	OnFallback bool
	// NeedsEvidence is set when an answer that rests on nothing will be turned down.
	NeedsEvidence bool
	// Conversational is set when the question may be small talk, which needs no tool.
	Conversational bool
	// Delta is given each piece of a reply, Warn what the user should know with the answer,
	// and Log what only an operator needs. None is nil.
	Delta func(model.Delta)
	Warn  func(event.Warning)
	Log   func(string)
}

// Runtime takes a turn on from its newest event, until the model answers or has to stop.
// The answer, if there is one, is the text of the turn's last reply. Run is called again after a draft is rejected.
type Runtime interface {
	Run(ctx context.Context, t *Turn) (event.Stop, error)
	// Window is how many tokens the model holds.
	Window() int
}

// Limit returns the limit that the turn has reached, or "".
func (t *Turn) Limit() event.Stop {
	switch events := t.Session.Events().LastTurn(); {
	case events.StaleSteps() >= staleStepLimit:
		return event.StopLoop
	case events.Steps() >= t.Terms.MaxSteps:
		return event.StopStepLimit
	}
	return ""
}
