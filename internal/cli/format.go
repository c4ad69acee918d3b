package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"spoor/internal/cli/permalink"
	"spoor/internal/cli/terminal"
	"spoor/internal/evidence"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// The values of --format.
const (
	formatText     = "text"
	formatMarkdown = "markdown"
	formatQuickfix = "quickfix"
)

// linkTime bounds all of git's work for one answer.
const linkTime = 20 * time.Second

func (a *app) formatFlag(cmd *cobra.Command) {
	formats := []string{formatText, formatMarkdown, formatQuickfix}
	cmd.Flags().StringVar(&a.format, "format", formatText, "print the answer in this `FORMAT`: text, markdown or quickfix")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case !slices.Contains(formats, a.format):
			return a.printTurn(turn.Failed("", misuse(cmd, "--format is text, markdown or quickfix")))
		case a.json && cmd.Flags().Changed("format"):
			return a.printTurn(turn.Failed("", misuse(cmd, "--format cannot be used with --json")))
		}
		return nil
	}
}

// keepingReadings passes events on, and keeps what the answer's proof is shown with.
func (a *app) keepingReadings(next func(string, event.Event)) func(string, event.Event) {
	return func(key string, e event.Event) {
		a.read.Add(e)
		next(key, e)
	}
}

// printAnswer reports a failed write, so that an answer lost to a full disk is not exit 0.
func (a *app) printAnswer(t session.TurnResult) error {
	out := bufio.NewWriter(a.out)
	switch {
	case a.format == formatMarkdown:
		links := a.permalinks(t)
		terminal.WriteMarkdown(out, t, func(c evidence.Citation) string { return links[c] })
	case a.format == formatQuickfix:
		terminal.PrintTurn(a.err, t, &a.read)
		for _, c := range t.Citations {
			if c.Call != "" && c.Commit == "" { // any other path is only the model's word
				fmt.Fprintln(out, quickfixRow(a.folderOf(c, t), c))
			}
		}
	case terminal.IsTerminal(a.out): // behind a buffer it would get no colours
		terminal.PrintTurn(a.out, t, &a.read)
	default:
		terminal.PrintTurn(out, t, &a.read)
	}
	return out.Flush()
}

// folderOf returns the folder that a citation's path starts from. A gateway's may be hidden or on
// another machine, and then the current folder stands for it.
func (a *app) folderOf(c evidence.Citation, t session.TurnResult) string {
	root := cmp.Or(a.read.Root(c), t.Root)
	if _, err := os.Stat(root); err != nil {
		return "."
	}
	return root
}

// permalinks links each citation that it can. It gives each reason for a missing link once.
func (a *app) permalinks(t session.TurnResult) map[evidence.Citation]string {
	ctx, cancel := context.WithTimeout(context.Background(), linkTime)
	defer cancel()
	var linker permalink.Linker
	var reasons []string
	links, unlinked := map[evidence.Citation]string{}, map[string][]string{}
	for _, c := range t.Citations {
		if c.Commit != "" {
			continue
		}
		err := errors.New("the check did not confirm it")
		if c.OK {
			links[c], err = linker.Link(ctx, a.folderOf(c, t), c.Path, c.Start, strings.Split(c.Text, "\n"))
		}
		if err == nil {
			continue
		}
		reason := err.Error()
		if unlinked[reason] == nil {
			reasons = append(reasons, reason)
		}
		unlinked[reason] = append(unlinked[reason], terminal.Place(c, t.Citations))
	}
	for _, reason := range reasons {
		a.warn(fmt.Sprintf("no link for %s: %s", terminal.Line(strings.Join(unlinked[reason], ", "), 200), reason))
	}
	return links
}
