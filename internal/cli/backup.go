package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"spoor/internal/cli/backup"
	"spoor/internal/cli/setup"
	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/lib/wholefile"
	"spoor/internal/record/sqlite"
)

func (a *app) backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "backup DIR", Short: "Copy Spoor's home, even while it is in use", Args: takes(1, 1),
		Long: "Copy the record, the config, the keys and the notes into a new or empty folder that only you can read.\n" +
			"To restore them, stop Spoor, and put that folder in the home's place or name it in SPOOR_HOME.",
		Example: "  spoor backup /mnt/backups/spoor-$(date +%F)",
		RunE: func(cmd *cobra.Command, args []string) error {
			at, err := config.Locate(a.configFlag)
			if err != nil {
				return err
			} else if args[0] == "" {
				return misuse(cmd, "DIR is empty; name a folder")
			}
			target := fromHere(args[0])
			passing := []string{"locks", "cache", setup.Folder, sqlite.ReserveName, recordName, recordName + "-wal", recordName + "-shm"}
			record := func() error {
				return copyRecord(cmd.Context(), filepath.Join(at.Home, recordName), filepath.Join(target, recordName))
			}
			if err := backup.Make(cmd.Context(), at.Home, target, passing, record, a.warn); err != nil {
				return err
			}
			if c, err := config.Load(at); err == nil && c.Store.URL != "" {
				a.warn("the record, the signing key, logins and notes are in PostgreSQL, and were not copied; back that up with pg_dump")
			}
			if !door.SameFolder(filepath.Dir(at.Path), at.Home) {
				a.warn(fmt.Sprintf("the config %s is outside the home, so it was not copied", at.Path))
			}
			return a.printDone(map[string]any{"path": target}, "Copied "+at.Home+" to "+target)
		},
	}
	a.jsonFlag(cmd)
	return cmd
}

func copyRecord(ctx context.Context, from, to string) error {
	if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	store, err := sqlite.OpenEvenIfFull(ctx, from)
	if err != nil {
		return err
	}
	defer store.Close()
	draft, err := wholefile.Draft(to, 0o600, func(io.Writer) error { return nil })
	if err != nil {
		return err
	}
	if err := store.CopyTo(ctx, draft); err != nil {
		return err
	}
	return os.Rename(draft, to)
}
