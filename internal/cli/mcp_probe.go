package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"spoor/internal/cli/doctor"
	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/model"
)

// probeFlags say for whom servers are checked.
type probeFlags struct {
	agent, root, sender string
	history             bool
}

// onProbes makes a command that checks the chosen servers, and exits 1 on a fault. report gives its JSON.
func (a *app) onProbes(cmd *cobra.Command, connect *bool, report func(*config.Config, []probed) map[string]any) *cobra.Command {
	var f probeFlags
	cmd.Flags().StringVar(&f.agent, "agent", "", "judge the tools by the rules of the agent with this `ID` (default: the default one)")
	cmd.Flags().StringVar(&f.root, "root", "", "the project's `DIR` (default: the current one)")
	cmd.Flags().StringVar(&f.sender, "sender", "", "connect as the gateway's sender with this `NAME` (default: the owner)")
	historyFlag(cmd, &f.history)
	return a.onServers(cmd, func(c *config.Config, names []string) error {
		probes, err := f.probe(cmd.Context(), c, names, *connect)
		if err != nil {
			return err
		}
		return a.printCheck(allHealthy(probes), exitFailed, report(c, probes), func() { a.printProbes(probes) })
	})
}

func allHealthy(probes []probed) bool {
	return !slices.ContainsFunc(probes, func(p probed) bool { return hasError(p.issues) })
}

// probed is what was learnt about one server. Only Name and issues are set unless it was connected to.
type probed struct {
	door.Server
	issues []issue
	// tools have passed the server's toolFilter.
	tools    []*door.Tool
	filtered int
}

func (p probed) published() []string {
	if p.Protocol == "" {
		return nil
	}
	names := []string{}
	for _, tool := range p.tools {
		names = append(names, tool.Name)
	}
	return names
}

// probe checks servers, all at once.
func (f probeFlags) probe(ctx context.Context, c *config.Config, names []string, connect bool) ([]probed, error) {
	terms, err := c.TermsOrFirst(f.agent)
	if err != nil {
		return nil, err
	}
	root, err := door.FindRoot(f.root)
	if err != nil {
		return nil, err
	}
	scope := door.NewScope(policy.SenderOrOwner(f.sender), terms, root)
	d := fixedDoor(c)
	d.History = f.history
	defer d.Close()
	probes := make([]probed, len(names))
	var probing errgroup.Group
	for i, name := range names {
		p := &probes[i]
		p.Name, p.issues = name, setupIssues(c, name, f.sender)
		if !c.MCP.Servers[name].IsEnabled() {
			p.Skipped = "it is disabled"
		} else if connect && !hasError(p.issues) {
			probing.Go(func() error { return p.connect(ctx, d, scope) })
		}
	}
	return probes, probing.Wait()
}

func (p *probed) connect(ctx context.Context, d *door.Door, scope door.Scope) error {
	catalog, err := d.Probe(ctx, scope, p.Name)
	if err != nil {
		return err
	}
	p.Server = catalog.Servers[slices.IndexFunc(catalog.Servers, func(s door.Server) bool { return s.Name == p.Name })]
	for _, fault := range catalog.Faults(p.Server) {
		p.issues = append(p.issues, issue{doctor.Fault, fault})
	}
	for _, rule := range catalog.IneffectiveRules(p.Server) {
		p.issues = append(p.issues, issue{doctor.Warning, rule})
	}
	for _, tool := range catalog.Tools {
		if tool.Filtered {
			p.filtered++
		} else if !tool.Faulty {
			p.tools = append(p.tools, tool)
		}
	}
	return nil
}

func (a *app) printProbes(probes []probed) {
	paint := terminal.PaintFor(a.out)
	for _, p := range probes {
		state := paint.With(terminal.Green, "ok")
		switch {
		case hasError(p.issues):
			state = paint.With(terminal.Red, "faulty")
		case p.Skipped != "":
			state = "not checked, since " + p.Skipped
		case p.Protocol == "":
			state += ", as far as can be told without connecting"
		}
		fmt.Fprintf(a.out, "%s: %s\n", terminal.Line(p.Name, 0), state)
		a.printIssues(p.issues)
		if p.Protocol != "" {
			a.printTools(p)
		}
	}
}

func (a *app) printTools(p probed) {
	var rows [][]string
	var offered []model.Tool
	for _, tool := range p.tools {
		remark := tool.Description
		switch {
		case tool.Withheld != "":
			remark = "(withheld: " + tool.Withheld + ")"
		case tool.NeedsApproval:
			remark = "(asks first) " + remark
		}
		if tool.Withheld == "" {
			offered = append(offered, tool.Definition())
		}
		rows = append(rows, []string{"  " + tool.Name, terminal.Line(remark, 80)})
	}
	terminal.Table(a.out, rows)
	fmt.Fprintf(a.out, "  %d offered, in about %d tokens; %d withheld, %d filtered out; protocol %s\n",
		len(offered), model.EstimateTools(offered), len(p.tools)-len(offered), p.filtered, terminal.Line(p.Protocol, 0))
}

func (a *app) mcpProbeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "probe [NAME]", Short: "Connect to servers and list their tools", Args: takes(0, 1)}
	return a.onProbes(cmd, new(true), probeReport)
}

func probeReport(c *config.Config, probes []probed) map[string]any {
	type server struct {
		Launch      string `json:"launch"`
		Tools       int    `json:"tools"`
		Filtered    int    `json:"filteredTools,omitempty"`
		Resources   bool   `json:"resources,omitempty"`
		Prompts     bool   `json:"prompts,omitempty"`
		ListChanged bool   `json:"listChanged,omitempty"`
	}
	type diagnostic struct {
		Server    string `json:"serverName"`
		Published string `json:"safeServerName"`
		Launch    string `json:"launchSummary"`
		issue
	}
	servers, tools, diagnostics := map[string]server{}, []string{}, []diagnostic{}
	for _, p := range probes {
		launch := launchOf(c, p.Name)
		if p.Protocol != "" {
			servers[p.Name] = server{launch, len(p.tools), p.filtered, p.Resources, p.Prompts, p.ListChanged}
		}
		tools = append(tools, p.published()...)
		for _, i := range p.issues {
			diagnostics = append(diagnostics, diagnostic{p.Name, c.PublishedName(p.Name), launch, i})
		}
	}
	return map[string]any{"generatedAt": time.Now().UTC().Format(time.RFC3339), "servers": servers, "tools": tools, "diagnostics": diagnostics}
}
