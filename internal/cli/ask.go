package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/evidence"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// turnFlags are the choices that ask and chat share.
type turnFlags struct {
	request        turn.Request
	tools, require string
	roots          repeated
}

// repeated is a string flag whose last value holds, and which remembers the others.
type repeated []string

func (r *repeated) Type() string { return "string" }

func (r *repeated) Set(value string) error {
	*r = append(*r, value)
	return nil
}

func (r *repeated) String() string {
	if len(*r) == 0 {
		return ""
	}
	return (*r)[len(*r)-1]
}

func (a *app) noteExtraRoots(f *turnFlags) {
	if len(slices.Compact(slices.Clone(f.roots))) > 1 {
		a.warn(fmt.Sprintf("--root was given more than once, and only the last, %s, is used. To ask about several projects, give a folder that holds them", &f.roots))
	}
}

func (f *turnFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(&f.roots, "root", "the project's `DIR` (default: the current one)")
	flags.StringVar(&f.request.Agent, "agent", "", "the agent's `ID`")
	flags.StringVar(&f.request.Model, "model", "", "the model, as `PROVIDER/ID`")
	flags.StringVar(&f.request.Session, "session", "", "create or continue the session with this `KEY`")
	flags.StringVar(&f.tools, "tools", "", "refuse calls to all but this `LIST`, such as a,b* (empty: all calls)")
	flags.StringVar(&f.require, "require", "", "the `VERDICT` that is good enough: auto, verified, observed or none")
	flags.IntVar(&f.request.MaxSteps, "max-steps", 0, "stop after `N` requests with tools (default 12)")
	flags.Float64("timeout", 0, "stop a turn after this many `SECONDS` (default: no limit)")
	flags.StringVar(&f.request.ToolMode, "tool-mode", "", "`MODE` of tool calls: auto, native, constrained or guided")
}

// parse returns the request, without its question.
func (f *turnFlags) parse(cmd *cobra.Command) (_ turn.Request, err error) {
	request, given := f.request, cmd.Flags().Changed
	request.Root, request.InsistOnRoot = f.roots.String(), given("root")
	request.Require = evidence.Requirement(f.require)
	if given("tools") {
		request.Cap = policy.Cap{}
		for rule := range strings.SplitSeq(f.tools, ",") {
			if rule = strings.TrimSpace(rule); rule != "" {
				request.Cap = append(request.Cap, rule)
			}
		}
	}
	if given("max-steps") && request.MaxSteps < 1 {
		return request, misuse(cmd, "--max-steps must be at least 1")
	}
	if request.Timeout, err = timeLimit(cmd); err != nil {
		return request, err
	}
	// An empty value is usually a shell variable that was not set, and the default is not what was meant.
	for _, name := range []string{"root", "agent", "model", "session", "require", "gateway"} {
		if value, _ := cmd.Flags().GetString(name); given(name) && value == "" {
			return request, misuse(cmd, "--%s is empty; give it a value or leave it out", name)
		}
	}
	if given("gateway") && given("history") {
		return request, misuse(cmd, "--history cannot be used with --gateway, which has its own tools; give it to `spoor gateway run`")
	}
	if given("gateway") && given("root") {
		return request, misuse(cmd, "--root cannot be used with --gateway, which answers about its own root; give that to `spoor gateway run --root`")
	}
	return request, nil
}

// timeLimit reads --timeout. Without that flag it returns nil, and the config decides.
func timeLimit(cmd *cobra.Command) (*time.Duration, error) {
	switch seconds, _ := cmd.Flags().GetFloat64("timeout"); {
	case seconds < 0 || math.IsNaN(seconds):
		return nil, misuse(cmd, "--timeout is a number of seconds, or 0 for no limit")
	case cmd.Flags().Changed("timeout"):
		return new(config.Seconds(min(seconds, 1e9))), nil
	}
	return nil, nil
}

func (a *app) askCommand() *cobra.Command {
	var flags turnFlags
	var address string
	var attached []string
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Ask one question, and check the answer",
		Long:  "Ask one question about a project. The answer, the cited lines from the record and the verdict go to stdout.\nA QUESTION of - is read from stdin.",
		Example: `  spoor ask "Where is a default value set?"
  spoor ask --session bug --json "Which callers pass a timeout?"
  git diff | spoor ask --attach - "What could this change break?"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			request, err := flags.parse(cmd)
			if err == nil {
				err = a.checkInputs(cmd, args, attached)
			}
			if err == nil {
				request.Question, err = a.question(cmd.Context(), args)
			}
			if err == nil {
				request.Attachments, err = a.attachments(cmd.Context(), attached)
			}
			if err == nil {
				err = request.Check()
			}
			if err != nil {
				return a.printTurn(turn.Failed(request.Session, err))
			}
			a.noteExtraRoots(&flags)
			if !slices.Contains(attached, "/dev/stdin") { // it is opened anew, so a file on stdin would still look unread
				defer a.noteUnreadInput()()
			}
			if address != "" {
				return a.printTurn(a.askGateway(cmd.Context(), address, request))
			}
			return a.printTurn(a.runLocally(cmd.Context(), request))
		},
	}
	flags.register(cmd)
	historyFlag(cmd, &a.history)
	cmd.Flags().StringArrayVar(&attached, "attach", nil, "send this text `FILE` with the question; - is stdin (repeatable, 256 KiB in all)")
	cmd.Flags().BoolVar(&flags.request.OneStep, "step", false, "make one request, run its calls, and stop")
	cmd.Flags().BoolVar(&flags.request.Side, "side", false, "ask aside: no tools, no evidence, nothing recorded")
	cmd.Flags().StringVar(&address, "gateway", "", "ask through the gateway at this `URL`, with the token in $SPOOR_TOKEN")
	a.jsonFlag(cmd)
	a.formatFlag(cmd)
	return cmd
}

func (a *app) question(ctx context.Context, args []string) (string, error) {
	if len(args) != 1 || args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	text, err := interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(a.in, turn.MaxQuestionBytes+1)) })
	return strings.TrimPrefix(strings.ReplaceAll(string(text), "\r\n", "\n"), "\ufeff"), err
}

// printTurn prints an outcome and returns its exit code.
func (a *app) printTurn(t session.TurnResult) error {
	if t.Error != nil {
		terminal.Complain(a.err, t.Error.Message)
	}
	if a.json {
		if err := a.printJSON(t); err != nil {
			return err
		}
	} else if t.Error == nil {
		if err := a.printAnswer(t); err != nil {
			return fmt.Errorf("cannot write the answer: %w. `spoor sessions show %s` has it", err, t.Session)
		}
	}
	if t.Stop != event.StopAnswered && t.Question != "" && t.Session != "" && !t.OK {
		fmt.Fprintf(a.err, "To go on: spoor ask --session %s QUESTION\n", terminal.Line(t.Session, 0))
	}
	return exitForTurn(t)
}
