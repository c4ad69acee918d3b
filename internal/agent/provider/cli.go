package provider

import (
	"strings"

	"spoor/internal/agent/claudecli"
	"spoor/internal/config"
	"spoor/internal/model"
)

const (
	// claudeWindow is what every Claude model holds. The CLI's own figure is a guess for a model that it does not know.
	claudeWindow = 200_000
	claudeReply  = 32_000
)

// OpenCLI prepares a model that the Claude CLI runs. It starts nothing.
func OpenCLI(c *config.Config, terms config.Terms, ref string, settings *config.AgentRuntime) (*claudecli.Runtime, error) {
	name, id, _ := strings.Cut(ref, "/")
	if id == "" || id[0] == '-' {
		return nil, config.Errorf("the model %q has no name after its provider; write it like anthropic/claude-opus-5-5", ref)
	}
	entry := c.Models.Providers[name]
	if err := c.Need("models", "providers", name, "agentRuntime"); err != nil && settings == entry.AgentRuntime {
		return nil, err
	}
	cli, err := claudecli.Find(c, settings)
	if err != nil {
		return nil, err
	}
	info := model.Info{Ref: ref, Window: claudeWindow, WindowSource: "Spoor's default", NativeTools: true}
	if set := window(choice{provider: name, id: id, entry: entry, terms: terms}.settings()); set > 0 {
		info.Window, info.WindowSource = set, "set in the config"
	}
	info.MaxReply = min(claudeReply, info.Window/4)
	return &claudecli.Runtime{CLI: cli, Info: info, Model: id, Silence: timeouts(entry).FirstToken, NativeTools: settings.NativeTools}, nil
}
