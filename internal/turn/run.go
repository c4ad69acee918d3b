package turn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"spoor/internal/agent"
	"spoor/internal/door"
	"spoor/internal/evidence"
	"spoor/internal/lib/fail"
	"spoor/internal/lib/tracing"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// ErrTimeLimit is the cause of a context that makes a turn stop with a timeout.
var ErrTimeLimit = errors.New("the turn's time limit passed")

// run is the state of one call of Host.Run.
type run struct {
	Request
	host     *Host
	session  *session.Session
	warnings []event.Warning
	// origin is the turn.started of the question that the turn works for.
	origin int64
	// commit is the one that is checked out in the root.
	commit string
	// accepted is the check of the draft that ended the turn, which need not be made again.
	accepted *evidence.Result
}

// Run runs one turn on a session that the caller has opened. A turn that falls short or is stopped is no error.
// When something fails, the error comes with a turn that says so and holds whatever was recorded.
func (h *Host) Run(ctx context.Context, s *session.Session, request Request) (result session.TurnResult, _ error) {
	r := &run{Request: request, host: h, session: s}
	ctx, span := tracing.Start(ctx, tracing.Internal, time.Time{})
	defer func() { endSpan(span, result) }()
	ctx, cancel := s.Context(ctx)
	defer cancel()
	s.OnEvent = func(e event.Event) {
		// A request and a call are recorded before they are sent, so this comes in time.
		if e.Seq == s.Events().LastSeq() && !r.MayUse(r.Agent) {
			cancel()
		}
		traceReply(ctx, s, e)
		if r.Watcher.Event != nil {
			r.Watcher.Event(s.Key, e)
		}
	}
	runtime, t, err := r.begin(ctx)
	if err != nil {
		return r.failToBegin(ctx, err)
	}
	stop, err := r.converseInTime(ctx, runtime, t)
	return r.finish(ctx, stop, err)
}

// converseInTime tells a turn that was stopped from one that failed.
func (r *run) converseInTime(ctx context.Context, runtime agent.Runtime, t *agent.Turn) (event.Stop, error) {
	if t.Terms.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, t.Terms.Timeout, ErrTimeLimit)
		defer cancel()
	}
	switch stop, err := r.converse(ctx, runtime, t); {
	case err == nil || record.IsFault(err) || ctx.Err() == nil:
		return stop, err
	case errors.Is(context.Cause(ctx), ErrTimeLimit):
		return event.StopTimeout, nil
	}
	return event.StopCancelled, nil
}

// converse runs the model, and sends a draft back for as long as it falls short and repairs are left.
func (r *run) converse(ctx context.Context, runtime agent.Runtime, t *agent.Turn) (event.Stop, error) {
	for {
		stop, err := runtime.Run(ctx, t)
		if err != nil {
			return stop, err
		}
		if err := r.recheck(ctx, t); err != nil {
			return stop, err
		}
		turn := r.session.Events().LastTurn()
		draft := turn.Answer()
		if draft == "" || r.awaitsChildren() {
			return stop, nil
		}
		checked := r.session.Events().Check(draft)
		if feedback := r.feedback(ctx, t, checked); stop == event.StopAnswered && feedback != "" {
			r.session.Stage(&event.Rejected{Draft: draft, Verdict: checked.Verdict, Problems: checked.Problems, Feedback: feedback, Rules: evidence.Rules})
			continue
		}
		if len(checked.Unseen) > 0 && !r.Side {
			t.Door.LookUp(ctx, r.session, t.Scope, checked.Unseen)
		} else if stop == event.StopAnswered {
			r.accepted = &checked
		}
		return stop, nil
	}
}

// searchFirst is the feedback on a denial that rests on no search.
const searchFirst = "Not accepted: you have not searched. Search for it, then answer again. If the search finds nothing, begin with NOT FOUND."

// feedback returns what the model is told of a draft that is to be sent back, or "".
func (r *run) feedback(ctx context.Context, t *agent.Turn, checked evidence.Result) string {
	events, require := r.session.Events(), evidence.Requirement(t.Terms.Require)
	turn := events.LastTurn()
	// A reply with no call and no citation may be small talk, or the last answer in other words.
	followsUp := r.Conversational || session.Last[*event.ToolResult](events[:len(events)-len(turn)]) != nil
	switch {
	case session.Count[*event.Rejected](turn) >= t.Terms.Repairs, require == evidence.RequireNone:
	case session.Last[*event.Reply](turn).Guided: // it has had its second try, and more pressing brings wrong answers
	case followsUp && r.Report == nil && len(turn.Calls()) == 0 && len(checked.Citations) == 0 && checked.Verdict != evidence.NotFound:
	case checked.NeedsRepair(require):
		return checked.Feedback()
	case checked.Verdict == evidence.NotFound && r.couldSearch(ctx, t):
		return searchFirst
	}
	return ""
}

// couldSearch reports whether the turn has a search that it has neither used nor been told to use.
func (r *run) couldSearch(ctx context.Context, t *agent.Turn) bool {
	turn := r.session.Events().LastTurn()
	catalog, err := t.Door.Catalog(ctx, t.Scope)
	if err != nil || r.Report != nil || slices.ContainsFunc(slices.Collect(session.All[*event.Rejected](turn)), func(draft *event.Rejected) bool {
		return draft.Verdict == evidence.NotFound
	}) {
		return false
	}
	tools := catalog.MaySearch(t.Scope)
	return len(tools) > 0 && !slices.ContainsFunc(turn.Calls(), func(call session.Call) bool {
		return slices.ContainsFunc(tools, func(tool *door.Tool) bool { return tool.Name == call.Name })
	})
}

// recheck records which files from earlier turns are still as they were shown.
func (r *run) recheck(ctx context.Context, t *agent.Turn) error {
	earlier := r.session.Events().EarlierFiles()
	if len(earlier) == 0 || r.Side {
		return nil
	}
	catalog, err := t.Door.Catalog(ctx, t.Scope)
	if err != nil {
		return err
	}
	r.session.Stage(&event.Rechecked{Unchanged: catalog.Unchanged(ctx, earlier)})
	return nil
}

// awaitsChildren reports whether the answer to the turn's question is still to come.
func (r *run) awaitsChildren() bool {
	return slices.ContainsFunc(r.session.Events().Unreported(), func(c event.ChildSpawned) bool { return c.Origin == r.origin })
}

// finish records the outcome, whatever it is.
func (r *run) finish(ctx context.Context, stop event.Stop, failure error) (session.TurnResult, error) {
	if failure != nil {
		stop = event.StopError
	}
	outcome := r.session.Events().OutcomeGiven(stop, r.accepted)
	if failure != nil {
		outcome.Error = fail.Of(failure)
	}
	r.addWarnings(outcome)
	err := r.session.Commit(ctx, outcome)
	turn := session.Describe(r.session.Key, r.session.Started, r.session.Events())
	if err != nil {
		failure = cmp.Or(failure, err)
		turn.OK, turn.Stop, turn.Error = false, event.StopError, r.host.Failure(failure)
	}
	return turn, failure
}

func (r *run) warn(warning event.Warning) {
	if !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

// addWarnings adds the turn's warnings to those of the evidence check, which anyone may read.
func (r *run) addWarnings(outcome *event.TurnEnded) {
	if broken := r.host.Config.Broken(); broken != nil {
		r.warn(event.Warning{Detail: "the config's last edit is broken, so the one before it holds: " + broken.Error()})
	}
	public := slices.Clone(outcome.Warnings)
	for _, warning := range r.warnings {
		outcome.Warnings = append(outcome.Warnings, warning.String())
		if warning.Public != "" {
			public = append(public, warning.Public)
		}
	}
	if !r.Principal.IsOwner() {
		outcome.SenderWarnings = public
	}
}

// failToBegin ends a turn that could not start. A child's and a report's are recorded, since no caller hears of them.
func (r *run) failToBegin(ctx context.Context, err error) (session.TurnResult, error) {
	if ctx.Err() != nil || r.Report == nil && r.Ancestors == nil {
		return Failed(r.Session, r.host.Failure(err)), err
	}
	r.stageStart(r.Model, cmp.Or(r.Require, evidence.RequireAuto), r.MaxSteps)
	return r.finish(ctx, event.StopError, err)
}

// Failure returns an error with its type and without secrets, for a caller who does not get it from the record.
func (h *Host) Failure(err error) *fail.Error {
	failure := fail.Of(err)
	failure.Message = h.Door.Secrets().Text(failure.Message)
	return failure
}

// Failed returns the document for a turn that never began.
func Failed(key string, err error) session.TurnResult {
	turn := session.TurnResult{Session: key, TurnEnded: *session.Unfinished(), Calls: []session.Call{}}
	turn.Error, turn.Warnings = fail.Of(err), []string{}
	if turn.Error.Type != fail.Cancelled {
		turn.Stop = event.StopError
	}
	return turn
}
