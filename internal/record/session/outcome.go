package session

import (
	"slices"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
)

// CodeNoAnswer is the problem of a turn that ended without an answer.
const CodeNoAnswer = "no_answer"

// finalReply returns the newest reply if it is usable and made no calls, or nil.
func (events Events) finalReply() *event.Reply {
	if reply := Last[*event.Reply](events); reply != nil && reply.Fault == "" && len(reply.Calls) == 0 {
		return reply
	}
	return nil
}

// Answer returns the text of the newest reply, unless that made calls. Then the last rejected draft is all there is.
func (events Events) Answer() string {
	if reply := events.finalReply(); reply != nil {
		return reply.Text
	}
	if rejected := Last[*event.Rejected](events); rejected != nil {
		return rejected.Draft
	}
	return ""
}

// upToAnswer ends where a draft was rejected, if that draft is the answer. What was read later cannot be what it rests on.
func (events Events) upToAnswer() Events {
	if events.finalReply() == nil {
		for i, e := range slices.Backward(events) {
			if e.Data.Type() == event.TypeRejected {
				return events[:i]
			}
		}
	}
	return events
}

// Outcome works out how the newest turn ends, given why it stopped. It depends on the events alone,
// so anyone who has them can work it out again.
func (events Events) Outcome(stop event.Stop) *event.TurnEnded { return events.OutcomeGiven(stop, nil) }

// OutcomeGiven is Outcome for a caller that may have just checked the answer against these same events.
func (events Events) OutcomeGiven(stop event.Stop, report *evidence.Result) *event.TurnEnded {
	turn := events.LastTurn()
	outcome := Unfinished()
	outcome.Stop, outcome.Answer, outcome.Warnings = stop, turn.Answer(), []string{}
	outcome.Rules = evidence.Rules
	finished := stop == event.StopAnswered || stop == event.StopStepLimit || stop == event.StopLoop
	if outcome.Answer != "" {
		if report == nil {
			report = new(events.upToAnswer().Check(outcome.Answer))
		}
		outcome.Verdict, outcome.Problems, outcome.Warnings, outcome.Citations = report.Verdict, report.Problems, report.Warnings, report.Citations
		outcome.OK = finished && report.Meets(Last[*event.TurnStarted](turn).Require)
	} else if stop != event.StopStep {
		outcome.Problems = append(outcome.Problems, evidence.Problem{Code: CodeNoAnswer, Message: "the turn ended without an answer"})
	}
	if calls := turn.Calls(); stop == event.StopStep {
		outcome.OK = len(calls) > 0 && !slices.ContainsFunc(calls, func(call Call) bool { return !call.Success })
	}
	return outcome
}
