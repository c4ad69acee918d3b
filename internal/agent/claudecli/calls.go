package claudecli

import (
	"context"
	"slices"
	"strings"
	"time"

	"spoor/internal/agent"
	"spoor/internal/door"
	"spoor/internal/lib/clip"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// use is one call that the model made.
type use struct {
	model.Call
	cliID    string
	step     *agent.Step
	position int
	// prefixed is set if its name was one of the bridge's kind. bridged and native are set if the tool was offered as such.
	prefixed, bridged, native bool
	// announced is set once its tool.call is in the record.
	announced bool
	// denied is set if the CLI's permissions refused it.
	denied bool
	// result is the door's, and outcome what the CLI gave the model.
	result  *event.ToolResult
	outcome *block
}

// isDue reports whether the CLI has asked for a call, or has dealt with it itself.
func (x *exchange) isDue(u *use) bool {
	return u.outcome != nil || u.bridged && len(x.held[u.cliID]) > 0
}

// noteResults makes sure that the model was given what the record says. If not, a new session is.
func (x *exchange) noteResults(content blocks) (err error) {
	for _, b := range content {
		u := x.uses[b.UseID]
		if b.Type != "tool_result" || u == nil {
			continue
		}
		u.outcome = &b
		delete(x.uses, b.UseID)
		delete(x.held, b.UseID)
		if u.result != nil && u.result.Success && !strings.Contains(b.Content.text(), strings.TrimSpace(u.result.Observation)) {
			err = errHalted
		}
	}
	return err
}

// advance records a reply once it is whole, and then its calls in the model's order, however the CLI schedules them.
func (x *exchange) advance(ctx context.Context) error {
	if x.replyIsWhole() {
		x.recordReply("")
	}
	for len(x.queue) > 0 {
		u := x.queue[0]
		if u.native && !u.announced {
			x.announce(u)
			if err := x.turn.Session.Commit(ctx); err != nil {
				return err
			}
		}
		if !x.isDue(u) {
			break
		}
		err := x.settle(ctx, u)
		x.queue = x.queue[1:]
		if err == nil && len(x.queue) == 0 {
			// The last result is still held, so the CLI cannot have begun another request.
			err = x.endStep(ctx, u)
		}
		if err != nil {
			return err
		}
		x.release()
	}
	x.release()
	return nil
}

// release answers the requests whose calls have run. A request that comes again gets the same result.
func (x *exchange) release() {
	for id, requests := range x.held {
		if u := x.uses[id]; u != nil && u.result != nil {
			for _, request := range requests {
				request.result <- u.result
			}
			delete(x.held, id)
		}
	}
}

func (x *exchange) settle(ctx context.Context, u *use) (err error) {
	t := x.turn
	if u.outcome != nil {
		result := x.recordOutside(u)
		switch err := t.Session.Commit(ctx); {
		case err != nil:
			return err
		case !u.native && u.ranOutside():
			return refusef("ran %s without Spoor. Check agentRuntime.command", result.Name)
		case result.Error == event.Unavailable:
			return refusef("did not bring a call of %s to Spoor: %s. Check its administrator's settings", result.Name, brief(result.Observation))
		}
		return nil
	}
	if u.result, err = u.step.Call(ctx, u.position); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// endStep halts a CLI that is in a loop, has an old list of tools or has outgrown the window. It stops by itself after its last step.
func (x *exchange) endStep(ctx context.Context, last *use) error {
	if last.result != nil { // the only way to tell a running CLI something is with a result
		if notice := last.step.End(); notice != "" {
			last.result = new(*last.result)
			last.result.Observation += "\n\n" + notice
		}
	}
	x.draft.started = time.Now()
	switch {
	case x.draft.steps == x.steps:
		return nil
	case x.draft.steps > x.steps || x.turn.Limit() != "":
		return errHalted
	}
	catalog, err := x.turn.Door.Catalog(ctx, x.turn.Scope)
	if err != nil {
		return err
	}
	permitted := permittedNatives(x.NativeTools, x.turn.Scope.Rules(x.Config()), x.turn.Warn)
	if digest(definitions(catalog), permitted) != x.Tools {
		return errHalted
	}
	s := x.turn.Session
	before := s.Events().LastSeq()
	if _, err := agent.Fit(s, x.turn.Room(x.Info)); err != nil || s.Events().LastSeq() == before {
		return err
	}
	return errHalted
}

func (x *exchange) announce(u *use) {
	if !u.announced {
		x.turn.Session.Stage(&event.ToolCall{ID: u.ID, Name: u.Name, Args: u.Args, Native: u.native || u.ranOutside()})
		u.announced = true
	}
}

func (u *use) ranOutside() bool { return u.outcome != nil && !u.outcome.IsError }

// recordOutside stages a call that never reached the door. Its result names no server, so it is no evidence.
func (x *exchange) recordOutside(u *use) *event.ToolResult {
	x.announce(u)
	result := &event.ToolResult{ID: u.ID, Name: u.Name}
	switch {
	case u.outcome != nil:
		text := x.turn.Door.Secrets().Text(u.outcome.Content.text()) // before the cut, which could leave half of a secret
		result.Observation = clip.Bytes(text, model.FittingBytes(text, agent.MaxStepTokens))
		result.Success = u.ranOutside()
		if !result.Success {
			result.Error = x.whyRejected(u, text)
		}
		result.Executed = result.Success || result.Error == event.ToolError
	case u.native:
		result.Executed, result.Error, result.Observation = true, event.Interrupted, session.InterruptedText
	default:
		result.Error, result.Observation = event.Unavailable, session.StoppedText
	}
	x.turn.Session.Stage(result)
	return result
}

// whyRejected sorts the CLI's own refusal as the door would have.
func (x *exchange) whyRejected(u *use, words string) event.CallError {
	isSkipped := func(s door.Server) bool { return s.Skipped != "" && strings.HasPrefix(u.Name, s.Published+"__") }
	switch offered := u.native || u.bridged; {
	case offered && strings.Contains(words, "InputValidationError"):
		return event.InvalidArguments
	case u.bridged:
		return event.Unavailable
	case u.native && !u.denied:
		return event.ToolError
	case x.closing, slices.Contains(x.NativeTools, u.Name), u.prefixed && (x.catalog.Find(u.Name) != nil || slices.ContainsFunc(x.catalog.Servers, isSkipped)):
		return event.Denied
	}
	return event.UnknownTool
}
