package cli

import "github.com/spf13/cobra"

func (a *app) gatewayCommand() *cobra.Command { return group("gateway", "") }
