package doctor

import (
	"context"
	"strings"

	"spoor/internal/agent/provider"
	"spoor/internal/config"
)

func (e *exam) checkCLI(ctx context.Context, settings *config.AgentRuntime) {
	cli, err := provider.OpenCLI(e.config, e.terms, e.terms.Ref(e.terms.Model), settings)
	if err != nil {
		e.note("claude", Fault, "%v", err)
		return
	}
	e.window = cli.Info.Window
	switch status, err := cli.Status(ctx); {
	case err != nil:
		e.note("claude", Fault, "%v", err)
	case !status.LoggedIn:
		e.note("claude", Fault, "version %s at %s is not logged in; run `claude auth login`, or put a key in agentRuntime.env", status.Version, cli.Path)
	default:
		e.note("claude", OK, "version %s at %s, logged in (%s)", status.Version, cli.Path, status.AuthMethod)
	}
	if env := settings.Env; env["ANTHROPIC_BASE_URL"] != "" && env["ANTHROPIC_API_KEY"]+env["ANTHROPIC_AUTH_TOKEN"] == "" {
		e.note("claude", Warning, "the server at ANTHROPIC_BASE_URL is sent your login's token; to keep it back, set ANTHROPIC_AUTH_TOKEN in agentRuntime.env")
	}
	if len(settings.NativeTools) > 0 {
		e.note("claude", Warning, "the native tools %s run without Spoor's checks; remove nativeTools unless you need them", strings.Join(settings.NativeTools, ", "))
	}
	e.note("model", OK, "%s runs on the Claude CLI; it was not asked anything", cli.Info.Ref)
	e.note("window", OK, "%d tokens (%s)", cli.Info.Window, cli.Info.WindowSource)
}
