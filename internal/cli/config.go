package cli

import (
	"fmt"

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
	for _, note := range c.Unset() {
		a.warn(note)
	}
	switch {
	case a.json:
		return a.printJSON(map[string]any{"ok": true, "path": c.Path, "exists": c.Exists, "warnings": append(append([]string{}, c.Warnings...), c.Unset()...)})
	case c.Exists:
		fmt.Fprintf(a.out, "%s is valid\n", terminal.Safe(c.Path))
	default:
		fmt.Fprintf(a.out, "There is no %s, so the defaults hold. `spoor init` writes one.\n", terminal.Safe(c.Path))
	}
	return nil
}
