package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/record"
	"spoor/internal/record/postgres"
	"spoor/internal/record/sqlite"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

const recordName = "spoor.db"

// openConfig finds the config that the value of --config names, and passes it to config.Load or config.Watch.
func openConfig[T any](flag string, open func(config.Location) (*T, error)) (*T, error) {
	at, err := config.Locate(flag)
	if err != nil {
		return nil, err
	}
	return open(at)
}

// watchConfig loads the config, and says what is odd about it.
func (a *app) watchConfig() (*config.Live, error) { return a.watchConfigWith(nil) }

func (a *app) watchConfigWith(servers map[string]config.Server) (*config.Live, error) {
	live, err := openConfig(a.configFlag, func(at config.Location) (*config.Live, error) { return config.WatchWith(at, servers) })
	if err != nil {
		return nil, err
	}
	for _, warning := range live.Current().Warnings {
		a.warn(warning)
	}
	return live, nil
}

// openStore is the only place that chooses a store. openFile opens the one in the home.
func openStore(ctx context.Context, c *config.Config, openFile func(context.Context, string) (*sqlite.Store, error)) (record.Store, error) {
	if c.Store.URL == "" {
		return openFile(ctx, filepath.Join(c.Home, recordName))
	} else if err := c.Need("store"); err != nil {
		return nil, err
	}
	return postgres.Open(ctx, c.Store.URL)
}

// newScheduler wires a process together. The caller must Close it.
func newScheduler(live *config.Live) *scheduler.Scheduler {
	return schedulerOn(live, func(ctx context.Context, path string) (*sqlite.Store, error) {
		store, err := sqlite.Open(ctx, path)
		if err == nil {
			store.Warm() // while the servers start
		}
		return store, err
	})
}

func schedulerOn(live *config.Live, openFile func(context.Context, string) (*sqlite.Store, error)) *scheduler.Scheduler {
	c := live.Current()
	return scheduler.New(turn.NewHost(live, release, func(ctx context.Context) (record.Store, error) { return openStore(ctx, c, openFile) }))
}

// fixedDoor returns a door that keeps to one config. It needs closing only once it has connected.
// If it needs the store, it opens that for the rest of the process.
func fixedDoor(c *config.Config) *door.Door {
	d := door.New(func() *config.Config { return c }, release)
	open := sync.OnceValues(func() (record.Store, error) { return openStore(context.Background(), c, sqlite.Open) })
	d.UseStore(func(context.Context) (record.Store, error) { return open() })
	return d
}

// scheduler is newScheduler on the config that the command line names.
func (a *app) scheduler() (*scheduler.Scheduler, error) {
	live, err := a.watchConfig()
	if err != nil {
		return nil, err
	}
	return a.schedulerFor(live), nil
}

// schedulerFor is newScheduler for a command that may have --history.
func (a *app) schedulerFor(live *config.Live) *scheduler.Scheduler {
	s := newScheduler(live)
	s.Host.Door.History = a.history
	isBuiltin := func(server config.Server) bool { return server.Builtin != "" && server.IsEnabled() }
	if a.history && !slices.ContainsFunc(slices.Collect(maps.Values(live.Current().MCP.Servers)), isBuiltin) {
		a.warn(`--history does nothing, since no server in the config has builtin: "devbench"`)
	}
	return s
}

func historyFlag(cmd *cobra.Command, on *bool) {
	cmd.Flags().BoolVar(on, "history", false, "also offer the tool that reads the project's git history")
}

// namesStore finds the key in a config that cannot be parsed.
func namesStore(text []byte) bool { return regexp.MustCompile(`\bstore["']?\s*:`).Match(text) }

// recordConfig is for a command that reads or prunes the record. A broken config must not lock anyone out of the home's
// record, nor put that in the place of a shared one.
func (a *app) recordConfig() (*config.Live, error) {
	at, err := config.Locate(a.configFlag)
	if err != nil {
		return nil, err
	}
	live, err := config.Watch(at)
	if err == nil {
		return live, nil
	} else if text, _ := os.ReadFile(at.Path); namesStore(text) { // an unreadable file names none
		return nil, err
	}
	a.warn(fmt.Sprintf("%v\nSo this uses the record in %s, whatever store the config may name", err, at.Home))
	return config.Defaults(at), nil
}

func (a *app) withRecord(ctx context.Context, use func(*scheduler.Scheduler, record.Log) error) error {
	live, err := a.recordConfig()
	if err != nil {
		return err
	}
	s := schedulerOn(live, sqlite.OpenEvenIfFull)
	defer s.Close()
	store, err := s.Host.Store(ctx)
	if err != nil {
		return err
	}
	return use(s, store)
}
