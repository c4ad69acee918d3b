package session_test

import (
	"testing"

	"spoor/internal/evidence"
	"spoor/internal/lib/excerpt"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

func TestOnlyAResultThatAModelWasShownIsEvidence(t *testing.T) {
	const text = "See a.py:2: `LIMIT = 30`."
	var lines excerpt.Builder
	lines.WriteLine("a.py", "v1", 2, "LIMIT = 30")
	var (
		asked     = &event.TurnStarted{Question: "where?"}
		calls     = &event.Reply{Calls: []model.Call{{ID: "c1"}}}
		result    = &event.ToolResult{ID: "c1", Success: true, Server: "docs", Observation: lines.String(), Source: &event.Source{Server: "docs", Files: lines.Files()}}
		answers   = &event.Reply{Text: text}
		ended     = &event.TurnEnded{}
		unchanged = &event.Rechecked{Unchanged: []event.FileVersion{{Server: "docs", Path: "a.py", Version: "v1"}}}
	)
	for name, c := range map[string]struct {
		events []event.Data
		want   evidence.Verdict
	}{
		"in this turn":             {[]event.Data{asked, calls, result, answers}, evidence.Verified},
		"in an earlier step":       {[]event.Data{asked, calls, result, ended, asked, answers, unchanged}, evidence.Verified},
		"before the first turn":    {[]event.Data{result, asked, answers, unchanged}, evidence.Unverified},
		"between two turns":        {[]event.Data{asked, ended, result, asked, answers, unchanged}, evidence.Unverified},
		"after the last request":   {[]event.Data{asked, answers, &event.Rejected{Draft: text}, calls, result}, evidence.Unverified},
		"in a request that failed": {[]event.Data{asked, answers, &event.Rejected{Draft: text}, calls, result, &event.Reply{Fault: model.Unreachable}}, evidence.Unverified},
	} {
		s := session.New("s")
		s.Stage(c.events...)
		if got := s.Events().Outcome(event.StopAnswered); got.Verdict != c.want || got.Answer != text {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
