package eval

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"spoor/internal/config/policy"
	"spoor/internal/evidence"
	"spoor/internal/record/session"
)

// judge returns why a turn does not meet a case, and whether one of the reasons is that its answer is wrong.
func judge(c Case, t session.TurnResult) (reasons []string, wrong bool) {
	for _, cite := range c.Cites {
		if !slices.ContainsFunc(t.Citations, cite.coveredBy) {
			reasons = append(reasons, fmt.Sprintf("no checked citation covers a line of %s that matches %q%s", cite.place(), cite.Match, cited(t)))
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

func (c Cite) place() string {
	if c.Path == "" {
		return "any file"
	}
	return c.Path
}

func cited(t session.TurnResult) string {
	if len(t.Citations) == 0 {
		return ""
	}
	return fmt.Sprintf("; it cites %s:%d", t.Citations[0].Path, t.Citations[0].Start)
}
