package cli

import "github.com/spf13/cobra"

func (a *app) sessionsOpenCommand() *cobra.Command { return group("open", "") }
