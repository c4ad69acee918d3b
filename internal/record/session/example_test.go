package session_test

import (
	"fmt"

	"spoor/internal/evidence"
	"spoor/internal/lib/excerpt"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// A verdict is a function of the events alone.
func ExampleEvents_Outcome() {
	var shown excerpt.Builder
	shown.WriteLine("config.py", "v1", 4, "TIMEOUT = 30")
	for _, answer := range []string{"config.py:4 `TIMEOUT = 30`", "config.py:999 `TIMEOUT = 30`"} {
		s := session.New("in memory")
		s.Stage(
			&event.TurnStarted{Question: "Where is the timeout set?", Require: evidence.RequireVerified},
			&event.ToolCall{ID: "c1", Name: "devbench__read_file"},
			&event.ToolResult{ID: "c1", Success: true, Server: "devbench", Observation: shown.String(), Source: &event.Source{Files: shown.Files()}},
			&event.Reply{Text: answer},
		)
		fmt.Println(s.Events().Outcome(event.StopAnswered).Verdict)
	}
	// Output:
	// verified
	// unverified
}
