package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/gateway/viewer"
	"spoor/internal/lib/fail"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/trajectory"
	"spoor/internal/scheduler"
)

func (a *app) exportCommand() *cobra.Command {
	var key, agent, output, workspace, format string
	cmd := &cobra.Command{
		Use: "export-trajectory --session-key KEY --output DIR", Short: "Write a session as a signed bundle that anyone can check", Args: takes(0, 0),
		Long: "Write a whole session into a folder. The bundle holds the questions, the answers and every line that\n" +
			"the tools showed, so share it as you would the project. `spoor verify` checks it.",
		Example: "  spoor sessions export-trajectory --session-key bug --output bug-bundle\n  spoor verify bug-bundle",
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case key == "":
				return misuse(cmd, "name the session with --session-key; `spoor sessions list` shows them")
			case output == "":
				return misuse(cmd, "name the folder to write with --output")
			case format != "bundle" && format != "atif" && format != "html":
				return misuse(cmd, "unknown format %q: use bundle, atif or html", format)
			case !filepath.IsAbs(output):
				output = filepath.Join(workspace, output)
			}
			dir, err := filepath.Abs(output)
			if err != nil {
				return err
			}
			return a.withRecord(cmd.Context(), func(sched *scheduler.Scheduler, log record.Log) error {
				key, err := findSession(cmd.Context(), log, key, agent, defaultAgent(sched))
				if err != nil {
					return err
				}
				export, err := a.export(cmd.Context(), sched, log, key, dir, format)
				if errors.Is(err, trajectory.ErrOccupied) {
					return fail.Errorf(fail.Usage, "%v", err)
				} else if err != nil {
					return explainMissing(err, key)
				}
				return a.printExport(export)
			})
		},
	}
	cmd.Flags().StringVar(&key, "session-key", "", "the session's `KEY`")
	cmd.Flags().StringVar(&agent, "agent", "", "the agent's `ID`, for a bare key that stands for agent:ID:KEY")
	cmd.Flags().StringVar(&output, "output", "", "the `DIR` to write, which is made if need be")
	cmd.Flags().StringVar(&workspace, "workspace", "", "the `DIR` that a relative --output starts from (default: the current one)")
	cmd.Flags().StringVar(&format, "format", "bundle", "`FORMAT`: bundle, atif for evaluation tools, or html for one page to read")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) export(ctx context.Context, sched *scheduler.Scheduler, log record.Log, key, dir, format string) (trajectory.Export, error) {
	s := trajectory.Session{Key: key, Events: log.Snapshot(ctx, key), Version: release}
	switch format {
	case "html":
		return exportPage(dir, s)
	case "atif":
		return trajectory.WriteATIF(dir, s)
	}
	signer, err := trajectory.SigningKey(ctx, sched.Host.Door.Values)
	if err != nil {
		return trajectory.Export{}, err
	}
	return trajectory.WriteBundle(dir, s, signer)
}

// exportPage writes a session into dir as one page. It replaces an earlier page of Spoor's there, and nothing else.
func exportPage(dir string, s trajectory.Session) (export trajectory.Export, err error) {
	export.Dir = dir
	events := func(yield func(event.Event, error) bool) {
		for stored, err := range s.Events {
			var e event.Event
			if err == nil {
				e, err = stored.Decode()
			}
			if started, ok := e.Data.(*event.SessionStarted); ok {
				export.SessionID = started.ID
			}
			export.EventCount++
			if !yield(e, err) {
				return
			}
		}
	}
	write := func(w io.Writer) error { return viewer.WritePage(w, s.Key, events) }
	export.Files, err = trajectory.WriteFile(dir, "trajectory.html", viewer.Mark, write)
	return export, err
}

func (a *app) printExport(export trajectory.Export) error {
	if a.json {
		return a.printJSON(export)
	}
	fmt.Fprintf(a.out, "wrote %s to %s (%s)\n", terminal.Count(int(export.EventCount), "event"), terminal.Safe(export.Dir), strings.Join(export.Files, ", "))
	if export.PublicKey != "" {
		fmt.Fprintln(a.out, "signed by", export.PublicKey)
	}
	return nil
}
