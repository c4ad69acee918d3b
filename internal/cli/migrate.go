package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/lib/fail"
	"spoor/internal/lib/values"
	"spoor/internal/record"
	"spoor/internal/record/postgres"
	"spoor/internal/record/sqlite"
	"spoor/internal/record/trajectory"
	"spoor/internal/turn"
)

// migration is the outcome of sessions migrate.
type migration struct {
	OK       bool `json:"ok"`
	Sessions int  `json:"sessions"`
	// Copied counts the sessions that gained events.
	Copied  int      `json:"copied"`
	Skipped []string `json:"skipped"`
}

func (a *app) sessionsMigrateCommand() *cobra.Command {
	var url string
	cmd := &cobra.Command{
		Use: "migrate --to URL", Short: "Copy this home's record to PostgreSQL", Args: takes(0, 0),
		Long: "Copy every session, with the signing key, logins and notes. The home is left as it is.\n" +
			"Run it again to go on after an interruption, or to add what is new. Then set store.url in the config.",
		Example: "  spoor sessions migrate --to postgres://spoor@db.example.org/spoor",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := config.CheckStoreURL(url); err != nil {
				return misuse(cmd, "--to: %v", err)
			}
			c, err := openConfig(a.configFlag, config.Load)
			if err != nil {
				return err
			}
			done, err := a.migrate(cmd.Context(), c, url)
			if err != nil {
				return err
			}
			return a.printCheck(done.OK, exitFailed, done, func() {
				fmt.Fprintf(a.out, "Copied %d of %s; %d were there already, and %d were skipped. To use them, set store.url in %s\n",
					done.Copied, terminal.Count(done.Sessions, "session"), done.Sessions-done.Copied-len(done.Skipped), len(done.Skipped), c.Path)
			})
		},
	}
	cmd.Flags().StringVar(&url, "to", "", "the database's `URL`; a password may go in $PGPASSWORD")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) migrate(ctx context.Context, c *config.Config, url string) (migration, error) {
	done, path := migration{Skipped: []string{}}, filepath.Join(c.Home, recordName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return done, fail.Errorf(fail.Usage, "there is no record at %s to copy; check SPOOR_HOME", path)
	}
	from, err := sqlite.OpenUntouched(ctx, path)
	if err != nil {
		return done, record.Fault(ctx, err)
	}
	defer from.Close()
	to, err := postgres.Open(ctx, url)
	if err != nil {
		return done, err
	}
	defer to.Close()
	keys, err := from.Keys(ctx)
	if err := cmp.Or(err, to.Ready(ctx), a.migrateValues(ctx, c, to)); err != nil {
		return done, record.Fault(ctx, err)
	}
	progress := terminal.NewProgress(a.err)
	defer progress.Doing("")
	for i, key := range keys {
		if i%100 == 0 {
			progress.Doing(fmt.Sprintf("copying session %d of %d", i+1, len(keys)))
		}
		switch added, err := record.Copy(ctx, from, to, key); {
		case errors.Is(err, record.ErrDiverged), errors.Is(err, record.ErrLeaseHeld), errors.Is(err, record.Damaged), errors.Is(err, record.ErrNoSession):
			a.warn(fmt.Sprintf("session %s was skipped: %v", key, err))
			done.Skipped = append(done.Skipped, key)
		case err != nil:
			return done, record.Fault(ctx, fmt.Errorf("%w. Run this again to go on", err))
		case added > 0:
			done.Copied++
		}
	}
	done.Sessions, done.OK = len(keys), len(done.Skipped) == 0
	return done, record.Fault(ctx, to.Analyze(ctx))
}

// migrateValues replaces nothing that the store has, since a login there may be newer.
func (a *app) migrateValues(ctx context.Context, c *config.Config, to record.Shared) error {
	logins, _ := fs.Glob(os.DirFS(c.Home), door.LoginPrefix+"*.json") // the pattern is sound
	for _, name := range append(logins, trajectory.KeyName) {
		own, err := values.Folder(c.Home).Get(ctx, name)
		if err == nil && own != nil {
			err = to.Update(ctx, name, func(there []byte) ([]byte, error) {
				if there == nil {
					return own, nil
				} else if name == trajectory.KeyName && !bytes.Equal(there, own) {
					a.warn("the store has another signing key, which signs exports from now on")
				}
				return there, nil
			})
		}
		if err != nil {
			return err
		}
	}
	for _, agent := range c.AgentIDs() {
		if err := turn.Memory(c, agent, to).Share(ctx, a.warn); err != nil {
			return err
		}
	}
	return nil
}
