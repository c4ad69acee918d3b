package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
)

func (a *app) initCommand() *cobra.Command {
	var from string
	var force bool
	cmd := &cobra.Command{
		Use: "init", Short: "Write a commented config, or import one from another host", Args: takes(0, 0),
		Example: `  spoor init
  spoor init --from ~/.openclaw/openclaw.json
  spoor init --from ~/.cursor/mcp.json`,
		RunE: func(*cobra.Command, []string) error { return a.initConfig(from, force) },
	}
	cmd.Flags().StringVar(&from, "from", "", "import this `FILE`: an openclaw.json, or one with mcpServers")
	cmd.Flags().BoolVar(&force, "force", false, "replace the config that exists, and keep a backup of it")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) initConfig(from string, force bool) error {
	at, err := config.Locate(a.configFlag)
	if err != nil {
		return err
	}
	content, notes := []byte(config.Starter), []string{}
	if from != "" {
		if from, err = filepath.Abs(config.ExpandHome(from)); err != nil {
			return err
		}
		if content, notes, err = config.Import(config.Location{Home: at.Home, Path: from}); err != nil {
			return err
		}
	}
	backup, err := at.Create(content, force)
	if err != nil {
		return err
	}
	for _, note := range notes {
		a.warn(note)
	}
	if a.json {
		return a.printJSON(struct {
			OK       bool     `json:"ok"`
			Path     string   `json:"path"`
			Backup   string   `json:"backup,omitempty"`
			Warnings []string `json:"warnings"`
		}{true, at.Path, backup, append([]string{}, notes...)})
	}
	fmt.Fprintf(a.out, "Wrote %s\n", terminal.Safe(at.Path))
	if backup != "" {
		fmt.Fprintf(a.out, "The one before it is in %s\n", terminal.Safe(backup))
	}
	fmt.Fprintln(a.err, "Next, `spoor doctor` checks the model and the tools.")
	return nil
}
