package claudecli

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// callLimitMillis is a day: the door has the time limits, and the CLI's own is a minute.
const callLimitMillis = 24 * 3600 * 1000

type object = map[string]any

// launch is what one process is started with. Its exported fields are all that a node takes from a gateway.
type launch struct {
	ID     string `json:"id"`
	Model  string `json:"model"`
	System string `json:"system"`
	Steps  int    `json:"steps"`
	Resume bool   `json:"resume"`
	// Side leaves no transcript.
	Side bool `json:"side"`
	// Token is the bridge's, or "" when there are no tools.
	Token string `json:"token"`

	bridgeURL string
	// native tools run in root. writePlugin is called if they include Skill.
	native      []string
	root        string
	writePlugin func(folder string) error
}

// command writes what the CLI reads into scratch, and returns the command that starts it.
func (c CLI) command(l launch, scratch string) (*exec.Cmd, error) {
	var failures error
	file := func(name string, content []byte) string {
		path := filepath.Join(scratch, name)
		failures = errors.Join(failures, os.WriteFile(path, content, 0o600))
		return path
	}
	jsonFile := func(name string, content object) string {
		encoded, _ := json.Marshal(content) // it holds only strings, numbers and booleans
		return file(name, encoded)
	}
	// The env block of ~/.claude.json wins over the process's, and only this one wins over that.
	settings := object{
		"disableAllHooks": true, "autoMemoryEnabled": false, "disableClaudeAiConnectors": true,
		"disableSkillShellExecution": true, "crossSessionInbound": "refuse", "env": c.isolation(),
	}
	cmd := exec.Command(c.Path, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-partial-messages",
		"--tools", strings.Join(l.native, ","), "--strict-mcp-config", "--permission-mode", "dontAsk", "--no-chrome",
		"--setting-sources", "", "--settings", jsonFile("settings.json", settings),
		"--system-prompt-file", file("system.txt", []byte(l.System)), "--system-prompt-snapshot", "off",
		"--model", l.Model, "--max-turns", strconv.Itoa(l.Steps))
	switch {
	case l.Side:
		cmd.Args = append(cmd.Args, "--no-session-persistence")
	case l.Resume:
		cmd.Args = append(cmd.Args, "--resume", l.ID)
	default:
		cmd.Args = append(cmd.Args, "--session-id", l.ID)
	}
	if slices.Contains(l.native, skillTool) {
		plugin := filepath.Join(scratch, "plugin")
		cmd.Args, failures = append(cmd.Args, "--plugin-dir", plugin), errors.Join(failures, l.writePlugin(plugin))
	} else {
		cmd.Args = append(cmd.Args, "--disable-slash-commands")
	}
	// The CLI logs tool errors in its cache, which should not outlast the session.
	cmd.Dir, cmd.Env = filepath.Dir(scratch), c.environment(map[string]string{"XDG_CACHE_HOME": scratch})
	if len(l.native) > 0 {
		cmd.Dir, cmd.Env = l.root, c.environment(nil)
	}
	var allowed []string
	for _, tool := range l.native {
		if rule := permission(tool); rule != "" {
			allowed = append(allowed, rule)
		}
	}
	if l.Token != "" {
		// The CLI expands the variable, so the token is in no file and no argument.
		server := object{
			"type": "http", "url": l.bridgeURL, "headers": object{"Authorization": "Bearer ${" + tokenVariable + "}"},
			"timeout": callLimitMillis, "alwaysLoad": true,
		}
		cmd.Args = append(cmd.Args, "--mcp-config", jsonFile("mcp.json", object{"mcpServers": object{bridgeName: server}}))
		cmd.Env, allowed = append(cmd.Env, tokenVariable+"="+l.Token), append(allowed, bridgePrefix+"*")
	}
	if len(allowed) > 0 {
		cmd.Args = append(cmd.Args, "--allowedTools", strings.Join(allowed, ","))
	}
	return cmd, failures
}
