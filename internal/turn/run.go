package turn

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"spoor/internal/agent"
	"spoor/internal/evidence"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

var errTimeLimit = errors.New("the turn's time limit passed")

// run is one request on its way through a host.
type run struct {
	Request
	host     *Host
	session  *session.Session
	warnings []string

	family *family
	// report is set when a child's report started the turn.
	report *report
	// origin is the turn.started of the question that the turn works for.
	origin  int64
	spawned []*child
	// accepted is the check of the draft that ended the turn, which need not be made again.
	accepted *evidence.Report
}

func (r *run) warn(text string) {
	if !slices.Contains(r.warnings, text) {
		r.warnings = append(r.warnings, text)
	}
}

// Run runs one turn. A turn that falls short or is stopped is no error. When something fails,
// the error comes with a turn that says so and holds whatever was recorded.
// Children go on in the background, and each report starts a turn there that the request's watcher does not see.
func (h *Host) Run(ctx context.Context, request Request) (session.Turn, error) {
	f := h.newFamily(h.families.context())
	turn, err := f.ask(ctx, request)
	if f.running > 0 {
		go f.settle()
	} else {
		f.settle()
	}
	return turn, err
}

// RunAndSettle is Run for a caller that waits for the children too. It returns the last turn on the question,
// with the calls and usage of all that ran on the session meanwhile.
func (h *Host) RunAndSettle(ctx context.Context, request Request) (session.Turn, error) {
	f := h.newFamily(h.families.context())
	defer context.AfterFunc(ctx, func() { f.cancel(context.Cause(ctx)) })()
	f.attend(&request)
	turn, err := f.ask(ctx, request)
	f.settle()
	if f.origin == 0 {
		return turn, err
	}
	return f.outcome()
}

// ask runs a caller's turn, after the reports that a dead process left undelivered.
func (f *family) ask(ctx context.Context, request Request) (session.Turn, error) {
	r := &run{Request: request, host: f.host, family: f}
	if err := r.Check(); err != nil {
		return r.unrecorded(err)
	}
	if r.Session == "" {
		r.warm(ctx)
	}
	unlock, err := r.open(ctx)
	defer unlock()
	if err != nil {
		return r.unrecorded(err)
	}
	if !r.Side && !r.OneStep {
		f.reportLost(ctx, r.session)
	}
	return r.play(ctx)
}

// play runs the turn on a session whose lock is held.
func (r *run) play(ctx context.Context) (session.Turn, error) {
	ctx, revoke := context.WithCancel(ctx)
	defer revoke()
	r.session.OnEvent = func(e event.Event) {
		// A request and a call are recorded before they are sent, so this comes in time.
		if e.Seq == r.session.Events().LastSeq() && !r.admits(r.Agent) {
			revoke()
		}
		if r.Watcher.Event != nil {
			r.Watcher.Event(r.session.Key, e)
		}
	}
	release, err := r.family.takeSlot(ctx)
	if err != nil {
		return r.unbegun(ctx, err)
	}
	defer release()
	runtime, t, err := r.begin(ctx)
	if err != nil {
		return r.unbegun(ctx, err)
	}
	limited, cancel := ctx, func() {}
	if t.Terms.Timeout > 0 {
		limited, cancel = context.WithTimeoutCause(ctx, t.Terms.Timeout, errTimeLimit)
	}
	defer cancel()
	stop, err := r.converse(limited, runtime, t)
	if _, storeFailed := errors.AsType[*session.StoreError](err); err != nil && !storeFailed && limited.Err() != nil {
		if stop, err = event.StopCancelled, nil; errors.Is(context.Cause(limited), errTimeLimit) {
			stop = event.StopTimeout
		}
	}
	return r.finish(ctx, stop, err)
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
		turn := r.session.Events().Turn()
		if stop != event.StopAnswered || session.Count[*event.Rejected](turn) >= t.Terms.Repairs || r.awaitsChildren() {
			return stop, nil
		}
		draft := turn.Answer()
		report := r.session.Events().Check(draft)
		smallTalk := r.Conversational && r.report == nil && len(turn.Calls()) == 0 && len(report.Citations) == 0
		if smallTalk || !report.NeedsRepair(evidence.Requirement(t.Terms.Require)) {
			r.accepted = &report
			return stop, nil
		}
		r.session.Stage(&event.Rejected{Draft: draft, Verdict: report.Verdict, Problems: report.Problems, Feedback: report.Feedback()})
	}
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
	unchanged := slices.DeleteFunc(earlier, func(file event.FileVersion) bool {
		return catalog.FileVersion(file.Server, file.Root, file.Path) != file.Version
	})
	r.session.Stage(&event.Rechecked{Unchanged: unchanged})
	return nil
}

// finish records the outcome, whatever it is.
func (r *run) finish(ctx context.Context, stop event.Stop, failure error) (session.Turn, error) {
	if failure != nil {
		stop = event.StopError
	}
	outcome := r.session.Events().OutcomeGiven(stop, r.accepted)
	if failure != nil {
		outcome.Error = FailureOf(failure)
		outcome.Error.Message = r.host.Door.Secrets().Text(outcome.Error.Message)
	}
	if broken := r.host.Config.Broken(); broken != nil && r.Sender == "" {
		r.warn("the config's last edit is broken, so the one before it holds: " + broken.Error())
	}
	outcome.Warnings = append(outcome.Warnings, r.warnings...)
	if err := r.session.Commit(ctx, outcome); err != nil {
		failure = cmp.Or(failure, err)
		outcome.OK, outcome.Stop, outcome.Error = false, event.StopError, FailureOf(failure)
	}
	if failure != nil || stop == event.StopCancelled || stop == event.StopTimeout {
		for _, child := range r.spawned {
			child.cancel(errAbandoned)
		}
	}
	turn := session.Describe(r.session.Key, r.session.Started, r.session.Events())
	r.family.turns = append(r.family.turns, played{turn, failure, r.origin, time.Now()})
	return turn, failure
}

// unbegun ends a turn that could not start. A child's and a report's are recorded, since no caller hears of them.
func (r *run) unbegun(ctx context.Context, err error) (session.Turn, error) {
	if ctx.Err() != nil || r.report == nil && r.family.lineage == nil {
		return r.unrecorded(err)
	}
	r.stageStart(&event.TurnStarted{Agent: r.Agent, Model: r.Model, Require: cmp.Or(r.Require, evidence.RequireAuto), MaxSteps: r.MaxSteps})
	return r.finish(ctx, event.StopError, err)
}

// unrecorded is the outcome of a turn that failed before it began.
func (r *run) unrecorded(err error) (session.Turn, error) {
	turn := Failed(r.Session, err)
	turn.Error.Message = r.host.Door.Secrets().Text(turn.Error.Message)
	return turn, err
}

// Failed returns the document for a turn that never began.
func Failed(key string, err error) session.Turn {
	turn := session.Turn{Session: key, TurnEnded: *session.Unfinished(), Calls: []session.Call{}}
	if turn.Error, turn.Warnings = FailureOf(err), []string{}; turn.Error.Type != FailCancelled {
		turn.Stop = event.StopError
	}
	return turn
}
