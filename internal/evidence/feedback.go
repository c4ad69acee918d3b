package evidence

import (
	"slices"
	"strings"
)

// Feedback is the repair message for the model, or empty when no rule is broken.
// It holds no example, because a small model would copy it.
func (r Result) Feedback() string {
	if len(r.Problems) == 0 {
		return ""
	}
	const wanted = "Give the file path, a colon and the line number, then that line's exact text in backticks. " +
		"If you cannot find it, begin with NOT FOUND."
	if r.has(CodeNoToolCall) && !r.has(CodeStale) {
		return "Not accepted: you have not looked yet. Call a tool first, then answer.\n" + wanted
	}
	var b strings.Builder
	b.WriteString("Not accepted:\n")
	for _, p := range r.Problems {
		if p.Code != CodeNoToolCall && p.Code != CodeUnseenQuote { // an unseen value has a mismatch too
			b.WriteString("- " + p.Message + "\n")
		}
	}
	if r.has(CodeNotObserved) || r.has(CodeStale) {
		b.WriteString("Read a line before you cite it. ")
	}
	if r.sawCommit {
		b.WriteString("Cite a commit by its hash, then exact text of it in backticks, with no line number. ")
	}
	b.WriteString("Answer again. " + wanted)
	return b.String()
}

func (r Result) has(code string) bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Code == code })
}
