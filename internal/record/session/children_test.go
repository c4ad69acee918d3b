package session_test

import (
	"testing"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

func TestAChildsLinesCountOnlyWhileTheyAreKnownToHold(t *testing.T) {
	file := event.FileVersion{Server: "docs", Path: "a.py", Version: "v1"}
	unchanged, nextTurn := &event.Rechecked{Unchanged: []event.FileVersion{file}}, &event.TurnStarted{Question: "again"}
	for name, c := range map[string]struct {
		justRead, want bool
		then           []event.Data
	}{
		"just read":                 {true, true, nil},
		"just read, a turn later":   {true, false, []event.Data{nextTurn}},
		"not rechecked":             {false, false, nil},
		"rechecked":                 {false, true, []event.Data{unchanged}},
		"rechecked, a turn later":   {false, true, []event.Data{nextTurn, unchanged}},
		"trimmed, but the question": {true, true, []event.Data{&event.Trimmed{ReadFrom: 1, KeepFrom: 3}}},
		"trimmed out of the prompt": {false, false, []event.Data{nextTurn, &event.Trimmed{ReadFrom: 3, KeepFrom: 3}, unchanged}},
	} {
		s := session.New("s")
		s.Stage(&event.TurnStarted{Question: "a report", Follows: "where?"}, &event.ChildReported{
			Session: "s:child:a", Status: event.ChildOK, Lines: []event.CitedLines{{FileVersion: file, Start: 2, Text: "LIMIT = 30", Call: "c1", JustRead: c.justRead}},
		})
		s.Stage(c.then...)
		if report := s.Events().Check("See a.py:2: `LIMIT = 30`."); (report.Verdict == evidence.Verified) != c.want {
			t.Errorf("%s: got %s with %v", name, report.Verdict, report.Problems)
		}
	}
}
