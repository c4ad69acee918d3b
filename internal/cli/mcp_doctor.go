package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"spoor/internal/cli/doctor"
	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/lib/redact"
)

// issue is something wrong or doubtful about one server.
type issue struct {
	Level   doctor.Level `json:"level"`
	Message string       `json:"message"`
}

func hasError(issues []issue) bool {
	return slices.ContainsFunc(issues, func(i issue) bool { return i.Level == doctor.Fault })
}

// serverHealth is one server in the output of mcp doctor.
type serverHealth struct {
	Name   string   `json:"name"`
	OK     bool     `json:"ok"`
	Issues []issue  `json:"issues"`
	Tools  []string `json:"tools,omitzero"`
}

func (a *app) mcpDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor [NAME]", Short: "Check servers, and exit 1 on a fault", Args: takes(0, 1)}
	connect := cmd.Flags().Bool("probe", false, "also connect, and list the published names")
	return a.onProbes(cmd, connect, healthReport)
}

func healthReport(c *config.Config, probes []probed) map[string]any {
	servers := []serverHealth{}
	for _, p := range probes {
		servers = append(servers, serverHealth{Name: p.Name, OK: !hasError(p.issues), Issues: p.issues, Tools: p.published()})
	}
	return map[string]any{"path": c.Path, "ok": allHealthy(probes), "servers": servers}
}

// setupIssues finds what can be known without connecting.
func setupIssues(c *config.Config, name, sender string) []issue {
	entry, issues := c.MCP.Servers[name], []issue{}
	note := func(level doctor.Level, format string, args ...any) {
		issues = append(issues, issue{level, redact.New(c.Secrets...).Text(fmt.Sprintf(format, args...))})
	}
	if !entry.IsEnabled() {
		return issues
	}
	if err := c.NeedServer(name, sender); err != nil {
		note(doctor.Fault, "%v", err)
		return issues
	}
	paths := [][2]string{{"root", entry.Root}, {"cwd", entry.Cwd}, {"clientCert", entry.ClientCert}, {"clientKey", entry.ClientKey}}
	if entry.Paths != nil {
		paths = append(paths, [2]string{"paths.root", entry.Paths.Root})
	}
	for _, path := range paths {
		if _, err := os.Stat(c.Resolve(path[1])); path[1] != "" && err != nil {
			note(doctor.Fault, "check %s, which starts at the config's folder if it is relative: %v", path[0], err)
		}
	}
	// Where a relative command is, or one on a PATH of its own, only a start can tell.
	if command := config.ExpandHome(entry.Command); command != "" && entry.Env["PATH"] == "" && (filepath.IsAbs(command) || filepath.Base(command) == command) {
		if _, err := exec.LookPath(command); err != nil {
			note(doctor.Fault, "the command %q was not found, or cannot be run; install it or give its full path, and put its arguments in args", command)
		}
	}
	if entry.SSLVerify != nil && !*entry.SSLVerify {
		note(doctor.Warning, "sslVerify is false, so anyone on the network can pose as this server")
	}
	if entry.Auth == "oauth" && entry.Senders == nil && !fixedDoor(c).HasLogin(name, "") {
		note(doctor.Fault, "there is no login; run `spoor mcp login %s`", name)
	}
	return issues
}

func (a *app) printIssues(issues []issue) {
	for _, i := range issues {
		message := strings.ReplaceAll(terminal.Safe(strings.TrimSpace(i.Message)), "\n", "\n    ")
		fmt.Fprintf(a.out, "  %s %s\n", terminal.PaintFor(a.out).With(levelColours[i.Level], string(i.Level)+":"), message)
	}
}
