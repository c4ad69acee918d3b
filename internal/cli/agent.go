package cli

import "github.com/spf13/cobra"

func (a *app) agentCommand() *cobra.Command { return group("agent", "") }
