package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/agent/provider"
	"spoor/internal/config"
	"spoor/internal/link"
	"spoor/internal/model"
)

func (e *exam) checkModel(ctx context.Context) {
	if settings := e.config.CLIRuntime(e.terms, e.terms.Ref(e.terms.Model)); settings != nil {
		e.checkCLI(ctx, settings)
	} else {
		e.checkServed(ctx)
	}
	for _, name := range e.terms.Fallbacks {
		e.checkFallback(ctx, e.terms.Ref(name))
	}
}

// checkFallback only warns, since no turn needs a fallback while the first model answers.
func (e *exam) checkFallback(ctx context.Context, ref string) {
	if info, err := e.open(ctx, ref); err != nil {
		e.note("fallback", Warning, "%s: %v", ref, err)
	} else {
		e.note("fallback", OK, "%s is configured; if it is turned to, %s", ref, destination(info))
	}
}

func (e *exam) open(ctx context.Context, ref string) (model.Info, error) {
	settings := e.config.CLIRuntime(e.terms, ref)
	if settings == nil {
		_, info, err := provider.Open(ctx, e.config, e.terms, ref)
		return info, err
	}
	cli, err := provider.OpenCLI(e.config, e.terms, ref, settings, e.host.Door.Nodes)
	if err != nil {
		return model.Info{}, err
	}
	return cli.Info, nil
}

func destination(info model.Info) string {
	if config.IsLocal(info.Host) {
		return "questions and the project's text go to a server on this machine"
	}
	return "questions and the project's text go to " + info.Host
}

func (e *exam) checkServed(ctx context.Context) {
	ref := e.terms.Ref(e.terms.Model)
	endpoint, err := e.config.Endpoint(ref)
	if err == nil && endpoint.API == config.Ollama && !e.checkOllama(ctx, endpoint) {
		return
	}
	info, err := e.open(ctx, ref)
	if err != nil {
		e.note("model", Fault, "%v", err)
		return
	}
	e.scope, e.window = e.scope.OnModel(info.Ref), info.Window
	defer e.note("privacy", OK, "%s", destination(info))
	switch {
	case endpoint.API != config.Ollama:
		e.note("model", OK, "%s is configured; it was not asked anything", info.Ref)
	case info.NativeTools && info.Small && e.terms.ToolMode == string(model.Auto):
		e.note("model", OK, "%s is small, so it is guided, in constrained mode", info.Ref)
	case info.NativeTools:
		e.note("model", OK, "%s, with native tool calls", info.Ref)
	default:
		e.note("model", OK, "%s has no native tool calls, so it runs in constrained mode", info.Ref)
	}
	if info.Window < smallWindow {
		e.note("window", Warning, "%d tokens (%s) hold little of a file; use a model with a longer context, or raise contextTokens", info.Window, info.WindowSource)
	} else {
		e.note("window", OK, "%d tokens (%s)", info.Window, info.WindowSource)
	}
}

func (e *exam) checkOllama(ctx context.Context, entry config.Endpoint) bool {
	client, err := provider.OllamaClient(entry)
	if err != nil {
		e.note("ollama", Fault, "%v", err)
		return false
	}
	defer client.Close()
	version, err := client.Version(ctx)
	if err != nil {
		e.note("ollama", Fault, "%v", err)
		return false
	}
	if isBefore(version, 0, 12, 6) {
		e.note("ollama", Warning, "version %s at %s drops the start of a long prompt without saying so; update it to 0.12.6 or later", version, client.Base())
	} else {
		e.note("ollama", OK, "version %s at %s", version, client.Base())
	}
	return true
}

// isBefore is false for 0.0.0, which a build from source reports.
func isBefore(version string, least ...int) bool {
	parts := make([]int, 3)
	_, err := fmt.Sscanf(version, "%d.%d.%d", &parts[0], &parts[1], &parts[2])
	return err == nil && slices.Max(parts) > 0 && slices.Compare(parts, least) < 0
}

func (e *exam) checkCLI(ctx context.Context, settings *config.AgentRuntime) {
	cli, err := provider.OpenCLI(e.config, e.terms, e.terms.Ref(e.terms.Model), settings, e.host.Door.Nodes)
	if err != nil {
		e.note("claude", Fault, "%v", err)
		return
	}
	e.window = cli.Info.Window
	askStatus := cli.Status
	if cli.Node != nil {
		askStatus, cli.Path = cli.Node.Status, "the node "+cli.Node.Name
	}
	switch status, err := askStatus(ctx); {
	case errors.Is(err, link.ErrAbsent) && e.onlyByGateway(cli.Node.Name):
		e.note("claude", OK, "on %s, which only its gateway reaches; it was not asked anything", cli.Path)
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
	e.note("privacy", OK, "%s", destination(cli.Info))
}
