package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/lib/fail"
	"spoor/internal/lib/redact"
)

func (a *app) mcpLoginCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "login NAME", Short: "Sign in to a server that uses OAuth", Args: takes(1, 1)}
	sender := cmd.Flags().String("sender", "", "sign in for the server's sender with this `NAME`")
	return a.onServers(cmd, func(c *config.Config, names []string) error {
		err := fixedDoor(c).Login(cmd.Context(), names[0], *sender, func(url string) {
			fmt.Fprintf(a.err, "Open this address in a browser on this computer:\n\n  %s\n\n", terminal.Safe(url))
		})
		if _, inConfig := errors.AsType[*config.Error](err); inConfig || cmd.Context().Err() != nil {
			return cmp.Or(cmd.Context().Err(), err)
		} else if err != nil {
			return fail.Errorf(fail.Server, "%s", redact.New(c.Secrets...).Text(err.Error()))
		}
		return a.printAccount("Signed in to", names[0])
	})
}

func (a *app) mcpLogoutCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logout NAME", Short: "Delete a server's login from this computer", Args: takes(1, 1)}
	sender := cmd.Flags().String("sender", "", "sign out the server's sender with this `NAME`")
	return a.onServers(cmd, func(c *config.Config, names []string) error {
		if err := fixedDoor(c).Logout(names[0], *sender); err != nil {
			return err
		}
		return a.printAccount("Signed out of", names[0])
	})
}

func (a *app) printAccount(done, name string) error {
	if a.json {
		return a.printJSON(map[string]any{"ok": true, "name": name})
	}
	fmt.Fprintln(a.out, done, terminal.Safe(name))
	return nil
}
