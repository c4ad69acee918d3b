package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"spoor/internal/model/modeltest"
)

func TestCheck(t *testing.T) { runScripts(t, "check") }

func TestTheHookSendsTheRealClaudeCLIBackOnce(t *testing.T) {
	tools := os.Getenv("SPOOR_TEST_TOOLS")
	if tools == "" {
		t.Skip("set SPOOR_TEST_TOOLS to a folder with @anthropic-ai/claude-code in node_modules")
	}
	const right, wrong = "It is at src/config.py:4: `TIMEOUT_SECONDS = 30`.", "It is at src/config.py:2: `TIMEOUT_SECONDS = 30`."
	spoor, err := exec.LookPath("spoor") // TestMain puts this build first on the PATH
	if err != nil {
		t.Fatal(err)
	}
	settings := `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "spoor check --hook"}]}]}}`
	for name, answers := range map[string][]string{"right": {right}, "corrected": {wrong, right}, "wrong twice": {wrong, wrong}} {
		t.Run(name, func(t *testing.T) {
			project, api := t.TempDir(), modeltest.New(t)
			for _, err := range []error{
				os.CopyFS(project, os.DirFS("testdata/project")),
				os.Mkdir(filepath.Join(project, ".claude"), 0o700),
				os.WriteFile(filepath.Join(project, ".claude", "settings.json"), []byte(settings), 0o600),
			} {
				if err != nil {
					t.Fatal(err)
				}
			}
			last := answers[len(answers)-1]
			api.Script(modeltest.Say(answers[0]), modeltest.Say(last))
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			claude := exec.CommandContext(ctx, filepath.Join(tools, "node_modules", ".bin", "claude"), "-p", "Where is the timeout set?")
			claude.Dir = project
			claude.Env = []string{
				"HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "PATH=" + filepath.Dir(spoor),
				"ANTHROPIC_BASE_URL=" + api.URL, "ANTHROPIC_API_KEY=dummy-key",
				"CLAUDE_CODE_MAX_RETRIES=0", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			}
			out, err := claude.CombinedOutput()
			requests := api.Requests()
			if err != nil || !strings.Contains(string(out), last) || len(requests) != len(answers) {
				t.Fatalf("%d requests, %v: %s", len(requests), err, out)
			}
			if len(requests) > 1 && !strings.Contains(requests[1].Text(), "`TIMEOUT_SECONDS = 30` is at src/config.py:4") {
				t.Errorf("the model was not told what is wrong: %v", requests[1].Last())
			}
		})
	}
}
