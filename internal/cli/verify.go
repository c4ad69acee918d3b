package cli

import "github.com/spf13/cobra"

func (a *app) verifyCommand() *cobra.Command { return group("verify", "") }
