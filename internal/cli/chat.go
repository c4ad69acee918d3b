package cli

import "github.com/spf13/cobra"

func (a *app) chatCommand() *cobra.Command { return group("chat", "") }
