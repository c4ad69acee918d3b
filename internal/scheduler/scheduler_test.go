package scheduler_test

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"spoor/internal/config/policy"
	"spoor/internal/evidence"
	"spoor/internal/lib/fail"
	"spoor/internal/model"
	"spoor/internal/model/modeltest"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/scheduler"
)

const anyAnswer = `agents: {defaults: {evidence: {require: "none"}}}`

func TestARequestWithoutAPrincipalIsRefused(t *testing.T) {
	n := newLab(t, "")
	got, err := n.host().Ask(t.Context(), scheduler.Request{Request: n.request()})
	if err == nil || got.Error.Type != fail.Forbidden || len(n.model.Requests()) > 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestACrashEndsOnlyItsOwnTurn(t *testing.T) {
	for name, crashes := range map[string]func(*session.Session, *event.TurnStarted) bool{
		"a child's":  func(s *session.Session, _ *event.TurnStarted) bool { return s.Started.Parent != "" },
		"a report's": func(_ *session.Session, started *event.TurnStarted) bool { return started.Follows != "" },
	} {
		t.Run(name, func(t *testing.T) {
			n := newLab(t, maySpawn+anyAnswer)
			n.script(spawnCall, says("found"), says("done"))
			host, log := n.host(), &strings.Builder{}
			host.Logger = slog.New(slog.NewTextHandler(log, nil))
			host.Host.Observe = func(s *session.Session, e event.Event) {
				if started, ok := e.Data.(*event.TurnStarted); ok && crashes(s, started) {
					panic("a bug")
				}
			}
			first, _ := askAndWait(t.Context(), host, n.request())
			if first.OK != (name == "a child's") || !strings.Contains(log.String(), "a turn crashed") {
				t.Errorf("got %+v, and the log %q", first, log)
			}
			again := n.request()
			again.Question = "AGAIN"
			if got, err := askAndWait(t.Context(), host, again); err != nil || got.Answer != "done" {
				t.Errorf("the next turn gave %+v, %v", got, err)
			}
		})
	}
}

func TestAReportAfterARestartKeepsItsCallersTerms(t *testing.T) {
	n := newLab(t, maySpawn+anyAnswer)
	child, begun := n.stuck()
	n.script(spawnCall, child, says("done"))
	first, request := n.host(), n.request()
	request.Timeout, request.ToolMode, request.Instructions = new(90*time.Second), "native", "Mention quince."
	if _, err := ask(t.Context(), first, request); err != nil {
		t.Fatal(err)
	}
	<-begun
	first.Close()
	second := n.host()
	n.resume(second)
	second.Shutdown(t.Context())
	report, requests := session.Last[*event.TurnStarted](n.events(second, "s")), n.model.Requests()
	if report.Follows == "" || report.ToolMode != model.Native || report.TimeoutSeconds == nil || *report.TimeoutSeconds != 90 {
		t.Errorf("the report's turn began with %+v", report)
	}
	if last := requests[len(requests)-1]; !isReport(last) || !strings.Contains(string(last.Body), "Mention quince.") {
		t.Errorf("its request was %s", last.Body)
	}
}

func TestAChildTurnsToTheFallbacksForChildren(t *testing.T) {
	n := newLab(t, maySpawn+`agents: {defaults: {subagents: {model: {primary: "ollama/absent", fallbacks: ["ollama/`+modeltest.Model+`"]}}}}`)
	n.script(spawnCall, callsThenSays(readCall, citedAnswer), says(citedAnswer))
	host := n.host()
	if got, err := askAndWait(t.Context(), host, n.request()); err != nil || got.Verdict != evidence.Verified {
		t.Fatalf("got %+v, %v", got, err)
	}
	warnings := session.Last[*event.TurnEnded](n.childEvents(host)).Warnings
	if !slices.ContainsFunc(warnings, func(warning string) bool { return strings.Contains(warning, "ollama/absent failed") }) {
		t.Errorf("the child's warnings are %q", warnings)
	}
}

func TestChildrenAndStreamsLeavePlacesForTheNextSender(t *testing.T) {
	host := newLab(t, "").host()
	for _, c := range []struct {
		name string
		gets int
	}{{"ann", 128}, {"bo", 64}, {"", 32}, {"cy", 16}} {
		held := 0
		for leave, err := host.Hold(t.Context(), policy.SenderOrOwner(c.name)); err == nil; leave, err = host.Hold(t.Context(), policy.SenderOrOwner(c.name)) {
			held++
			t.Cleanup(leave)
		}
		if held != c.gets {
			t.Errorf("%q got %d places", c.name, held)
		}
	}
	if _, err := host.Admit(t.Context(), policy.SenderOrOwner("ann"), record.Job{}); err == nil {
		t.Error("a sender at the limit was admitted")
	}
	place, err := host.Admit(t.Context(), policy.SenderOrOwner("bo"), record.Job{})
	if err != nil || host.Requests() != 241 {
		t.Fatalf("%d places are taken: %v", host.Requests(), err)
	}
	place.Leave()
}
