package trajectory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	// maxWindowBytes bounds the events between two trims, which a model's window keeps far smaller.
	maxWindowBytes = 256 << 20
	maxTurns       = 1_000_000
	maxOpenCalls   = 10_000
)

// replay recomputes a session's verdicts. Its window holds the same events that session.Load gave each turn.
type replay struct {
	manifest Manifest
	rules    int
	report   Verification
	project  *project

	window  session.Events
	sizes   []int // of each event in window
	bytes   int
	open    openCalls
	derived bool
}

func newReplay(m Manifest, options Options, rules int) *replay {
	r := &replay{manifest: m, rules: rules, report: Verification{
		SessionKey: m.SessionKey, SessionID: m.SessionID, PublicKey: m.PublicKey, Pinned: options.Signer != nil, EventCount: m.EventCount, Turns: []CheckedTurn{},
	}}
	if options.Root != nil {
		r.project = newProject(options)
		r.report.Files = &r.project.Files
	}
	return r
}

func (r *replay) add(l line) error {
	data, err := decode(l.Type, l.Data)
	if err == nil {
		err = r.follow(l, data)
	}
	if _, named := errors.AsType[*Fault](err); err != nil && !named {
		return faultf(FaultDamaged, l.Seq, "line %d of %s cannot be part of a record: %s", l.Seq, eventsFile, brief(err.Error()))
	} else if err != nil {
		return err
	}
	if data == nil {
		r.report.UnknownEvents++
	} else if r.manifest.TurnCount > 0 { // an MCP host's session has only calls, and is never trimmed
		r.window = append(r.window, event.Event{Seq: l.Seq, Data: data})
		r.sizes = append(r.sizes, len(l.Data))
		r.bytes += len(l.Data)
	}
	if r.bytes > maxWindowBytes || len(r.report.Turns) > maxTurns || len(r.open) > maxOpenCalls {
		return faultf(FaultTooLarge, l.Seq, "at line %d it passes a limit: %d MiB of events between two trims, %d turns, or %d calls without a result",
			l.Seq, maxWindowBytes>>20, maxTurns, maxOpenCalls)
	}
	return nil
}

// decode returns nil for a type that a later version added.
func decode(of event.Type, body []byte) (event.Data, error) {
	e, err := event.Stored{Type: of, Body: body}.Decode()
	if errors.Is(err, event.ErrEssential) {
		return nil, faultf(FaultNewer, 0, "it has an event of a type that %v", event.ErrEssential)
	}
	if _, unknown := e.Data.(*event.Unknown); unknown {
		return nil, nil
	}
	return e.Data, err
}

func (r *replay) follow(l line, data event.Data) error {
	result, _ := data.(*event.ToolResult)
	r.derived = r.derived || l.Derived
	switch {
	case r.derived && (!l.Derived || result == nil || result.Success || result.Error != event.Interrupted):
		return errors.New("an export adds only interrupted results, and only at the end")
	case (l.Seq == 1) != (l.Type == event.TypeSessionStarted):
		return errors.New("a session has one session.started, which comes first")
	}
	switch data := data.(type) {
	case *event.SessionStarted:
		if data.ID != r.manifest.SessionID {
			return errors.New("the manifest names another session")
		}
		if r.project != nil {
			r.project.sessionRoot = data.Root
		}
	case *event.TurnStarted:
		return r.beginTurn(l.Seq, data)
	case *event.ToolCall:
		r.open = append(r.open, callRef{ID: brief(data.ID)})
		r.report.CallCount++
	case *event.ToolResult:
		if !r.open.settle(brief(data.ID)) {
			return fmt.Errorf("no call %s waits for this result", data.ID)
		}
	case *event.Rejected:
		return r.checkDraft(l, data)
	case *event.TurnEnded:
		return r.endTurn(l, data)
	}
	return nil
}

func (r *replay) beginTurn(seq int64, started *event.TurnStarted) error {
	if len(r.report.Turns) >= r.manifest.TurnCount {
		return errors.New("the manifest counts fewer turns")
	}
	if trim := session.Last[*event.Trimmed](r.window); trim != nil {
		r.forgetBefore(trim.ReadFrom)
	}
	unfinished := session.Unfinished()
	r.report.Turns = append(r.report.Turns, CheckedTurn{Seq: seq, Question: brief(started.Question), Verdict: unfinished.Verdict, Stop: unfinished.Stop})
	return nil
}

func (r *replay) forgetBefore(seq int64) {
	drop, _ := slices.BinarySearchFunc(r.window, seq, func(e event.Event, seq int64) int { return cmp.Compare(e.Seq, seq) })
	// Keep the last context event: a turn that runs without reloading the session does not record a new one.
	for head := drop - 1; head >= 0; head-- {
		if r.window[head].Data.Type() == event.TypeContext {
			drop--
			r.window[drop].Data, r.sizes[drop], r.sizes[head] = r.window[head].Data, r.sizes[head], r.sizes[drop]
			break
		}
	}
	for _, size := range r.sizes[:drop] {
		r.bytes -= size
	}
	r.window, r.sizes = slices.Delete(r.window, 0, drop), slices.Delete(r.sizes, 0, drop)
}

// running returns the turn that an event belongs to.
func (r *replay) running() (*CheckedTurn, error) {
	if turns := r.report.Turns; len(turns) > 0 && !turns[len(turns)-1].Finished {
		return &turns[len(turns)-1], nil
	}
	return nil, errors.New("it holds a verdict, but no turn is running")
}

func (r *replay) checkDraft(l line, draft *event.Rejected) error {
	if _, err := r.running(); err != nil {
		return err
	}
	answer := r.window.LastTurn().Answer()
	recomputed := r.window.Check(answer)
	return r.compare(l, "a rejected draft of turn",
		&event.TurnEnded{Answer: draft.Draft, Verdict: draft.Verdict, Problems: draft.Problems},
		&event.TurnEnded{Answer: answer, Verdict: recomputed.Verdict, Problems: recomputed.Problems})
}

func (r *replay) endTurn(l line, recorded *event.TurnEnded) error {
	turn, err := r.running()
	if err != nil {
		return err
	}
	recomputed := r.window.Outcome(recorded.Stop)
	if err := r.compare(l, "turn", recorded, recomputed); err != nil {
		return err
	}
	turn.Finished, turn.Verdict, turn.Stop = true, recomputed.Verdict, event.Stop(brief(string(recorded.Stop)))
	if recorded.Verdict != recomputed.Verdict {
		turn.EarlierVerdict = evidence.Verdict(brief(string(recorded.Verdict)))
	}
	if r.project != nil {
		r.project.compare(len(r.report.Turns), recomputed.Citations, r.window)
	}
	return nil
}

// compare fails if a recorded outcome is not the recomputed one. One from earlier rules may differ. That is safe,
// since the report gives the recomputed verdict.
func (r *replay) compare(l line, what string, recorded, recomputed *event.TurnEnded) error {
	rules, err := rulesOf(l.Data)
	if err != nil || rules < 1 || rules > r.manifest.Rules {
		return errors.New("its version of the rules is not one that the manifest allows")
	}
	differs := ""
	if recorded.Answer != recomputed.Answer {
		differs = "its recorded answer is not what the model replied"
	} else if rules == r.rules {
		differs = difference(recorded, recomputed)
	}
	if differs != "" {
		return faultf(FaultVerdict, l.Seq, "%s %d (line %d of %s): %s", what, len(r.report.Turns), l.Seq, eventsFile, differs)
	}
	return nil
}

func (r *replay) finish() (Verification, error) {
	switch {
	case len(r.open) > 0:
		return Verification{}, faultf(FaultDamaged, 0, "call %s has no result in %s", r.open[0].ID, eventsFile)
	case len(r.report.Turns) != r.manifest.TurnCount:
		return Verification{}, faultf(FaultDamaged, 0, "the manifest counts %d turns, and %s holds %d", r.manifest.TurnCount, eventsFile, len(r.report.Turns))
	}
	r.report.OK = true
	return r.report, nil
}
