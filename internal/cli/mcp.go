package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/lib/fail"
	"spoor/internal/lib/json5"
)

func (a *app) mcpCommand() *cobra.Command {
	cmd := group("mcp", "Add, check and serve MCP servers",
		a.mcpListCommand(), a.mcpShowCommand(), a.mcpStatusCommand(), a.mcpDoctorCommand(), a.mcpProbeCommand(),
		a.mcpAddCommand(), a.mcpSetCommand(), a.mcpConfigureCommand(), a.mcpToolsCommand(), a.mcpUnsetCommand(),
		a.mcpLoginCommand(), a.mcpLogoutCommand(), a.mcpServeCommand())
	cmd.Example = `  spoor mcp add docs --command npx --arg -y --arg @modelcontextprotocol/server-filesystem --arg /srv/docs
  spoor mcp doctor docs --probe`
	return cmd
}

// chooseServers returns the server that args names, or all of them.
func chooseServers(c *config.Config, args []string) ([]string, error) {
	names := c.ServerNames()
	switch {
	case len(args) == 0:
		return names, nil
	case slices.Contains(names, args[0]):
		return args, nil
	}
	return nil, fail.Errorf(fail.NotFound, "there is no MCP server %q; the servers are: %s", args[0], cmp.Or(strings.Join(names, ", "), "none"))
}

// onServers makes a command that works on the chosen servers of the config.
func (a *app) onServers(cmd *cobra.Command, run func(c *config.Config, names []string) error) *cobra.Command {
	a.jsonFlag(cmd)
	cmd.ValidArgsFunction = a.completeServer
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		live, err := a.watchConfig()
		if err != nil {
			return err
		}
		c := live.Current()
		names, err := chooseServers(c, args)
		if err != nil {
			return err
		}
		if len(names) == 0 && !a.json {
			fmt.Fprintln(a.err, "There are no MCP servers. `spoor mcp add` adds one.")
		}
		return run(c, names)
	}
	return cmd
}

func (a *app) completeServer(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if at, err := config.Locate(a.configFlag); err == nil && len(args) == 0 {
		return config.Defaults(at).Current().ServerNames(), cobra.ShellCompDirectiveNoFileComp
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) mcpListCommand() *cobra.Command {
	return a.onServers(&cobra.Command{Use: "list", Short: "List the servers", Args: takes(0, 0)}, func(c *config.Config, names []string) error {
		if a.json {
			return a.printEntries(c, names)
		}
		var rows [][]string
		for _, name := range names {
			rows = append(rows, []string{terminal.Line(name, 0), terminal.Line(launchOf(c, name), 0)})
		}
		terminal.Table(a.out, rows)
		return nil
	})
}

func (a *app) mcpShowCommand() *cobra.Command {
	return a.onServers(&cobra.Command{Use: "show [NAME]", Short: "Print entries as they are saved, without their secrets", Args: takes(0, 1)}, a.printEntries)
}

func (a *app) printEntries(c *config.Config, names []string) error {
	entries := &json5.Value{Kind: json5.Object}
	for _, name := range names {
		entries.Members = append(entries.Members, json5.Member{Key: name, Value: c.ShownServer(name)})
	}
	return a.printJSON(entries)
}

// launchOf says on one line how a server is reached. It holds no secret.
func launchOf(c *config.Config, name string) string {
	entry, shown := c.MCP.Servers[name], c.ShownServer(name)
	switch {
	case entry.Builtin != "":
		return "built in"
	case entry.Node != "":
		return "on the node " + entry.Node
	case entry.URL != "":
		return shown.Get("url").Text
	case entry.Command == "":
		return ""
	}
	words := []string{shown.Get("command").Text}
	for _, arg := range cmp.Or(shown.Get("args"), &json5.Value{}).Items {
		if arg.Text == "" || strings.ContainsAny(arg.Text, " \t\n'\"") {
			arg.Text = strconv.Quote(arg.Text)
		}
		words = append(words, arg.Text)
	}
	return strings.Join(words, " ")
}

// serverStatus is what the config alone says about a server.
type serverStatus struct {
	Name                string       `json:"name"`
	Configured          bool         `json:"configured"`
	Enabled             bool         `json:"enabled"`
	OK                  bool         `json:"ok"`
	Transport           string       `json:"transport"`
	Launch              string       `json:"launch"`
	RequestTimeoutMs    int64        `json:"requestTimeoutMs"`
	ConnectionTimeoutMs int64        `json:"connectionTimeoutMs"`
	ToolFilter          *json5.Value `json:"toolFilter,omitempty"`
	Parallel            bool         `json:"supportsParallelToolCalls"`
	Issues              []issue      `json:"issues"`
}

func (a *app) mcpStatusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Say how each server is set up, without connecting", Args: takes(0, 0)}
	verbose := cmd.Flags().BoolP("verbose", "v", false, "also print launch lines, time limits and filters")
	return a.onServers(cmd, func(c *config.Config, names []string) error {
		servers := []serverStatus{}
		for _, name := range names {
			servers = append(servers, statusOf(c, name))
		}
		if a.json {
			return a.printJSON(map[string]any{"path": c.Path, "servers": servers})
		}
		for _, s := range servers {
			a.printStatus(s, *verbose)
		}
		fmt.Fprintln(a.err, "Nothing was started. `spoor mcp doctor --probe` connects.")
		return nil
	})
}

func statusOf(c *config.Config, name string) serverStatus {
	entry, issues := c.MCP.Servers[name], setupIssues(c, name, "")
	status := serverStatus{
		Name: name, Configured: true, Enabled: entry.IsEnabled(), OK: !hasError(issues), Issues: issues,
		Transport: cmp.Or(entry.Transport, "auto"), Launch: launchOf(c, name), ToolFilter: c.ShownServer(name).Get("toolFilter"),
		RequestTimeoutMs: entry.RequestTimeout().Milliseconds(), ConnectionTimeoutMs: entry.ConnectionTimeout().Milliseconds(), Parallel: entry.Parallel,
	}
	if entry.Builtin != "" {
		status.Transport, status.Parallel = "builtin", true
	}
	return status
}

func (a *app) printStatus(s serverStatus, verbose bool) {
	state := "enabled"
	if !s.Enabled {
		state = "disabled"
	}
	fmt.Fprintf(a.out, "%s: %s, transport %s\n", terminal.Line(s.Name, 0), state, s.Transport)
	if verbose {
		fmt.Fprintf(a.out, "  launch: %s\n  limits: %d ms to connect, %d ms a call\n  parallel calls: %t\n",
			terminal.Line(s.Launch, 0), s.ConnectionTimeoutMs, s.RequestTimeoutMs, s.Parallel)
		if s.ToolFilter != nil {
			filter, _ := s.ToolFilter.MarshalJSON() // it cannot fail
			fmt.Fprintf(a.out, "  toolFilter: %s\n", terminal.Safe(string(filter)))
		}
	}
	a.printIssues(s.Issues)
}
