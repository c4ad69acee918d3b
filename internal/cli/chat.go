package cli

import (
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"spoor/internal/cli/chat"
	"spoor/internal/config"
	"spoor/internal/devbench"
	"spoor/internal/door"
	"spoor/internal/turn"
	"spoor/internal/turn/attach"
)

func (a *app) chatCommand() *cobra.Command {
	var flags turnFlags
	cmd := &cobra.Command{
		Use: "chat", Short: "Ask one question after another, with a verdict under each answer",
		Long:    "Talk about a project on one session. From a pipe, each line is a question or a command.\n\n" + chat.Help,
		Example: "  spoor chat\n  spoor chat --session bug\n  spoor chat < questions.txt",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return misuse(cmd, "chat takes its questions at the prompt; `spoor ask` takes one as an argument")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			request, err := flags.parse(cmd)
			if err != nil {
				return err
			}
			a.noteExtraRoots(&flags)
			return a.chat(cmd, request)
		},
	}
	flags.register(cmd)
	historyFlag(cmd, &a.history)
	return cmd
}

func (a *app) chat(cmd *cobra.Command, request turn.Request) error {
	request.Question = "to come" // wrong flags are refused before anyone types one
	if err := request.Check(); err != nil {
		return err
	}
	if _, err := door.FindRoot(request.Root); err != nil {
		return err
	}
	sched, err := a.scheduler()
	if err != nil {
		return err
	}
	defer sched.Close()
	if _, err := sched.Host.Config.Current().Terms(request.Agent); err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(cmd.Context(), endings()...)
	defer stop()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	a.releaseSignals()

	conversation := chat.Chat{Scheduler: sched, Request: request, In: a.in, Out: a.out, Err: a.err, Interrupts: interrupts}
	conversation.OpenProject = func(root string) (attach.Project, error) {
		return devbench.New(mentionOptions(sched.Host.Config.Current(), root))
	}
	short, err := conversation.Run(ctx)
	if err == nil && short != nil {
		return exitForTurn(*short)
	}
	return err
}

// mentionOptions makes an @path hide and decode as the built-in server does on that root.
func mentionOptions(c *config.Config, root string) devbench.Options {
	options := devbench.Options{Root: root, Hide: c.PrivatePaths()}
	for _, server := range c.MCP.Servers {
		if server.Builtin != "" && server.Root == "" && server.Encoding != "" {
			options.Encoding = server.Encoding
		}
	}
	return options
}
