package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"spoor/internal/cli/doctor"
	"spoor/internal/cli/terminal"
	"spoor/internal/config"
)

var levelColours = map[doctor.Level]terminal.Colour{doctor.OK: terminal.Green, doctor.Warning: terminal.Yellow, doctor.Fault: terminal.Red}

func (a *app) doctorCommand() *cobra.Command {
	var options doctor.Options
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the config, the record, the model and the tools, and say what to do next", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			live, err := openConfig(a.configFlag, config.Watch)
			if err != nil {
				return err
			}
			sched := a.schedulerFor(live)
			defer sched.Close()
			findings, err := doctor.Examine(cmd.Context(), sched.Host, options)
			if err != nil {
				return err
			}
			return a.printFindings(findings)
		},
	}
	cmd.Flags().StringVar(&options.Agent, "agent", "", "check the agent with this `ID` (default: the default one)")
	cmd.Flags().StringVar(&options.Model, "model", "", "check this model, as `PROVIDER/ID`")
	cmd.Flags().StringVar(&options.Root, "root", "", "the project's `DIR` (default: the current one)")
	historyFlag(cmd, &a.history)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) printFindings(findings []doctor.Finding) error {
	healthy := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Fault })
	return a.printCheck(healthy, exitFailed, map[string]any{"ok": healthy, "checks": findings}, func() {
		for _, f := range findings {
			level := terminal.PaintFor(a.out).With(levelColours[f.Level], fmt.Sprintf("%-7s", f.Level))
			fmt.Fprintf(a.out, "%s  %-7s  %s\n", level, f.Subject, terminal.Line(f.Message, 0))
		}
		if healthy {
			fmt.Fprintln(a.out, "\nReady. In a project's folder, try: spoor ask \"Where is a default value set?\"")
		}
	})
}
