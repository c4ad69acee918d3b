package door

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"spoor/internal/door/internal/upstream"
	"spoor/internal/lib/excerpt"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// defaultBudget bounds a result, in tokens, for a caller whose window is unknown.
const defaultBudget = 16_000

// Request is one attempt to use a tool.
type Request struct {
	// ID is the call's id in the session. It is made up when empty.
	ID   string
	Name string
	Args json.RawMessage
	// FromText marks a call that was read out of a reply's text.
	FromText bool
	// Budget is how many tokens the result may take.
	Budget int
	// Refusal, when set, records the attempt as denied with these words.
	Refusal string
}

// Do checks, records and runs one request. Whatever becomes of it is the result; an error means that the
// record could not be written. Requests on one session must not overlap.
func (d *Door) Do(ctx context.Context, s *session.Session, scope Scope, r Request) (result *event.ToolResult, err error) {
	if r.ID == "" {
		r.ID = s.NewCallID()
	}
	r.Budget = cmp.Or(r.Budget, defaultBudget)
	ctx, endSpan := startSpan(ctx, s, r)
	defer func() { endSpan(result) }()
	a := d.examine(ctx, s, scope, r)
	if a.search != nil {
		return &event.ToolResult{ID: r.ID, Name: searchTool, Success: true, Observation: a.search.Observation}, s.Commit(ctx, a.search)
	}
	a.call.NeedsApproval = a.refusal == nil && a.tool.NeedsApproval
	s.Stage(new(a.call))
	result, name := a.refusal, a.call.Name
	if result == nil {
		if a, result, err = d.approveAndRun(ctx, s, scope, r, a); err != nil {
			return nil, err
		}
	}
	result.ID, result.Name = r.ID, name
	a.finish(result, r.Budget)
	err = s.Commit(ctx, result)
	return session.Last[*event.ToolResult](s.Events()), err
}

// approveAndRun commits the staged call before a person is asked, and their yes before a server is contacted.
func (d *Door) approveAndRun(ctx context.Context, s *session.Session, scope Scope, r Request, a attempt) (attempt, *event.ToolResult, error) {
	if err := s.Commit(ctx); err != nil {
		return a, nil, err
	}
	if a.tool.NeedsApproval {
		decision := &event.Approval{ID: r.ID, Asked: scope.Approve != nil}
		if decision.Asked {
			approved, by := scope.Approve(ctx, Held{Session: s.Key, Seq: s.Events().LastSeq(), ID: r.ID, Tool: a.tool.subject, Args: a.call.Args})
			decision.Approved, decision.By = approved, by.Label()
		}
		if err := s.Commit(ctx, decision); err != nil {
			return a, nil, err
		}
		if !decision.Approved {
			return a, a.refuse(event.Denied, session.UnapprovedText).refusal, nil
		}
		a = d.examineAgain(ctx, s, scope, r, a)
	}
	started := time.Now()
	a, result := d.carryOut(ctx, s, scope, r, a)
	result.Millis = time.Since(started).Milliseconds()
	return a, result, nil
}

// examineAgain is for a call that has waited. A yes, or an entry in the record, is for that very call and no other.
func (d *Door) examineAgain(ctx context.Context, s *session.Session, scope Scope, r Request, a attempt) attempt {
	again := d.examine(ctx, s, scope, r)
	if again.refusal == nil && (again.call.Name != a.call.Name || again.tool.Raw != a.tool.Raw || string(again.call.Args) != string(a.call.Args)) {
		return a.refuse(event.Denied, "The tool changed while the call waited.")
	}
	return again
}

// carryOut runs a recorded call. It may wait long for its server, and what is saved meanwhile holds for it.
func (d *Door) carryOut(ctx context.Context, s *session.Session, scope Scope, r Request, a attempt) (attempt, *event.ToolResult) {
	approved := a.refusal == nil && a.tool.NeedsApproval
	stands := func() bool { return d.stands(a) }
	for a.refusal == nil {
		if result := a.run(ctx, scope, stands); result != nil {
			return a, result
		}
		a = d.examineAgain(ctx, s, scope, r, a)
		if a.refusal == nil && a.tool.NeedsApproval && !approved {
			a = a.refuse(event.Denied, session.UnapprovedText)
		}
	}
	return a, a.refusal
}

// stands reports whether the checks of an attempt still hold.
func (d *Door) stands(a attempt) bool {
	return d.current() == a.config && (a.paths == nil || a.paths.Permits(a.call.Args))
}

// run returns nil, having sent nothing, when the checks of the attempt no longer stand.
func (a attempt) run(ctx context.Context, scope Scope, stands func() bool) *event.ToolResult {
	if a.tool.builtin != nil {
		if !stands() {
			return nil
		}
		text, err := a.tool.builtin.Run(ctx, a.call.Args)
		if err != nil {
			return &event.ToolResult{Executed: true, Error: event.ToolError, Observation: err.Error()}
		}
		return &event.ToolResult{Executed: true, Success: true, Observation: text}
	}
	if remote := a.tool.route.connection.remote; remote != nil {
		return remote.run(ctx, a, scope, stands)
	}
	left := false
	answer, err := a.tool.route.connection.do(ctx, upstream.Request{
		Method: a.tool.method, Name: a.tool.Raw, Args: a.call.Args, Proceed: func() bool { left = stands(); return left },
	})
	result, text := &event.ToolResult{Executed: true, Server: a.tool.Server}, answer.Text
	if answer.Beside != "" { // it comes last, so that the lines of a file keep their places
		text += "\n" + answer.Beside
	}
	switch {
	case err == nil && answer.IsError:
		result.Error, result.Observation = event.ToolError, text
	case err == nil && a.paths != nil && slices.ContainsFunc(answer.Files, func(f excerpt.File) bool { return f.Commit }):
		// Path rules judge arguments, and a commit holds files that no argument names.
		result.Error, result.Observation = event.Denied, "Commits are not shown from a server that has path rules."
	case err == nil:
		result.Success, result.Observation, result.Source = true, text, a.sourceOf(answer, scope.root)
	case errors.Is(err, upstream.ErrWithdrawn), errors.Is(err, upstream.ErrUnavailable) && !stands():
		return nil
	case errors.Is(err, upstream.ErrUnavailable):
		result.Executed, result.Error, result.Observation = false, event.Unavailable, "The tool's server is unavailable, so the call was not made: "+scope.Cause(err.Error())
	case !left:
		result.Executed, result.Error, result.Observation = false, event.Unavailable, session.StoppedText
	case errors.Is(err, upstream.ErrTimeout):
		result.Error, result.Observation = event.Timeout, "The call timed out, and its outcome is unknown."
	case errors.Is(err, upstream.ErrLost):
		result.Error, result.Observation = event.Interrupted, session.InterruptedText+" Its server was lost: "+scope.Cause(err.Error())
	case ctx.Err() != nil:
		result.Error, result.Observation = event.Interrupted, session.InterruptedText
	default:
		result.Error, result.Observation = event.ToolError, err.Error()
	}
	return result
}
