package eval

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"spoor/internal/config/policy"
	"spoor/internal/evidence"
	"spoor/internal/lib/fail"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

// Status is what became of a case.
type Status string

// The statuses. A case is skipped when its model cannot be reached, and that is never a pass.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Result is one run of one case.
type Result struct {
	Name    string   `json:"name"`
	Run     int      `json:"run"`
	Status  Status   `json:"status"`
	Reasons []string `json:"reasons"`
	Session string   `json:"session"`

	Verdict evidence.Verdict `json:"verdict,omitempty"`
	// Wrong marks an answer that lacks the expected citation or text, or that claims what is not there.
	Wrong          bool        `json:"wrong"`
	FirstCallValid bool        `json:"firstCallValid"`
	Repairs        int         `json:"repairs"`
	Usage          event.Usage `json:"usage"`
	Millis         int64       `json:"ms"`

	model string
}

// Run asks each question repeat times, each in a session of its own, and hands each result to done.
// It stops early only for a fault that every case would share, or when ctx ends.
func Run(ctx context.Context, sched *scheduler.Scheduler, suite *Suite, request turn.Request, repeat int, starting func(Case), done func(Result)) (Scores, error) {
	var results []Result
	for run := 1; run <= repeat; run++ {
		for _, c := range suite.Cases {
			starting(c)
			request.Question = c.Ask
			request.Principal = policy.Owner()
			t, err := sched.Ask(ctx, scheduler.Request{Request: request})
			if ctx.Err() != nil {
				return summarise(suite, results), context.Cause(ctx)
			}
			if err != nil && t.Error.Type != fail.Model && t.Question == "" {
				return summarise(suite, results), err
			}
			result := resultOf(c, t, err)
			result.Run = run
			results = append(results, result)
			done(result)
		}
	}
	return summarise(suite, results), nil
}

func resultOf(c Case, t session.TurnResult, failure error) Result {
	result := Result{Name: c.Name, Status: Passed, Reasons: []string{}, Session: t.Session, Repairs: t.Repairs, Usage: t.Usage, Millis: t.Millis, model: t.Model}
	if kind := model.KindOf(failure); kind == model.Unreachable || kind == model.Missing {
		result.Status, result.Reasons = Skipped, []string{t.Error.Message}
		return result
	}
	reasons, wrong := judge(c, t)
	result.Verdict, result.Wrong = t.Verdict, wrong
	if len(reasons) > 0 {
		result.Status, result.Reasons = Failed, reasons
	}
	result.FirstCallValid = len(t.Calls) > 0 && !slices.Contains([]event.CallError{event.InvalidArguments, event.UnknownTool}, t.Calls[0].Error)
	return result
}

// judge returns why a turn does not meet a case, and whether one of the reasons is that its answer is wrong.
func judge(c Case, t session.TurnResult) (reasons []string, wrong bool) {
	for _, cite := range c.Cites {
		if !slices.ContainsFunc(t.Citations, cite.coveredBy) {
			reasons = append(reasons, fmt.Sprintf("no checked citation covers a line of %s that matches %q%s", cmp.Or(cite.Path, "any file"), cite.Match, cited(t)))
		}
	}
	for _, text := range c.Contains {
		if !strings.Contains(strings.ToLower(t.Answer), strings.ToLower(text)) {
			reasons = append(reasons, fmt.Sprintf("the answer does not contain %q", text))
		}
	}
	wrong = len(reasons) > 0 || c.Verdict == evidence.NotFound && t.Verdict != evidence.NotFound
	switch {
	case t.Error != nil:
		reasons = slices.Insert(reasons, 0, t.Error.Message)
	case c.Verdict != "" && t.Verdict != c.Verdict:
		reasons = slices.Insert(reasons, 0, fmt.Sprintf("the verdict is %s, not %s", t.Verdict, c.Verdict))
	case c.expectsNothing() && !t.OK:
		reasons = append(reasons, fmt.Sprintf("the verdict is %s, short of what ask requires", t.Verdict))
	}
	for _, name := range c.Calls {
		if !slices.ContainsFunc(t.Calls, func(call session.Call) bool { return call.Success && policy.Glob(name, call.Name) }) {
			reasons = append(reasons, name+" never succeeded")
		}
	}
	for _, name := range c.Never {
		if slices.ContainsFunc(t.Calls, func(call session.Call) bool { return policy.Glob(name, call.Name) }) {
			reasons = append(reasons, name+" was attempted")
		}
	}
	return reasons, wrong
}

func (c Case) expectsNothing() bool {
	return c.Verdict == "" && len(c.Cites)+len(c.Contains)+len(c.Calls)+len(c.Never) == 0
}

func (c Cite) coveredBy(citation evidence.Citation) bool {
	return citation.OK && (c.Path == "" || path.Clean(strings.ReplaceAll(c.Path, `\`, "/")) == citation.Path) &&
		slices.ContainsFunc(strings.Split(citation.Text, "\n"), c.Match.MatchString)
}

func cited(t session.TurnResult) string {
	if len(t.Citations) == 0 {
		return ""
	}
	if commit := t.Citations[0].Commit; commit != "" {
		return fmt.Sprintf("; it cites commit %.10s", commit)
	}
	return fmt.Sprintf("; it cites %s:%d", t.Citations[0].Path, t.Citations[0].Start)
}
