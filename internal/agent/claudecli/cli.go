package claudecli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"spoor/internal/config"
	"spoor/internal/lib/subprocess"
	"spoor/internal/model"
)

// startLimit is how long the CLI may take to come up. It gives a bridge that hangs about 25 seconds.
const startLimit = time.Minute

// CLI is the user's program, and how it is started.
type CLI struct {
	// Path is absolute, and Home is Spoor's own folder.
	Path, Home string
	Env        map[string]string
}

// Find looks for the program that the settings name.
func Find(c *config.Config, settings *config.AgentRuntime) (CLI, error) {
	command := cmp.Or(settings.Command, "claude")
	if strings.ContainsAny(command, `/\`) {
		command = c.Resolve(command)
	}
	path, err := exec.LookPath(command)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return CLI{}, model.Faultf(model.Unreachable, "cannot find the Claude CLI (%v). Install Claude Code, or give its path in agentRuntime.command", err)
	}
	cli := CLI{Path: path, Env: map[string]string{}}
	if folder := os.Getenv("CLAUDE_CONFIG_DIR"); folder != "" { // the login is there
		cli.Env["CLAUDE_CONFIG_DIR"] = folder
	}
	for name, value := range settings.Env {
		cli.Env[name] = string(value)
	}
	if folder := cli.Env["CLAUDE_CONFIG_DIR"]; folder != "" { // the CLI runs in another folder
		if cli.Env["CLAUDE_CONFIG_DIR"], err = filepath.Abs(config.ExpandHome(folder)); err != nil {
			return cli, err
		}
	}
	cli.Home, err = filepath.Abs(c.Home)
	return cli, err
}

// stateFolder is where the CLI keeps its transcripts.
func (c CLI) stateFolder() string {
	home, _ := os.UserHomeDir() // without one, transcripts are just not found
	return cmp.Or(c.Env["CLAUDE_CONFIG_DIR"], filepath.Join(cmp.Or(c.Env["HOME"], home), ".claude"))
}

// workFolder is where the CLI runs, so that it neither looks at the project nor lists Spoor's sessions among the user's.
func workFolder(home string) string { return filepath.Join(home, config.ClaudeCLI) }

// isolation is what no setting may undo.
func (c CLI) isolation() map[string]string {
	direct := strings.TrimPrefix(cmp.Or(c.Env["NO_PROXY"], c.Env["no_proxy"])+",127.0.0.1", ",")
	return map[string]string{
		"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
		"CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1", "ENABLE_TOOL_SEARCH": "false",
		// Spoor trims and clips, so that the record says what the model still has.
		"DISABLE_COMPACT": "1", "MAX_MCP_OUTPUT_TOKENS": "100000",
		// A proxy would be handed the bridge's token.
		"NO_PROXY": direct, "no_proxy": direct,
	}
}

func (c CLI) environment(defaults map[string]string) []string {
	env := map[string]string{"CLAUDE_CODE_MAX_RETRIES": "2", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
	maps.Copy(env, defaults)
	maps.Copy(env, c.Env)
	maps.Copy(env, c.isolation())
	return subprocess.Env(env)
}

// Status is what the CLI says of itself.
type Status struct {
	Version    string `json:"cliVersion,omitempty"`
	LoggedIn   bool   `json:"loggedIn"`
	AuthMethod string `json:"authMethod"`
}

// Status asks the CLI for its version and its login. No model is asked.
func (c CLI) Status(ctx context.Context) (Status, error) {
	var status Status
	version, err := c.output(ctx, "--version")
	if err != nil {
		return status, fmt.Errorf("%s --version failed (%w); install Claude Code again", c.Path, err)
	}
	status.Version, _, _ = strings.Cut(brief(string(version)), " ")
	// It exits 1 when logged out, so only the text counts.
	if login, _ := c.output(ctx, "--setting-sources=", "auth", "status", "--json"); json.Unmarshal(login, &status) != nil {
		return status, fmt.Errorf("version %s does not say whether it is logged in; update Claude Code", status.Version)
	}
	return status, nil
}

func (c CLI) output(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.Path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = workFolder(c.Home), c.environment(nil), subprocess.Grace
	if err := os.MkdirAll(cmd.Dir, 0o700); err != nil {
		return nil, err
	}
	return cmd.Output()
}
