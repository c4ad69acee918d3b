package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/devbench"
	"spoor/internal/door"
	"spoor/internal/door/mcpserve"
	"spoor/internal/lib/fail"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

func (a *app) mcpServeCommand() *cobra.Command {
	var agent, root string
	cmd := &cobra.Command{
		Use: "serve", Short: "Offer an agent's tools to another MCP host on stdio, policed and recorded", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serveMCP(cmd.Context(), agent, root) },
	}
	cmd.Flags().StringVar(&agent, "agent", "", "offer the tools of the agent with this `ID` (default: the default one)")
	cmd.Flags().StringVar(&root, "root", "", "the project's `DIR` (default: the current one)")
	historyFlag(cmd, &a.history)
	return cmd
}

func (a *app) serveMCP(ctx context.Context, agent, root string) error {
	sched, err := a.scheduler()
	if err != nil {
		return err
	}
	defer sched.Close()
	terms, err := sched.Host.Config.Current().Terms(agent)
	if err != nil {
		return err
	}
	if root, err = door.FindRoot(root); err != nil {
		return err
	}
	scope := sched.Host.Scope(policy.Owner(), terms, root)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { // servers start while the record opens
		if catalog, err := sched.Host.Door.Catalog(ctx, scope); err == nil {
			for _, warning := range catalog.Warnings {
				a.warn(warning.String())
			}
		}
	}()
	store, err := sched.Host.Store(ctx)
	if err != nil {
		return err
	}
	key := "mcp-" + session.NewKey()
	fmt.Fprintf(a.err, "Serving agent %q on stdio. `spoor sessions calls %s` shows the calls.\n", terms.Agent, key)
	recorded := mcpserve.NewCaller(sched.Host.Recorder(store), sched.Host.Door, scope, key)
	// The SDK waits for running calls when it is stopped, and does not tell them.
	call := func(request context.Context, r door.Request, meta map[string]any) (*event.ToolResult, error) {
		request, end := context.WithCancel(request)
		defer end()
		defer context.AfterFunc(ctx, end)()
		return recorded(request, r, meta)
	}
	return mcpserve.Serve(ctx, sched.Host.Door, scope, call, sched.Host.Version, &mcp.StdioTransport{})
}

func (a *app) devbenchCommand() *cobra.Command {
	var options devbench.Options
	cmd := &cobra.Command{
		Use: "devbench", Short: "Serve the read-only file tools on stdio, to any MCP host", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Root, options.Version = cmp.Or(options.Root, "."), release
			// A host may start this with no home at all, and then there is none to hide.
			if at, err := config.Locate(a.configFlag); err == nil {
				options.Hide = []string{at.Home, at.Path}
			}
			bench, err := devbench.New(options)
			if err != nil {
				return fail.Errorf(fail.Usage, "%v", err)
			}
			return bench.Server().Run(cmd.Context(), &mcp.StdioTransport{})
		},
	}
	cmd.Flags().StringVar(&options.Root, "root", "", "the project's `DIR` (default: the current one)")
	cmd.Flags().StringVar(&options.Encoding, "encoding", "", "read files that are not Unicode in this `ENCODING`, such as big5")
	historyFlag(cmd, &options.History)
	return cmd
}
