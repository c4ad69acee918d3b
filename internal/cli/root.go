// Package cli is the command line. Stdout carries a command's result alone; all else goes to stderr.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"spoor/internal/config"
)

// app is what every command shares.
type app struct {
	in       io.Reader
	out, err io.Writer

	configFlag string
	// json is set by the --json flag of whichever command runs.
	json bool
	// releaseSignals gives Ctrl-C back, for a command that handles it itself.
	releaseSignals func()
}

// Main runs one command and returns its exit code.
func Main(args []string) int {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // under nohup, a long eval outlives its terminal
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		signal.Stop(signals) // a second Ctrl-C ends the process at once
		cancel()
	}()
	a := &app{in: os.Stdin, out: os.Stdout, err: os.Stderr, releaseSignals: func() { signal.Stop(signals) }}
	root := a.rootCommand()
	root.SetArgs(args)
	return a.exitCode(root.ExecuteContext(ctx), args)
}

func (a *app) rootCommand() *cobra.Command {
	root := group("spoor", "Ask a model about a project, and get an answer with proof",
		a.askCommand(),
		a.chatCommand(),
		a.agentCommand(),
		a.gatewayCommand(),
		a.mcpCommand(),
		a.skillsCommand(),
		a.sessionsCommand(),
		a.verifyCommand(),
		a.initCommand(),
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
	root.Example = `  spoor ask "What does the README say this project is?"
  spoor doctor`
	root.Version = version()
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

// watchConfig loads the config, and says what is odd about it.
func (a *app) watchConfig() (*config.Live, error) {
	at, err := config.Locate(a.configFlag)
	if err != nil {
		return nil, err
	}
	live, err := config.Watch(at)
	if err != nil {
		return nil, err
	}
	for _, warning := range live.Current().Warnings {
		a.warn(warning)
	}
	return live, nil
}
