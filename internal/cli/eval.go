package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"spoor/internal/cli/eval"
	"spoor/internal/cli/terminal"
	"spoor/internal/lib/fail"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

const maxRepeats = 1000

type evalFlags struct {
	request turn.Request
	repeat  int
	junit   string
}

func (a *app) evalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use: "eval SUITE", Short: "Run a suite of questions with known answers", Args: takes(1, 1),
		Example: `  spoor eval evals/net-http.yaml --root "$(go env GOROOT)/src/net/http"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.repeat < 1 || f.repeat > maxRepeats {
				return misuse(cmd, "--repeat is between 1 and %d", maxRepeats)
			}
			suite, err := eval.Load(args[0])
			if err != nil {
				return err
			}
			return a.evaluate(cmd, suite, f)
		},
	}
	cmd.Flags().StringVar(&f.request.Root, "root", "", "the project's `DIR` (default: the suite's root, else the current one)")
	cmd.Flags().StringVar(&f.request.Agent, "agent", "", "the agent's `ID`")
	cmd.Flags().StringVar(&f.request.Model, "model", "", "the model, as `PROVIDER/ID`")
	cmd.Flags().StringVar(&f.request.ToolMode, "tool-mode", "", "`MODE` of tool calls: auto, native, constrained or guided")
	cmd.Flags().IntVar(&f.repeat, "repeat", 1, "ask each question `N` times")
	cmd.Flags().StringVar(&f.junit, "junit", "", "also write a JUnit report to `FILE`")
	historyFlag(cmd, &a.history)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) evaluate(cmd *cobra.Command, suite *eval.Suite, f evalFlags) error {
	sched, err := a.scheduler()
	if err != nil {
		return err
	}
	defer sched.Close()
	var junit *os.File
	if f.junit != "" { // a path that cannot be written should not cost an hour's run
		if junit, err = os.Create(f.junit); err != nil {
			return misuse(cmd, "cannot write the JUnit report: %v", err)
		}
		defer junit.Close()
	}
	f.request.Root = cmp.Or(f.request.Root, suite.Root)
	report, stopped := a.runSuite(cmd, sched, suite, f)
	if stopped != nil && len(report.Cases) == 0 {
		return stopped
	}
	if junit != nil {
		if err := report.WriteJUnit(junit); err != nil {
			return fmt.Errorf("cannot write the JUnit report: %w", err)
		}
	}
	if err := a.printReport(report); err != nil {
		return err
	}
	switch {
	case stopped != nil:
		terminal.Complain(a.err, fail.Of(stopped).Message)
		return exitFor(fail.Of(stopped))
	case report.Failed > 0:
		return exitFellShort
	case report.Skipped > 0:
		return exitSkipped
	}
	return nil
}

// runSuite prints each row as it is known: to stdout as the table, or to stderr when stdout is for JSON.
func (a *app) runSuite(cmd *cobra.Command, sched *scheduler.Scheduler, suite *eval.Suite, f evalFlags) (eval.Scores, error) {
	table, progress := a.out, terminal.NewProgress(a.err)
	defer progress.Doing("")
	if a.json {
		table = a.err
	}
	nameColumns, position := 0, 0
	for _, c := range suite.Cases {
		nameColumns = max(nameColumns, terminal.Width(terminal.Line(eval.Result{Name: c.Name, Run: f.repeat}.Label(), 40)))
	}
	starting := func(c eval.Case) {
		position++
		progress.Doing(fmt.Sprintf("%d of %d: %s", position, f.repeat*len(suite.Cases), c.Name))
	}
	colours := map[eval.Status]terminal.Colour{eval.Passed: terminal.Green, eval.Failed: terminal.Red, eval.Skipped: terminal.Yellow}
	done := func(r eval.Result) {
		progress.Doing("")
		name := terminal.Line(r.Label(), 40)
		row := fmt.Sprintf("%s  %s%s  %-10s  %5.1f s  %-10s  %s", terminal.PaintFor(table).With(colours[r.Status], fmt.Sprintf("%-7s", r.Status)),
			name, strings.Repeat(" ", nameColumns-terminal.Width(name)), r.Verdict, float64(r.Millis)/1000, r.Session, terminal.Line(strings.Join(r.Reasons, "; "), 200))
		fmt.Fprintln(table, strings.TrimRight(row, " "))
	}
	return eval.Run(cmd.Context(), sched, suite, f.request, f.repeat, starting, done)
}

func (a *app) printReport(report eval.Scores) error {
	if a.json {
		return a.printJSON(report)
	}
	fmt.Fprintf(a.out, "\n%d passed, %d failed, %d skipped\n", report.Passed, report.Failed, report.Skipped)
	if report.Summary.Ran > 0 {
		fmt.Fprintln(a.out)
		terminal.Table(a.out, append([][]string{{"model", terminal.Line(report.Model, 0)}}, report.Summary.Rows()...))
	}
	if report.Failed > 0 {
		fmt.Fprintln(a.err, "\n`spoor sessions show KEY` shows how a case went.")
	}
	return nil
}
