package cli

import (
	"context"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"spoor/internal/door"
	"spoor/internal/door/mcpserve"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

func (a *app) mcpServeCommand() *cobra.Command {
	var agent, root string
	cmd := &cobra.Command{
		Use: "serve", Short: "Offer an agent's tools to another MCP host on stdio, policed and recorded", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serveMCP(cmd.Context(), agent, root) },
	}
	cmd.Flags().StringVar(&agent, "agent", "", "offer the tools of the agent with this `ID` (default: the default one)")
	cmd.Flags().StringVar(&root, "root", "", "the project's `DIR` (default: the current one)")
	return cmd
}

func (a *app) serveMCP(ctx context.Context, agent, root string) error {
	host, err := a.host()
	if err != nil {
		return err
	}
	defer host.Close()
	terms, err := host.Config.Current().Terms(agent)
	if err != nil {
		return err
	}
	scope := door.Scope{Agent: terms.Agent}
	if scope.Root, err = turn.FindRoot(root); err != nil {
		return err
	}
	scope.Builtins = host.Builtins(host.Config.Current(), scope)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { // servers start while the record opens
		if catalog, err := host.Door.Catalog(ctx, scope); err == nil {
			for _, warning := range catalog.Warnings {
				a.warn(warning)
			}
		}
	}()
	log, err := host.Log(ctx)
	if err != nil {
		return err
	}
	key := "mcp-" + session.NewKey()
	fmt.Fprintf(a.err, "Serving agent %q on stdio. `spoor sessions calls %s` shows the calls.\n", scope.Agent, key)
	started := event.SessionStarted{ID: turn.NewID(), Agent: scope.Agent, Root: scope.Root, Version: host.Version}
	record := mcpserve.Recorder(log, host.Door, scope, key, started)
	// The SDK waits for running calls when it is stopped, and does not tell them.
	call := func(request context.Context, r door.Request, meta map[string]any) (*event.ToolResult, error) {
		request, end := context.WithCancel(request)
		defer end()
		defer context.AfterFunc(ctx, end)()
		return record(request, r, meta)
	}
	return mcpserve.Serve(ctx, host.Door, scope, call, host.Version, &mcp.StdioTransport{})
}
