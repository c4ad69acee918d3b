package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/record"
	"spoor/internal/scheduler"
)

// retention says which sessions may go. One goes only if every rule that was given lets it.
type retention struct {
	olderThan time.Duration
	keep      int
	dryRun    bool
}

func (a *app) sessionsCleanupCommand() *cobra.Command {
	var rule retention
	var age string
	cmd := &cobra.Command{
		Use: "cleanup", Short: "Remove old sessions for good", Args: takes(0, 0),
		Long: "Remove whole sessions, with their children, by the retention that you give. With both rules, a session goes\n" +
			"only when it is old enough and not among the newest. A session that is in use stays.",
		Example: "  spoor sessions cleanup --older-than 30d --dry-run\n  spoor sessions cleanup --keep 500",
		RunE: func(cmd *cobra.Command, _ []string) error {
			given := cmd.Flags().Changed
			rule.olderThan = parseAge(age)
			switch {
			case !given("older-than") && !given("keep"):
				return misuse(cmd, "choose a retention: --older-than 30d, --keep 500, or both. Nothing is removed without one")
			case given("older-than") && rule.olderThan <= 0:
				return misuse(cmd, "--older-than is an age with its unit, such as 12h, 30d or 8w")
			case rule.keep < 0:
				return misuse(cmd, "--keep is a number from 0")
			}
			return a.withRecord(cmd.Context(), func(sched *scheduler.Scheduler, log record.Log) error {
				return a.cleanUp(cmd.Context(), sched, log, rule)
			})
		},
	}
	cmd.Flags().StringVar(&age, "older-than", "", "remove sessions last written more than `AGE` ago, such as 12h, 30d or 8w")
	cmd.Flags().IntVar(&rule.keep, "keep", 0, "keep the newest `N` sessions")
	cmd.Flags().BoolVar(&rule.dryRun, "dry-run", false, "only list what would go")
	cmd.Flags().Bool("enforce", false, "")
	_ = cmd.Flags().MarkHidden("enforce") // OpenClaw's word for what happens here anyway
	a.jsonFlag(cmd)
	return cmd
}

// parseAge returns 0 for text that is no age.
func parseAge(text string) time.Duration {
	for unit, hours := range map[string]time.Duration{"d": 24, "w": 7 * 24} {
		number, found := strings.CutSuffix(text, unit)
		if count, err := strconv.ParseUint(number, 10, 32); found && err == nil {
			return min(time.Duration(count)*hours, math.MaxInt64/time.Hour) * time.Hour
		}
	}
	age, _ := time.ParseDuration(text)
	return age
}

// expired returns the sessions that may go, and how many there are in all. A child counts as a part of its parent.
func (r retention) expired(ctx context.Context, log record.Log) (expired []record.Summary, total int, err error) {
	summaries, err := log.Sessions(ctx, record.Query{})
	byKey, seen := map[string]record.Summary{}, map[string]bool{}
	for _, summary := range summaries {
		byKey[summary.Key] = summary
	}
	for _, newest := range summaries { // the newest of a family comes first, and gives it its age
		top := newest
		for parent, ok := byKey[top.Parent]; ok; parent, ok = byKey[top.Parent] {
			top = parent
		}
		if seen[top.Key] {
			continue
		}
		seen[top.Key] = true
		if len(seen) > r.keep && time.Since(newest.Updated) >= r.olderThan {
			expired = append(expired, top)
		}
	}
	return expired, len(seen), err
}

// removeIfIdle leaves a session that has a turn running, or has had one since it was chosen.
func removeIfIdle(ctx context.Context, sched *scheduler.Scheduler, log record.Log, chosen record.Summary) (removed bool, err error) {
	for _, err := range log.Read(ctx, chosen.Key, chosen.Events) {
		return false, err
	}
	switch err := sched.DeleteIfIdle(ctx, chosen.Key); {
	case errors.Is(err, record.ErrLeaseHeld):
		return false, nil
	case err != nil && !errors.Is(err, record.ErrNoSession):
		return false, err
	}
	return true, nil
}

func (a *app) cleanUp(ctx context.Context, sched *scheduler.Scheduler, log record.Log, rule retention) error {
	expired, total, err := rule.expired(ctx, log)
	if err != nil {
		return err
	}
	deleted, verb := []string{}, "deleted"
	if rule.dryRun {
		verb = "would delete"
	}
	for _, old := range expired {
		if !rule.dryRun {
			if removed, err := removeIfIdle(ctx, sched, log, old); err != nil {
				return err
			} else if !removed {
				a.warn("session " + old.Key + " is in use, so it stays")
				continue
			}
		}
		deleted = append(deleted, old.Key)
		if !a.json {
			fmt.Fprintln(a.out, verb, terminal.Line(old.Key, 0))
		}
	}
	if !rule.dryRun {
		if err := sched.Reclaim(ctx); err != nil {
			return fmt.Errorf("%d of %s went, but: %w", len(deleted), terminal.Count(total, "session"), err)
		}
	}
	if a.json {
		return a.printJSON(map[string]any{"ok": true, "dryRun": rule.dryRun, "beforeCount": total, "afterCount": total - len(deleted), "deleted": deleted})
	}
	fmt.Fprintf(a.err, "%s %d of %s\n", verb, len(deleted), terminal.Count(total, "session"))
	return nil
}
