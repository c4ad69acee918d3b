package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"spoor/internal/agent/provider"
	"spoor/internal/cli/setup"
	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/lib/fail"
)

func (a *app) setupCommand() *cobra.Command {
	var yes bool
	var model string
	cmd := &cobra.Command{
		Use: "setup", Short: "Get Ollama running with a model that fits this machine", Args: takes(0, 0),
		Long: "Find or install Ollama, start it, and get a model unless it has one. It asks before each download, needs no root,\nand goes on where it stopped when it is run again.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			confirm := a.confirmer()
			if yes {
				confirm = func(_ context.Context, plan string) error {
					fmt.Fprintln(a.err, terminal.Safe(plan))
					return nil
				}
			}
			return a.setUp(cmd.Context(), model, confirm)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "download without asking")
	cmd.Flags().StringVar(&model, "model", "", "get this model, as `ollama/NAME` (default: the config's, else the best that fits)")
	return cmd
}

func (a *app) setUp(ctx context.Context, model string, confirm func(context.Context, string) error) error {
	c, err := openConfig(a.configFlag, config.Load)
	if err != nil {
		return err
	}
	terms, err := c.Terms("")
	if err != nil {
		return err
	}
	terms = terms.OnModel(model)
	ref, flag := terms.Ref(terms.Model), ""
	if model != "" {
		flag = " --model " + ref
	}
	endpoint, err := c.Endpoint(ref)
	if c.CLIRuntime(terms, ref) != nil || err == nil && endpoint.API != config.Ollama {
		fmt.Fprintf(a.out, "The model is %s, which needs no Ollama. `spoor doctor` checks it.\n", terminal.Line(ref, 0))
		return a.suggestQuestion(flag)
	} else if err != nil {
		return err
	}
	client, err := provider.OllamaClient(endpoint)
	if err != nil {
		return err
	}
	defer client.Close()
	_, wanted, _ := strings.Cut(ref, "/")
	s := setup.Setup{
		Home: c.Home, Ollama: client, Model: wanted, Memory: setup.Memory(), Confirm: confirm, Out: setup.NewMeter(a.err),
		Releases: cmp.Or(os.Getenv("SPOOR_OLLAMA_MIRROR"), setup.Releases), Release: setup.ReleaseFor(runtime.GOOS, runtime.GOARCH),
		Hub: cmp.Or(os.Getenv("HF_ENDPOINT"), setup.Hub),
	}
	name, err := s.Run(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.out, "Ready, with the model %s.\n", terminal.Line(name, 0))
	return a.suggestQuestion(flag)
}

func (a *app) suggestQuestion(flag string) error {
	_, err := fmt.Fprintf(a.out, "In a project's folder, try:\n\n  spoor ask%s \"Where is a default value set?\"\n", terminal.Safe(flag))
	return err
}

// confirmer takes Enter alone for yes, but only from a terminal.
func (a *app) confirmer() func(context.Context, string) error {
	lines := bufio.NewReader(a.in)
	return func(ctx context.Context, plan string) error {
		fmt.Fprintf(a.err, "%s\nGo on? [Y/n] ", terminal.Safe(plan))
		line, _ := interruptible(ctx, func() (string, error) { return lines.ReadString('\n') }) // an error leaves the line empty
		if line == "" || !terminal.IsTerminal(a.in) {
			fmt.Fprintln(a.err)
		}
		answer := strings.ToLower(strings.TrimSpace(line))
		if ctx.Err() != nil || answer == "y" || answer == "yes" || answer == "" && line != "" && terminal.IsTerminal(a.in) {
			return ctx.Err()
		}
		return fail.Errorf(fail.Usage, "that was not downloaded. Run `spoor setup` again and answer y, or add --yes")
	}
}
