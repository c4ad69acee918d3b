package trajectory

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/lib/clip"
	"spoor/internal/record/event"
)

// rulesOf returns the version of the rules that gave the verdict in an event's body. One session can span releases.
func rulesOf(body json.RawMessage) (int, error) {
	stamp := struct{ Rules int }{Rules: 1}
	err := json.Unmarshal(body, &stamp)
	return stamp.Rules, err
}

// difference says how a recorded outcome departs from what the events give, or is "".
// The wording of problems and warnings is left out, so that a release may improve it.
func difference(recorded, recomputed *event.TurnEnded) string {
	const form = "its %s is recorded as %v, but the events give %v"
	switch {
	case recorded.Verdict != recomputed.Verdict:
		return fmt.Sprintf(form, "verdict", brief(string(recorded.Verdict)), recomputed.Verdict)
	case recorded.OK != recomputed.OK:
		return fmt.Sprintf(form, "ok", recorded.OK, recomputed.OK)
	case codes(recorded.Problems) != codes(recomputed.Problems):
		return fmt.Sprintf(form, "list of problems", brief(codes(recorded.Problems)), brief(codes(recomputed.Problems)))
	case len(recorded.Citations) != len(recomputed.Citations):
		return fmt.Sprintf(form, "number of citations", len(recorded.Citations), len(recomputed.Citations))
	}
	for i, got := range recomputed.Citations {
		was := recorded.Citations[i]
		if was.Path != got.Path || was.Start != got.Start || was.End != got.End || was.OK != got.OK || was.Text != got.Text || was.Call != got.Call ||
			was.Server != got.Server || was.Result != got.Result {
			return fmt.Sprintf("its citation of %s:%d is not what the tools' results give", brief(was.Path), was.Start)
		}
	}
	return ""
}

func codes(problems []evidence.Problem) string {
	codes := make([]string, len(problems))
	for i, problem := range problems {
		codes[i] = problem.Code
	}
	slices.Sort(codes)
	return "[" + strings.Join(slices.Compact(codes), " ") + "]"
}

// brief bounds text from a bundle that goes into a report.
func brief(text string) string { return clip.Marked(text, 200, "…") }
