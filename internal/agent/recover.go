package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"spoor/internal/evidence"
	"spoor/internal/model"
	"spoor/internal/model/constrained"
	"spoor/internal/model/textcall"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	// swallowedTokens is more than a model spends on saying nothing.
	swallowedTokens = 3
	// maxMalformed allows a hint, a change of mode, and a hint in that mode.
	maxMalformed = 4
	// blindSteps is how often a model is held to a call while none has succeeded.
	blindSteps = 2
)

// modelFor returns the model as it is to be asked in a mode.
func (l *Loop) modelFor(ctx context.Context, t *Turn, mode model.Mode, prompt model.Prompt) model.Model {
	switch {
	case mode == model.Constrained:
		plain := constrained.Wrap(l.Model)
		if step := l.guide(ctx, t, plain, prompt); step != nil {
			return step
		}
		return plain
	case t.Terms.Recovery:
		return textcall.Recover(l.Model)
	}
	return l.Model
}

// emptiness returns the fault in a reply that holds neither text nor a call.
func emptiness(reply model.Reply) error {
	switch {
	case reply.Text != "" || len(reply.Calls) > 0:
		return nil
	case reply.Thinking != "":
		return model.Faultf(model.Empty, `the model's reply was empty: it only thought. Ask again, or set thinking: "low" or "off" in its params`)
	case reply.OutputTokens > swallowedTokens:
		return model.Faultf(model.Swallowed, "the model's reply was empty although it wrote %d tokens: its server swallowed a call that it could not read. Use another model", reply.OutputTokens)
	}
	return model.Faultf(model.Empty, "the model's reply was empty. Ask again, or use another model")
}

// recoverFrom prepares another request after a fault, or returns the fault when that would not help.
func (l *Loop) recoverFrom(t *Turn, mode model.Mode, fault error) error {
	kind, inARow := model.KindOf(fault), faultsInARow(t.Session.Events().LastTurn())
	canConstrain := mode == model.Native && t.Terms.ToolMode == string(model.Auto)
	switch {
	case kind == model.Overflow:
		if err := l.makeRoom(t, fault, inARow); err != nil {
			return err
		}
	case kind == model.NoTools && canConstrain:
	case kind == model.Empty && inARow == 1:
		t.Session.Stage(emptyNotice)
	case kind == model.CutOff && inARow == 1:
		t.Session.Stage(cutOffNotice)
	case (kind == model.Malformed || kind == model.Swallowed) && inARow == 1:
		t.Session.Stage(malformedNotice)
	case kind == model.Malformed && inARow < maxMalformed, kind == model.Swallowed && canConstrain && inARow < maxMalformed:
	default:
		return fault
	}
	t.Delta(model.Delta{Retry: fault.Error()})
	return nil
}

// makeRoom takes the window that an overflow names, or else drops part of the conversation.
func (l *Loop) makeRoom(t *Turn, err error, inARow int) error {
	fault, _ := errors.AsType[*model.Fault](err)
	if narrower := l.Info.Within(fault.Window); narrower != l.Info {
		l.Info = narrower
		return nil
	}
	switch {
	case inARow <= MaxOverflows && t.Shrink():
		return nil
	case fault.Window > 0:
		return fmt.Errorf("%w. The server holds %d tokens; shorten the question, or give the model a larger window on the server and in its contextTokens", err, fault.Window)
	case inARow > MaxOverflows:
		return fmt.Errorf("%w. Set the model's contextTokens to the window that its server has", err)
	}
	return fmt.Errorf("%w. The question and the tool definitions alone do not fit; shorten the question, or raise the model's contextTokens", err)
}

func faultsInARow(turn session.Events) int {
	count := 0
	for reply := range session.All[*event.Reply](turn) {
		count++
		if reply.Fault == "" {
			count = 0
		}
	}
	return count
}

// mode returns how tools are put before the model. Under auto, native calls are tried until they fail.
func (l *Loop) mode(t *Turn) model.Mode {
	if setting := model.Mode(t.Terms.ToolMode); setting == model.Guided {
		return model.Constrained
	} else if setting != model.Auto {
		return setting
	}
	events := t.Session.Events()
	head, turn := session.Last[*event.Context](events), events.LastTurn()
	// A session stays constrained while that works, so that each turn need not fail its way there again.
	stays := head != nil && head.Mode == model.Constrained && head.Model == l.Info.Ref
	if earlier := events[:len(events)-len(turn)].LastTurn(); stays && session.Last[*event.Reply](turn) == nil {
		stays = slices.ContainsFunc(earlier.Calls(), func(call session.Call) bool { return call.Success })
	}
	if !l.Info.NativeTools || l.Info.Small || stays || keepsFailing(turn) {
		return model.Constrained
	}
	return model.Native
}

func keepsFailing(turn session.Events) bool {
	var unreadable, unlooked, invalid int
	for _, e := range turn {
		switch data := e.Data.(type) {
		case *event.Reply:
			switch data.Fault {
			case model.NoTools:
				return true
			case model.Malformed, model.Swallowed:
				unreadable++
			case "":
				unreadable = 0
			}
		case *event.Rejected:
			if hasProblem(data, evidence.CodeNoToolCall) && !hasProblem(data, evidence.CodeStale) && len(turn.Calls()) == 0 {
				unlooked++
			}
		case *event.ToolResult:
			invalid++
			if data.Error != event.InvalidArguments && data.Error != event.UnknownTool {
				invalid = 0
			}
		}
	}
	return unreadable >= 2 || unlooked >= 2 || invalid >= 3 && turn.Steps() >= 3
}

func hasProblem(draft *event.Rejected, code string) bool {
	return slices.ContainsFunc(draft.Problems, func(p evidence.Problem) bool { return p.Code == code })
}

// expectation says which replies could get the turn anywhere.
func expectation(t *Turn, closing bool) model.Expectation {
	events := t.Session.Events()
	sawAny, sawFiles := false, false
	for result := range session.All[*event.ToolResult](events.LastTurn()) {
		sawAny, sawFiles = sawAny || result.Success, sawFiles || result.Success && result.Source != nil
	}
	switch cites := t.NeedsEvidence && sawFiles; {
	case cites && (closing || events.LastTurn().StaleSteps() > 0):
		return model.CitationOnly
	case closing:
		return model.TextOnly
	case cites:
		return model.CallOrCitation
	case (t.NeedsEvidence && !t.Conversational || t.OneStep) && !sawAny && events.LastTurn().Steps() < blindSteps:
		return model.CallOnly
	}
	return model.CallOrText
}
