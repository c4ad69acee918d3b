package trajectory

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"spoor/internal/model"
	"spoor/internal/record/event"
)

// unruly has all that does not fit ATIF's pattern of a reply, its calls and their results.
func unruly() *record {
	r := newRecord().add(&event.Imported{Role: model.User, Text: "Hello"}, &event.Imported{Role: model.Assistant, Text: "Hi"})
	r.ask("Привет").call(`"not an object"`).add(&event.Approval{ID: "c1", Asked: true}, &event.ToolResult{ID: "c1", Error: event.Denied, Observation: "No."})
	r.add(&event.Reply{Calls: []model.Call{{ID: "s1"}}}, &event.ToolSearch{ID: "s1", Query: "read", Observation: "found"})
	r.add(&event.ToolCall{ID: "n1", Name: "Read", Args: json.RawMessage(`{}`), Native: true}, &event.Reply{Fault: model.Empty}, &event.Notice{Text: "Go on."})
	return r.add(&event.ToolResult{ID: "n1", Success: true, Observation: "late"}).call(`{}`).ask("After a kill").answer("NOT FOUND")
}

// outline gives each step as its source, calls, results and verdict.
func outline(t *testing.T, r *record) string {
	dir := t.TempDir()
	_, err := WriteATIF(dir, sessionOf(r.stored()))
	check(t, err)
	var document struct{ Steps []step }
	check(t, json.Unmarshal([]byte(readFile(t, dir, atifFile)), &document))
	var steps []string
	for _, s := range document.Steps {
		words := []string{s.Source}
		for _, call := range s.Calls {
			words = append(words, call.ID+string(call.Arguments))
		}
		for _, result := range s.Observation.Results {
			words = append(words, fmt.Sprint(result.CallID, "=", result.Extra["error"]))
		}
		if verdict, ok := s.Extra["verdict"].(string); ok {
			words = append(words, verdict)
		}
		steps = append(steps, strings.ReplaceAll(strings.Join(words, " "), "<nil>", "ok"))
	}
	return strings.Join(steps, ", ")
}

func TestStepsFollowTheRecord(t *testing.T) {
	for want, r := range map[string]*record{
		`system, user, agent c1{"path":"src/config.py"} c1=ok, agent unverified, system, agent verified`:                                                 repaired(),
		`user, agent, system, user, agent c1{} c1=denied, agent =ok, agent n1{} n1=ok, agent, system, agent c2{} c2=interrupted, user, agent unverified`: unruly(),
		`agent c1{} c1=ok, agent c2{} c2=ok`: callsAlone(5),
		`system`:                             newRecord(),
	} {
		if got := outline(t, r); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestHarborAcceptsOurTrajectories(t *testing.T) {
	tools := os.Getenv("SPOOR_TEST_TOOLS")
	if tools == "" {
		t.Skip("SPOOR_TEST_TOOLS is unset")
	}
	validate := func(dir string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), filepath.Join(tools, "venv/bin/python"), "-m", "harbor.utils.trajectory_validator", filepath.Join(dir, atifFile))
		cmd.Env = []string{"HOME=" + dir, "PYTHONUTF8=1"}
		return cmd.CombinedOutput()
	}
	dir := t.TempDir()
	for _, r := range []*record{newRecord(), callsAlone(5), unruly(), repaired()} {
		_, err := WriteATIF(dir, sessionOf(r.stored()))
		check(t, err)
		if said, err := validate(dir); err != nil {
			t.Errorf("%v: %s", err, said)
		}
	}
	writeFile(t, strings.Replace(readFile(t, dir, atifFile), `"step_id":2`, `"step_id":7`, 1), dir, atifFile)
	if said, err := validate(dir); err == nil || !strings.Contains(string(said), "step_id") {
		t.Errorf("the validator lets a wrong file through: %s", said)
	}
}
