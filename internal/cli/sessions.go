package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/lib/fail"
	"spoor/internal/record"
	"spoor/internal/record/session"
	"spoor/internal/scheduler"
)

func (a *app) sessionsCommand() *cobra.Command {
	cmd := a.sessionsListCommand()
	cmd.Use, cmd.Short, cmd.Args = "sessions", "Look at what was recorded", noSubcommand
	cmd.AddCommand(
		a.sessionsListCommand(),
		a.sessionCommand("show [KEY]", "Show a session's turns (default: the latest session)", a.showSession),
		a.sessionCommand("calls [KEY]", "Show every call that a session attempted (default: the latest session)", a.showCalls),
		a.sessionsOpenCommand(),
		a.exportCommand(),
		a.sessionsDeleteCommand(),
		a.sessionsCleanupCommand(),
		a.sessionsMigrateCommand(),
	)
	return cmd
}

// findSession returns the key of the session that was named. A bare key, as `spoor agent` takes it, also stands
// for agent:ID:KEY. A chosen agent's is taken first. Else the key itself is, then the usual agent's, then the only one.
func findSession(ctx context.Context, log record.Log, key, chosen, usual string) (string, error) {
	scoped := func(agent string) string { return "agent:" + agent + ":" + key }
	guesses := []string{key}
	if chosen != "" {
		guesses = []string{scoped(chosen), key}
	} else if usual != "" {
		guesses = append(guesses, scoped(usual))
	}
	for _, guess := range guesses {
		if _, err := session.Find(ctx, log, guess); !errors.Is(err, record.ErrNoSession) {
			return guess, err
		}
	}
	heads, err := log.Sessions(ctx, record.Query{Prefix: "agent:"})
	var found []string
	for _, head := range heads {
		if chosen == "" && head.Key == scoped(agentOfKey(head.Key)) {
			found = append(found, head.Key)
		}
	}
	switch len(found) {
	case 0:
		return "", cmp.Or(err, explainMissing(record.ErrNoSession, key))
	case 1:
		return found[0], nil
	}
	slices.Sort(found)
	return "", fail.Errorf(fail.Usage, "%q could be %s; give the whole key", key, strings.Join(found, " or "))
}

// defaultAgent is "" when the config leaves the choice open.
func defaultAgent(sched *scheduler.Scheduler) string {
	terms, _ := sched.Host.Config.Current().Terms("")
	return terms.Agent
}

// sessionKey returns the key of the session that was named, or of the latest.
func sessionKey(ctx context.Context, sched *scheduler.Scheduler, log record.Log, args []string) (string, error) {
	if len(args) > 0 {
		return findSession(ctx, log, args[0], "", defaultAgent(sched))
	}
	heads, err := log.Sessions(ctx, record.Query{Limit: 1})
	if len(heads) == 0 {
		return "", cmp.Or(err, fail.Errorf(fail.NotFound, "there are no sessions yet; `spoor ask` starts one"))
	}
	return heads[0].Key, nil
}

func explainMissing(err error, key string) error {
	if errors.Is(err, record.ErrNoSession) {
		return fail.Errorf(fail.NotFound, "there is no session %q; `spoor sessions list` shows them", key)
	}
	return err
}

func (a *app) sessionCommand(use, short string, show func(context.Context, record.Log, string) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withRecord(cmd.Context(), func(sched *scheduler.Scheduler, log record.Log) error {
				key, err := sessionKey(cmd.Context(), sched, log, args)
				if err != nil {
					return err
				}
				return show(cmd.Context(), log, key)
			})
		},
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) sessionsListCommand() *cobra.Command {
	var limit string
	cmd := &cobra.Command{
		Use: "list", Short: "List sessions, the latest first", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			count, err := strconv.Atoi(limit)
			if limit != "all" && (err != nil || count < 1) {
				return misuse(cmd, "--limit is a number from 1, or all")
			}
			return a.withRecord(cmd.Context(), func(_ *scheduler.Scheduler, log record.Log) error {
				return a.listSessions(cmd.Context(), log, min(count, 1<<30))
			})
		},
	}
	cmd.Flags().StringVar(&limit, "limit", "100", "list at most `N` sessions, or all")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) listSessions(ctx context.Context, log record.Log, limit int) error {
	summaries, more, err := session.List(ctx, log, record.Query{Limit: limit})
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string]any{"sessions": summaries, "count": len(summaries), "hasMore": more})
	case len(summaries) == 0:
		fmt.Fprintln(a.err, "There are no sessions yet. `spoor ask` starts one.")
		return nil
	}
	rows := [][]string{{"KEY", "UPDATED", "AGENT", "VERDICT", "LATEST QUESTION"}}
	for _, s := range summaries {
		rows = append(rows, []string{
			terminal.Line(s.Key, 0), s.Updated.Local().Format("2006-01-02 15:04"), terminal.Line(s.Agent, 20),
			cmp.Or(string(s.Verdict), "-"), terminal.Line(s.Question, 60),
		})
	}
	terminal.Table(a.out, rows)
	if more {
		fmt.Fprintln(a.err, "There are more; --limit all lists them.")
	}
	return nil
}

func (a *app) showSession(ctx context.Context, log record.Log, key string) error {
	if a.json {
		turns, err := session.Turns(ctx, log, key)
		if err != nil {
			return err
		}
		return a.printJSON(map[string]any{"session": key, "turns": turns})
	}
	started, err := session.Find(ctx, log, key)
	if err != nil {
		return err
	}
	heading := terminal.Line(fmt.Sprintf("session %s, root %s", key, started.Root), 0) + "\n"
	for events, err := range session.Split(ctx, log, key) {
		if err != nil {
			return err
		}
		if events.LastTurn() == nil { // it was made by an MCP host, and has only calls
			return a.showCalls(ctx, log, key)
		}
		fmt.Fprint(a.out, heading)
		heading = ""
		a.showTurn(session.Describe(key, started, events), events.Readings())
	}
	return nil
}

func (a *app) showTurn(t session.TurnResult, read *session.Readings) {
	paint := terminal.PaintFor(a.out)
	fmt.Fprintf(a.out, "\n%s\n", paint.With(terminal.Bold, "> "+strings.ReplaceAll(terminal.Safe(t.Question), "\n", "\n> ")))
	fmt.Fprintln(a.out, paint.With(terminal.Dim, terminal.Line(fmt.Sprintf("%s on %s, %s, %s, %.1f s",
		t.Agent, t.Model, terminal.Count(t.Usage.Requests, "request"), terminal.Count(t.Repairs, "repair"), float64(t.Millis)/1000), 0)))
	for _, call := range t.Calls {
		fmt.Fprintln(a.out, paint.With(terminal.Dim, terminal.CallLine(call, terminal.Columns(a.out))))
	}
	fmt.Fprintln(a.out)
	terminal.PrintTurn(a.out, t, read)
	if t.Error != nil {
		fmt.Fprintln(a.out, "failed:", terminal.Safe(t.Error.Message))
	}
}

func (a *app) showCalls(ctx context.Context, log record.Log, key string) error {
	calls, err := session.AllCalls(ctx, log, key)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(calls)
	case len(calls) == 0:
		fmt.Fprintln(a.out, "no tools were run")
	}
	for _, call := range calls {
		fmt.Fprintln(a.out, terminal.CallLine(call, 0))
		if !call.Success {
			fmt.Fprintln(a.out, "   ", terminal.Line(call.Observation, 200))
		}
	}
	return nil
}

func (a *app) sessionsDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete KEY...", Short: "Remove whole sessions for good", Args: takes(1, 1<<20),
		RunE: func(cmd *cobra.Command, keys []string) error {
			return a.withRecord(cmd.Context(), func(sched *scheduler.Scheduler, log record.Log) error {
				return a.deleteSessions(cmd.Context(), sched, log, keys)
			})
		},
	}
	cmd.Flags().Bool("yes", false, "")
	_ = cmd.Flags().MarkHidden("yes") // OpenClaw's scripts pass it, and nothing is asked here
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) deleteSessions(ctx context.Context, sched *scheduler.Scheduler, log record.Log, keys []string) (err error) {
	for i, key := range keys { // a misspelt or doubtful key stops the command before anything is gone
		if keys[i], err = findSession(ctx, log, key, "", ""); err != nil {
			return err
		}
	}
	for _, key := range keys {
		err := sched.Delete(ctx, key, func() { a.warn("a turn is running on " + key + "; waiting for it") })
		if err != nil && !errors.Is(err, record.ErrNoSession) {
			return err
		}
		if !a.json {
			fmt.Fprintln(a.out, "deleted", terminal.Line(key, 0))
		}
	}
	if err := sched.Reclaim(ctx); err != nil {
		return fmt.Errorf("the sessions are deleted, but: %w", err)
	}
	if a.json {
		return a.printJSON(map[string]any{"ok": true, "deleted": keys})
	}
	return nil
}
