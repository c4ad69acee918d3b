package evidence

import (
	"slices"
	"strings"
)

// A small model acts on a few faults and is confused by many.
const maxFeedbackProblems = 3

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
	listed := 0
	for _, p := range r.Problems {
		quote, _, _ := strings.Cut(p.Message, "` ")
		repeats := p.Code == CodeUnseenQuote && strings.Contains(b.String(), quote+"`")
		if listed < maxFeedbackProblems && !repeats && p.Code != CodeNoToolCall {
			b.WriteString("- " + p.Message + "\n")
			listed++
		}
	}
	if r.has(CodeNotObserved) || r.has(CodeStale) {
		b.WriteString("Read a line before you cite it. ")
	}
	b.WriteString("Answer again. " + wanted)
	return b.String()
}

func (r Result) has(code string) bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Code == code })
}
