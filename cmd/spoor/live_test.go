package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"testing"

	"spoor/internal/model/tinymodel"
	"spoor/internal/record/session"
)

func askOnce(t *testing.T, args ...string) session.TurnResult {
	cmd := exec.CommandContext(t.Context(), "spoor", append([]string{"ask", "--json", "--root", "testdata/project"}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "SPOOR_HOME="+t.TempDir(), "SPOOR_CONFIG="), t.Output()
	out, _ := cmd.Output() // the document says how it went
	var turn session.TurnResult
	if err := json.Unmarshal(out, &turn); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return turn
}

func TestAQuestionGoesThroughARealOllama(t *testing.T) {
	tiny := tinymodel.Model{First: tinymodel.Call("devbench__read_file", `{"path":"src/config.py"}`), AfterTool: "src/config.py:5: `RETRIES = 2`"}
	t.Setenv("OLLAMA_HOST", tiny.Ollama(t))
	if turn := askOnce(t, "How many retries?"); !turn.OK || turn.Model != "ollama/"+tinymodel.Name {
		t.Errorf("got %+v", turn)
	}
}

// It uses the model that `spoor ask` would choose at $OLLAMA_HOST.
func TestATrainedModelMakesASuccessfulCall(t *testing.T) {
	if os.Getenv("SPOOR_LIVE") != "1" {
		t.Skip("set SPOOR_LIVE=1 to ask a trained model")
	}
	turn := askOnce(t, "What is the timeout in seconds?")
	if t.Logf("%s, %s: %s", turn.Model, turn.Verdict, turn.Answer); !slices.ContainsFunc(turn.Calls, func(c session.Call) bool { return c.Success }) {
		t.Errorf("no call succeeded: %+v", turn)
	}
}
