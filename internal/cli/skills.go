package cli

import "github.com/spf13/cobra"

func (a *app) skillsCommand() *cobra.Command { return group("skills", "") }
