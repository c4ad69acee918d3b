package evidence

// Check gives the verdict on an answer. So far it applies rule 1 only, and so verifies nothing.
func Check(in Input) Report {
	r := Report{Verdict: Observed, Problems: []Problem{}, Warnings: []string{}, Citations: []Citation{}}
	if len(in.Observations) == 0 {
		r.Verdict = Unverified
		r.Problems = append(r.Problems, Problem{CodeNoToolCall, "No tool call succeeded."})
	}
	return r
}
