package cli

import "github.com/spf13/cobra"

func (a *app) sessionsCleanupCommand() *cobra.Command { return group("cleanup", "") }
