package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"spoor/internal/model/modeltest"
)

// No script here starts a real Claude CLI: each names a stand-in or a path that does not exist.
func TestRuntimes(t *testing.T) { runScripts(t, "runtime") }

func TestTheBundleOfAClaudeCLISessionChecksOut(t *testing.T) {
	tools := os.Getenv("SPOOR_TEST_TOOLS")
	if tools == "" {
		t.Skip("SPOOR_TEST_TOOLS is not set")
	}
	t.Parallel()
	api, env, bundle := modeltest.New(t), map[string]string{}, filepath.Join(t.TempDir(), "bundle")
	spoor := spoorIn(t, env)
	const key, file = "dummy-key-0123456789", `{"path":"src/config.py"}`
	read, answer := modeltest.Call("mcp__spoor__devbench__read_file", file), modeltest.Say("It is set at src/config.py:4: `TIMEOUT_SECONDS = 30`.")
	native := modeltest.Call("Read", `{"file_path":"src/config.py"}`)
	for _, turn := range []struct {
		deny   string
		args   []string
		script []modeltest.Step
	}{
		{"", nil, []modeltest.Step{native, answer}},
		{"", nil, []modeltest.Step{read.And("Bash", `{}`).And("mcp__spoor__devbench__read_file", `{}`), answer}},
		{"", []string{"--side"}, []modeltest.Step{modeltest.Say("Thirty.")}},
		{`"*list*"`, []string{"--max-steps", "1"}, []modeltest.Step{read, answer}},
		{"", nil, []modeltest.Step{modeltest.Fail(401, "invalid key "+key)}},
	} {
		saveConfig(t, env, fmt.Sprintf(`{tools: {deny: [%s]}, agents: {defaults: {evidence: {repairs: 0}, models: {"anthropic/claude-opus-5-5": {agentRuntime: {
			id: "claude-cli", command: %q, nativeTools: ["Read"], env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_API_KEY: %q, CLAUDE_CODE_MAX_RETRIES: 0}}}}}}}`,
			turn.deny, filepath.Join(tools, "node_modules/.bin/claude"), api.URL, key))
		api.Script(turn.script...)
		out, err := spoor(append([]string{"ask", "--session", "s", "Where is the timeout?"}, turn.args...)...).CombinedOutput()
		t.Logf("%v: %s", err, out)
	}
	if out, err := spoor("sessions", "export-trajectory", "--session-key", "s", "--output", bundle).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	var report struct {
		CallCount int
		Turns     []struct{ Verdict string }
	}
	out, err := spoor("verify", bundle, "--json").Output()
	if err != nil || json.Unmarshal(out, &report) != nil || fmt.Sprint(report) != "{5 [{unverified} {verified} {verified} {unverified}]}" {
		t.Errorf("%v: %s", err, out)
	}
	if events, err := os.ReadFile(filepath.Join(bundle, "events.jsonl")); err != nil || strings.Contains(string(events), key) {
		t.Errorf("the bundle cannot be read, or holds the key: %v", err)
	}
}
