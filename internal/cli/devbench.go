package cli

import (
	"cmp"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"spoor/internal/config"
	"spoor/internal/devbench"
	"spoor/internal/lib/fail"
)

func (a *app) devbenchCommand() *cobra.Command {
	var options devbench.Options
	cmd := &cobra.Command{
		Use: "devbench", Short: "Serve the read-only file tools on stdio, to any MCP host", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Root, options.Version = cmp.Or(options.Root, "."), version()
			// A host may start this with no home at all, and then there is none to hide.
			if at, err := config.Locate(a.configFlag); err == nil {
				options.Hide = []string{at.Home, at.Path}
			}
			bench, err := devbench.New(options)
			if err != nil {
				return fail.Errorf(fail.Usage, "%v", err)
			}
			defer bench.Close()
			return bench.Server().Run(cmd.Context(), &mcp.StdioTransport{})
		},
	}
	cmd.Flags().StringVar(&options.Root, "root", "", "the project's `DIR` (default: the current one)")
	cmd.Flags().StringVar(&options.Encoding, "encoding", "", "read files that are not Unicode in this `ENCODING`, such as big5")
	return cmd
}
