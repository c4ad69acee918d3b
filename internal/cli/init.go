package cli

import "github.com/spf13/cobra"

func (a *app) initCommand() *cobra.Command { return group("init", "") }
