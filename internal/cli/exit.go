package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/lib/fail"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// exit is the outcome of a command that has said all there is to say.
type exit int

// The exit codes other than 0.
const (
	exitFailed      exit = 1
	exitUsage       exit = 2
	exitFellShort   exit = 3
	exitSkipped     exit = 4
	exitInterrupted exit = 130
)

func (e exit) Error() string { return fmt.Sprint("exit ", int(e)) }

// misuse is a mistake on the command line.
func misuse(cmd *cobra.Command, format string, args ...any) error {
	return fail.Errorf(fail.Usage, "%s\nRun `%s --help` for more.", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// exitCode reports an error that no command has reported yet.
func (a *app) exitCode(err error, args []string) int {
	if err == nil {
		return 0
	}
	if code, reported := errors.AsType[exit](err); reported {
		return int(code)
	}
	failure := fail.Of(err)
	terminal.Complain(a.err, failure.Message)
	if a.json || slices.Contains(args, "--json") { // parsing may have stopped before the flag
		_ = a.printJSON(map[string]any{"ok": false, "error": failure}) // the message is on stderr already
	}
	return int(exitFor(failure))
}

func exitFor(failure *fail.Error) exit {
	switch failure.Type {
	case fail.Usage, fail.Config, fail.NotFound:
		return exitUsage
	case fail.Cancelled:
		return exitInterrupted
	}
	return exitFailed
}

// exitForTurn returns nil for a turn that reached what was required.
func exitForTurn(t session.TurnResult) error {
	switch {
	case t.OK:
		return nil
	case t.Error != nil:
		return exitFor(t.Error)
	case t.Stop == event.StopCancelled:
		return exitInterrupted
	}
	return exitFellShort
}

func (a *app) warn(text string) {
	fmt.Fprintln(a.err, terminal.PaintFor(a.err).With(terminal.Yellow, "warning:"), terminal.Safe(text))
}

func (a *app) printJSON(value any) error {
	if err := terminal.WriteJSON(a.out, value); err != nil {
		return fmt.Errorf("cannot write the result: %w", err)
	}
	return nil
}

// printCheck prints what a check found, as the document or through printText. If it did not pass, it returns failure.
func (a *app) printCheck(passed bool, failure exit, document any, printText func()) error {
	if !a.json {
		printText()
	} else if err := a.printJSON(document); err != nil {
		return err
	}
	if !passed {
		return failure
	}
	return nil
}
