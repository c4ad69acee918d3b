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

	"spoor/internal/agent"
)

// callLimitMillis is a day: the door has the time limits, and the CLI's own is a minute.
const callLimitMillis = 24 * 3600 * 1000

type object = map[string]any

// command writes what the CLI reads into scratch, and returns the command that starts it. bridge may be nil.
func (r *Runtime) command(t *agent.Turn, p *plan, bridge *bridge, scratch string) (*exec.Cmd, error) {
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
		"disableSkillShellExecution": true, "crossSessionInbound": "refuse", "env": r.isolation(),
	}
	cmd := exec.Command(r.Path, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-partial-messages",
		"--tools", strings.Join(p.native, ","), "--strict-mcp-config", "--permission-mode", "dontAsk", "--no-chrome",
		"--setting-sources", "", "--settings", jsonFile("settings.json", settings),
		"--system-prompt-file", file("system.txt", []byte(p.system)), "--system-prompt-snapshot", "off",
		"--model", r.Model, "--max-turns", strconv.Itoa(p.steps))
	switch {
	case t.Side:
		cmd.Args = append(cmd.Args, "--no-session-persistence")
	case p.resumed:
		cmd.Args = append(cmd.Args, "--resume", p.ID)
	default:
		cmd.Args = append(cmd.Args, "--session-id", p.ID)
	}
	if slices.Contains(p.native, skillTool) {
		plugin := filepath.Join(scratch, "plugin")
		cmd.Args, failures = append(cmd.Args, "--plugin-dir", plugin), errors.Join(failures, r.writePlugin(plugin, t.Door.Secrets()))
	} else {
		cmd.Args = append(cmd.Args, "--disable-slash-commands")
	}
	// The CLI logs tool errors in its cache, which should not outlast the session.
	cmd.Dir, cmd.Env = filepath.Dir(scratch), r.environment(map[string]string{"XDG_CACHE_HOME": scratch})
	if len(p.native) > 0 {
		cmd.Dir, cmd.Env = t.Scope.Root(), r.environment(nil)
	}
	var allowed []string
	for _, tool := range p.native {
		if rule := permission(tool); rule != "" {
			allowed = append(allowed, rule)
		}
	}
	if bridge != nil {
		// The CLI expands the variable, so the token is in no file and no argument.
		server := object{
			"type": "http", "url": bridge.url, "headers": object{"Authorization": "Bearer ${" + tokenVariable + "}"},
			"timeout": callLimitMillis, "alwaysLoad": true,
		}
		cmd.Args = append(cmd.Args, "--mcp-config", jsonFile("mcp.json", object{"mcpServers": object{bridgeName: server}}))
		cmd.Env, allowed = append(cmd.Env, tokenVariable+"="+bridge.token), append(allowed, bridgePrefix+"*")
	}
	if len(allowed) > 0 {
		cmd.Args = append(cmd.Args, "--allowedTools", strings.Join(allowed, ","))
	}
	return cmd, failures
}
