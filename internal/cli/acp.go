package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"spoor/internal/cli/editor"
	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/devbench"
	"spoor/internal/scheduler"
	"spoor/internal/turn/attach"
)

func (a *app) acpCommand() *cobra.Command {
	agent := &editor.Agent{Version: release, Open: a.schedulerWith}
	agent.OpenProject = func(c *config.Config, root string) (attach.Project, error) {
		return devbench.New(mentionOptions(c, root))
	}
	cmd := &cobra.Command{
		Use: "acp", Short: "Answer in an editor, over the Agent Client Protocol on stdio", Args: takes(0, 0),
		Run: func(cmd *cobra.Command, _ []string) {
			if terminal.IsTerminal(a.in) {
				fmt.Fprintln(a.err, "This command is for an editor to start, and now waits for one. Ctrl-C ends it; `spoor chat` is for a terminal.")
			}
			agent.Serve(cmd.Context(), a.in, a.out)
		},
	}
	cmd.Flags().StringVar(&agent.Request.Agent, "agent", "", "the agent's `ID`")
	cmd.Flags().StringVar(&agent.Request.Model, "model", "", "the model, as `PROVIDER/ID`")
	historyFlag(cmd, &a.history)
	return cmd
}

func (a *app) schedulerWith(servers map[string]config.Server) (*scheduler.Scheduler, error) {
	live, err := a.watchConfigWith(servers)
	if err != nil {
		return nil, err
	}
	return a.schedulerFor(live), nil
}
