package evidence_test

import (
	"fmt"

	"spoor/internal/evidence"
)

func Example() {
	read := evidence.Observation{
		Call:       "c1",
		Text:       "2 | TIMEOUT = 30",
		Lines:      []evidence.Line{{Path: "config.py", Number: 2, Text: "TIMEOUT = 30"}},
		AboutFiles: true,
	}
	for _, answer := range []string{
		"config.py:2 has `TIMEOUT = 30`.",
		"config.py:2 has `TIMEOUT = 60`.",
		"The timeout is thirty seconds.",
	} {
		report := evidence.Check(evidence.Input{Answer: answer, Observations: []evidence.Observation{read}})
		fmt.Println(report.Verdict)
		for _, problem := range report.Problems {
			fmt.Println("-", problem.Code)
		}
	}
	// Output:
	// verified
	// unverified
	// - quote_mismatch
	// - unseen_quote
	// observed
	// - no_citation
}
