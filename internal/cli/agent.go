package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/evidence"
	"spoor/internal/lib/fail"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// agentFlags are OpenClaw's, and --gateway.
type agentFlags struct {
	request                turn.Request
	file, key, id, address string
	local                  bool
}

func (a *app) agentCommand() *cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use: "agent -m TEXT", Short: "Ask in OpenClaw's spelling, through the gateway", Args: takes(0, 0),
		Long: "Ask one question with OpenClaw's flags and JSON, through the gateway unless --local is given.\n" +
			"The answer is checked and labelled, but no verdict is required unless the config requires one.",
		Example: `  spoor agent --agent research --session-key bug -m "Where is a default value set?"`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.check(cmd); err != nil {
				return err
			}
			if err := a.readMessage(cmd.Context(), &f); err != nil {
				return err
			}
			if cmd.Flags().Changed("thinking") {
				a.warn("--thinking has no effect; set thinking in the model's params in the config")
			}
			return a.runAgent(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.request.Question, "message", "m", "", "the question, as `TEXT`")
	flags.StringVar(&f.file, "message-file", "", "read the question from this `FILE` (- for stdin)")
	flags.StringVar(&f.request.Agent, "agent", "", "the agent's `ID`; alone, it continues the session agent:ID:main")
	flags.StringVar(&f.key, "session-key", "", "create or continue this session; a bare `KEY` becomes agent:ID:KEY")
	flags.StringVar(&f.id, "session-id", "", "continue the session with this `ID`, or create one under it")
	flags.StringVar(&f.request.Model, "model", "", "the model, as `PROVIDER/ID`")
	flags.Float64("timeout", 0, "stop the turn after this many `SECONDS` (default: no limit)")
	flags.BoolVar(&f.local, "local", false, "run in this process, on the current folder")
	flags.StringVar(&f.address, "gateway", "", "the gateway's `URL` (default: the one in the config)")
	for _, name := range []string{"thinking", "verbose"} { // OpenClaw's scripts pass these
		flags.String(name, "", "")
		_ = flags.MarkHidden(name) // it was defined just now
	}
	a.jsonFlag(cmd)
	return cmd
}

func (f *agentFlags) check(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	for _, name := range []string{"message-file", "agent", "session-key", "session-id", "model", "gateway"} {
		if value, _ := cmd.Flags().GetString(name); given(name) && strings.TrimSpace(value) == "" {
			return misuse(cmd, "--%s is empty; give it a value or leave it out", name)
		}
	}
	timeout, err := timeLimit(cmd)
	switch owner := agentOfKey(f.key); {
	case given("message") == given("message-file"):
		return misuse(cmd, "give the question once, with -m TEXT or --message-file FILE")
	case f.key != "" && f.id != "":
		return misuse(cmd, "name the session once, with --session-key or --session-id")
	case f.local && f.address != "":
		return misuse(cmd, "--local uses no gateway; leave out one of the two")
	case err != nil:
		return err
	case owner != "" && cmp.Or(f.request.Agent, owner) != owner:
		return misuse(cmd, "the session key belongs to the agent %s, not to %s", owner, f.request.Agent)
	}
	f.request.Timeout = timeout
	f.request.Agent, f.request.DefaultRequire = cmp.Or(f.request.Agent, agentOfKey(f.key)), evidence.RequireNone
	return nil
}

// agentOfKey returns the ID of a key like agent:ID:NAME, or "".
func agentOfKey(key string) string {
	if parts := strings.SplitN(key, ":", 3); len(parts) == 3 && parts[0] == "agent" {
		return parts[1]
	}
	return ""
}

func (a *app) readMessage(ctx context.Context, f *agentFlags) (err error) {
	if f.file != "" && f.file != "-" {
		file, err := os.Open(f.file)
		if err != nil {
			return fail.Errorf(fail.Usage, "cannot read the question: %v", err)
		}
		defer file.Close()
		a.in = file
	}
	if f.file != "" {
		f.request.Question, err = a.question(ctx, []string{"-"})
	}
	return cmp.Or(err, f.request.Check())
}

// agentSessions is what the command has to look up, in a gateway or in this home.
type agentSessions interface {
	DefaultAgent(ctx context.Context) (string, error)
	SessionKey(ctx context.Context, id string) (string, error)
	SessionID(ctx context.Context, key string) (string, error)
}

// sessionKey follows OpenClaw's naming. With no agent and no session named, it is "", for a new session.
func (f agentFlags) sessionKey(ctx context.Context, sessions agentSessions) (key string, err error) {
	agent := f.request.Agent
	switch {
	case agentOfKey(f.key) != "" || f.key+f.id+agent == "":
		return f.key, nil
	case agent == "":
		agent, err = sessions.DefaultAgent(ctx)
	}
	if f.id == "" {
		return "agent:" + agent + ":" + cmp.Or(f.key, "main"), err
	}
	key = "agent:" + agent + ":explicit:" + f.id
	if _, absent := sessions.SessionID(ctx, key); absent != nil { // only then is the whole record searched
		if found, err := sessions.SessionKey(ctx, f.id); found != "" || err != nil {
			return found, err
		}
	}
	return key, err
}

func (a *app) runAgent(ctx context.Context, f agentFlags) (err error) {
	var sessions agentSessions = localSessions{a}
	run := a.runLocally
	if !f.local {
		client, err := a.gatewayClient(f.address)
		if err != nil {
			return err
		}
		sessions, run = client, func(ctx context.Context, r turn.Request) session.TurnResult { return a.runRemotely(ctx, client, r) }
	}
	if f.request.Session, err = f.sessionKey(ctx, sessions); err != nil {
		return err
	}
	t := run(ctx, f.request)
	if !a.json {
		return a.printTurn(t)
	}
	var id string
	if t.Question != "" && ctx.Err() == nil {
		id, _ = sessions.SessionID(ctx, t.Session) // the answer is worth more than its id
	}
	if t.Error != nil {
		terminal.Complain(a.err, t.Error.Message)
	}
	return cmp.Or(a.printJSON(agentDocument(t, id, f.local)), exitForTurn(t))
}

// agentDocument is OpenClaw's JSON for a turn, with ours under turn.
func agentDocument(t session.TurnResult, sessionID string, local bool) map[string]any {
	payloads := []map[string]any{}
	if t.Answer != "" {
		payloads = append(payloads, map[string]any{"text": t.Answer, "mediaUrl": nil})
	}
	document := map[string]any{"payloads": payloads, "meta": agentMeta(t, sessionID)}
	if !local {
		status, summary := "ok", "completed"
		switch {
		case t.Stop == event.StopTimeout:
			status, summary = "timeout", "aborted"
		case !t.OK:
			status, summary = "error", "failed"
		}
		document = map[string]any{"runId": uuid.NewString(), "status": status, "summary": summary, "result": document}
	}
	document["ok"], document["turn"] = t.OK, t
	if t.Error != nil {
		document["error"], document["session"] = t.Error, t.Session
	}
	return document
}

func agentMeta(t session.TurnResult, sessionID string) map[string]any {
	tools, successful, failures := []string{}, []string{}, 0
	for _, call := range t.Calls {
		if !slices.Contains(tools, call.Name) {
			tools = append(tools, call.Name)
		}
		if !call.Success {
			failures++
		} else if !slices.Contains(successful, call.Name) {
			successful = append(successful, call.Name)
		}
	}
	provider, model, _ := strings.Cut(t.Model, "/")
	stopReason := string(t.Stop)
	if t.Stop == event.StopAnswered {
		stopReason = "stop"
	}
	meta := map[string]any{
		"durationMs": t.Millis, "stopReason": stopReason, "finalAssistantVisibleText": t.Answer,
		"aborted": t.Stop == event.StopTimeout || t.Stop == event.StopCancelled,
		"agentMeta": map[string]any{
			"sessionId": sessionID, "provider": provider, "model": model, "assistantTurns": t.Usage.Requests,
			"usage":           map[string]int{"input": t.Usage.InputTokens, "output": t.Usage.OutputTokens, "total": t.Usage.InputTokens + t.Usage.OutputTokens},
			"terminalReceipt": map[string]any{"successfulToolNames": successful},
		},
	}
	if len(t.Calls) > 0 {
		meta["toolSummary"] = map[string]any{"calls": len(t.Calls), "tools": tools, "failures": failures}
	}
	return meta
}
