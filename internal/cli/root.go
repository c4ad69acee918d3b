// Package cli is the command line. Stdout carries a command's result alone; all else goes to stderr.
//
// [Main] runs one command. Each is a method of app, which holds the streams and the shared flags, and returns an
// error or an exit code (exit.go). store.go is the wiring: it opens the config, and makes the store and the scheduler.
// Package terminal draws turns, and packages chat, doctor and eval do the work of those commands.
//
// A question goes ask.go (the flags become a turn.Request), local.go, scheduler.Ask, and comes back to printTurn as a
// session.TurnResult. With --gateway, askGateway takes the place of local.go.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/lib/tracing"
	"spoor/internal/record/session"
)

// app is what every command shares.
type app struct {
	in       io.Reader
	out, err io.Writer

	configFlag string
	// history is --history.
	history bool
	// json is set by the --json flag of whichever command runs.
	json bool
	// format is that of ask's answer, and read is what its turn read.
	format string
	read   session.Readings
	// releaseSignals gives Ctrl-C back, for a command that handles it itself.
	releaseSignals func()
}

// Main runs one command and returns its exit code.
func Main(args []string) int {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, append(endings(), os.Interrupt)...)
	go func() {
		<-signals
		signal.Stop(signals) // a second Ctrl-C ends the process at once
		cancel()
	}()
	a := &app{in: os.Stdin, out: os.Stdout, err: os.Stderr, releaseSignals: func() { signal.Stop(signals) }}
	out := &checkedWriter{Writer: a.out}
	if !terminal.IsTerminal(a.out) {
		a.out = out
	}
	defer tracing.Setup(release, a.warn)()
	ctx = tracing.Continue(ctx, os.Getenv("TRACEPARENT"), os.Getenv("TRACESTATE"))
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(a.out)
	err := root.ExecuteContext(ctx)
	if _, reported := errors.AsType[exit](err); out.err != nil && (err == nil || reported) {
		err = fmt.Errorf("cannot write the result: %w", out.err)
	}
	return a.exitCode(err, args)
}

// checkedWriter keeps its first error, so that no command succeeds whose result was cut short.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil && w.err == nil {
		w.err = err
	}
	return n, err
}

// endings are the signals, besides Ctrl-C, that end a command.
func endings() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // under nohup, a long eval or a list of questions outlives its terminal
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
}

func (a *app) rootCommand() *cobra.Command {
	root := group("spoor", "Ask a model about a project, and get an answer with proof",
		a.askCommand(),
		a.chatCommand(),
		a.acpCommand(),
		a.agentCommand(),
		a.gatewayCommand(),
		a.nodeCommand(),
		a.mcpCommand(),
		a.skillsCommand(),
		a.sessionsCommand(),
		a.backupCommand(),
		a.checkCommand(),
		a.verifyCommand(),
		a.initCommand(),
		a.setupCommand(),
		a.evalCommand(),
		a.doctorCommand(),
		a.configCommand(),
		a.devbenchCommand(),
		a.versionCommand(),
	)
	root.Long = `Spoor lets a model search and read a project, records every call, and checks each
path:line in the answer against what the tools really returned.

Exit codes: 0 the required verdict was reached, 1 something failed, 2 bad usage or config,
3 it ran but fell short, 4 eval skipped something, 130 interrupted.`
	root.Example = `  spoor setup
  spoor ask "Where is a default value set?"
  spoor check NOTES.md`
	root.Version = release
	root.SilenceErrors, root.SilenceUsage = true, true
	root.PersistentFlags().StringVar(&a.configFlag, "config", "", "the config `FILE` (default $SPOOR_CONFIG, else ~/.spoor/spoor.json)")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return misuse(cmd, "%v", err) })
	return root
}

// group makes a command that only holds others.
func group(name, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: noSubcommand, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(members...)
	return cmd
}

func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	if guesses := cmd.SuggestionsFor(args[0]); len(guesses) > 0 {
		return misuse(cmd, "unknown command %q; did you mean %s?", args[0], guesses[0])
	}
	return misuse(cmd, "unknown command %q", args[0])
}

// takes checks the number of arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return misuse(cmd, "usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func (a *app) jsonFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.json, "json", false, "print one JSON document")
}

// release is Spoor's version. The linker sets it for a release build.
var release = "0.1.0-dev"

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "version", Short: "Print the version", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if a.json {
				return a.printJSON(map[string]string{"version": release, "go": runtime.Version(), "platform": platform})
			}
			_, err := fmt.Fprintf(a.out, "spoor %s (%s, %s)\n", release, runtime.Version(), platform)
			return err
		},
	}
	a.jsonFlag(cmd)
	return cmd
}
