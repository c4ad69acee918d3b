package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
)

func (a *app) configCommand() *cobra.Command {
	validate := &cobra.Command{
		Use: "validate", Short: "Check the config file", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error { return a.validateConfig() },
	}
	a.jsonFlag(validate)
	schema := &cobra.Command{
		Use: "schema", Short: "Print the config's JSON Schema, for editors", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error { return a.printJSON(config.JSONSchema()) },
	}
	a.jsonFlag(schema)
	return group("config", "Check or describe the config", validate, schema)
}

func (a *app) validateConfig() error {
	live, err := a.watchConfig()
	if err != nil {
		return err
	}
	c := live.Current()
	if err := c.NeedEnabledServers(); err != nil {
		return err
	}
	faults, err := c.ModelFaults()
	if err != nil {
		return err
	}
	notes := append(c.Unset(), faults...)
	for _, note := range notes {
		a.warn(note)
	}
	switch {
	case a.json:
		return a.printJSON(map[string]any{"ok": true, "path": c.Path, "exists": c.Exists, "warnings": append(append([]string{}, c.Warnings...), notes...)})
	case c.Exists:
		fmt.Fprintf(a.out, "%s is valid\n", terminal.Safe(c.Path))
	default:
		fmt.Fprintf(a.out, "There is no %s, so the defaults hold. `spoor init` writes one.\n", terminal.Safe(c.Path))
	}
	return nil
}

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
