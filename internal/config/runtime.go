package config

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ClaudeCLI is the id of the runtime that runs turns on the Claude Code CLI.
const ClaudeCLI = "claude-cli"

// Runtime says what runs a model's turns.
type Runtime struct {
	// Other keys that ask for a node pass the decoder only so that checkRuntime can refuse them by name.
	AgentRuntime *AgentRuntime `json:"agentRuntime" doc:"What runs the turns. Default: Spoor's own loop." ignore:"nodeId host"`
}

// AgentRuntime is a runtime and its settings.
type AgentRuntime struct {
	ID          string            `json:"id" enum:"auto openclaw pi claude-cli" foreign:"true" doc:"claude-cli for the Claude Code CLI. The others mean Spoor's own loop."`
	Node        string            `json:"node" doc:"The node that runs the CLI, under its own login. Default: this machine."`
	Command     string            `json:"command" doc:"The CLI's program. Default claude, from PATH."`
	Env         map[string]Scalar `json:"env" doc:"Variables for the CLI, besides a minimal set."`
	NativeTools []string          `json:"nativeTools" doc:"The CLI's own tools that the model may use, such as Read. They bypass the door and are no evidence."`
}

// CLIRuntime returns the settings of the Claude CLI if it runs a model, or else nil.
// The model's own entry wins over provider/*, and that over the provider's.
func (c *Config) CLIRuntime(terms Terms, ref string) *AgentRuntime {
	provider := c.Entry(ref)
	for _, runtime := range []Runtime{terms.Entry(ref).Runtime, terms.Entry(provider.Name + "/*").Runtime, provider.Runtime} {
		if settings := runtime.AgentRuntime; settings != nil && settings.ID == ClaudeCLI {
			return settings
		} else if settings != nil {
			return nil
		}
	}
	if provider.Name == ClaudeCLI { // OpenClaw's older spelling
		return &AgentRuntime{ID: ClaudeCLI}
	}
	return nil
}

func (d *decoder) checkRuntimes(c *Config) {
	for _, name := range slices.Sorted(maps.Keys(c.Models.Providers)) {
		d.checkRuntime(c, c.Models.Providers[name].AgentRuntime, name, keyPath{"models", "providers", name, "agentRuntime"})
	}
	checkModels := func(models map[string]ModelEntry, path keyPath) {
		for _, ref := range slices.Sorted(maps.Keys(models)) {
			provider, _, _ := strings.Cut(ref, "/")
			d.checkRuntime(c, models[ref].AgentRuntime, provider, path.with("models", ref, "agentRuntime"))
		}
	}
	checkModels(c.Agents.Defaults.Models, keyPath{"agents", "defaults"})
	for _, id := range slices.Sorted(maps.Keys(c.Agents.Entries)) {
		path := keyPath{"agents", "entries", id}
		if i := slices.IndexFunc(c.Agents.List, func(agent Agent) bool { return agent.ID == id }); i >= 0 {
			path = keyPath{"agents", "list", strconv.Itoa(i)}
		}
		checkModels(c.Agents.Entries[id].Models, path)
	}
}

func (d *decoder) checkRuntime(c *Config, runtime *AgentRuntime, provider string, path keyPath) {
	if runtime == nil {
		return
	}
	for _, key := range []string{"nodeId", "host"} {
		if _, set := d.offsets[path.with(key).id()]; set {
			d.fail(path.with(key), "to run the CLI on a node, name it in agentRuntime.node; otherwise remove this key")
		}
	}
	if _, set := d.offsets[path.with("node").id()]; set {
		if c.Gateway.Auth.Nodes == nil {
			d.fail(path.with("node"), "there is no node %q; give it a token under gateway.auth.nodes, or remove this key", runtime.Node)
		}
		d.checkNodeName(c, runtime.Node, path.with("node"))
		d.forbid(path, "a node, which takes only what its own nodeHost.agentRuns.claude says", "command", "env", "nativeTools")
	}
	switch {
	case runtime.ID != ClaudeCLI && (runtime.ID == "" || runtime.Command+runtime.Node != "" || runtime.Env != nil || runtime.NativeTools != nil):
		d.fail(path.with("id"), `write id: "claude-cli" to run this model on the Claude CLI, or remove agentRuntime`)
	case runtime.ID == ClaudeCLI && !strings.EqualFold(provider, "anthropic") && provider != ClaudeCLI && runtime.Node == "" && runtime.Env["ANTHROPIC_BASE_URL"] == "":
		d.fail(path, "the Claude CLI would send this model's turns to Anthropic. Name the model anthropic/ID, or give its server in env.ANTHROPIC_BASE_URL")
	}
	for _, name := range slices.Sorted(maps.Keys(runtime.Env)) {
		if name == "" || strings.Contains(name, "=") || strings.Contains(name+string(runtime.Env[name]), "\x00") {
			d.fail(path.with("env", name), "this cannot be a variable: its name is empty or holds =, or it holds a NUL")
		}
	}
	for i, tool := range runtime.NativeTools {
		switch at := path.with("nativeTools", strconv.Itoa(i)); {
		case tool == "" || tool[0] > 'Z' || strings.Trim(strings.ToLower(tool), "abcdefghijklmnopqrstuvwxyz") != "":
			d.fail(at, "%q is not the name of one of the CLI's tools; write it as the CLI does, such as Read, Grep or Bash", tool)
		case slices.Contains([]string{"Agent", "Task", "Workflow"}, tool):
			d.fail(at, "%s starts agents whose calls Spoor could not record; allow sessions_spawn instead", tool)
		}
	}
}
