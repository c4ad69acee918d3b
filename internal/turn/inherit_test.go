package turn

import (
	"os"
	"slices"
	"testing"

	"spoor/internal/agent"
	"spoor/internal/config"
	"spoor/internal/door"
)

func TestAChildGetsOnlyTheNativeToolsOfItsParent(t *testing.T) {
	c, err := config.Parse(config.Location{Home: t.TempDir(), Path: "spoor.json"}, []byte(`{agents: {entries: {
		local: {model: "ollama/small"},
		reader: {model: "anthropic/a", models: {"anthropic/a": {agentRuntime: {id: "claude-cli", nativeTools: ["Read"]}}}},
		shell: {model: {primary: "anthropic/b", fallbacks: ["anthropic/c"]}, models: {"anthropic/*": {agentRuntime: {id: "claude-cli", nativeTools: ["Bash", "Read"]}}}},
	}}}`), os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	for parent, want := range map[string][]string{"local": nil, "reader": {"Read"}, "shell": {"Bash", "Read"}} {
		above, _ := c.Terms(parent)
		terms, _ := c.Terms("shell")
		(*lineage)(nil).below(c, &agent.Turn{Terms: above, Scope: door.Scope{Agent: parent, Model: above.Model}}, c.ChildLimits(parent, "")).narrowNative(c, terms)
		for _, ref := range []string{"anthropic/b", "anthropic/c"} {
			if got := c.CLIRuntime(terms, ref).NativeTools; !slices.Equal(got, want) {
				t.Errorf("under %s, %s has %v, want %v", parent, ref, got, want)
			}
		}
	}
}
