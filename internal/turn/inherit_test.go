package turn

import (
	"os"
	"slices"
	"testing"

	"spoor/internal/agent"
	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/record/event"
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
		ancestor := asAncestor(c, &agent.Turn{Terms: above, Scope: door.NewScope(policy.Owner(), above, "")})
		inheritNativeTools(c, terms, []event.Ancestor{ancestor})
		for _, ref := range []string{"anthropic/b", "anthropic/c"} {
			if got := c.CLIRuntime(terms, ref).NativeTools; !slices.Equal(got, want) {
				t.Errorf("under %s, %s has %v, want %v", parent, ref, got, want)
			}
		}
	}
}
