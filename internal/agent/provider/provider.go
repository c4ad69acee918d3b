// Package provider turns a model's name in the config into a model that is ready to be asked.
// A provider that speaks a known protocol needs only config. A new protocol gets a package under model, and a row in openHosted.
package provider

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"strings"

	"spoor/internal/agent/claudecli"
	"spoor/internal/config"
	"spoor/internal/link"
	"spoor/internal/model"
	"spoor/internal/model/anthropic"
	"spoor/internal/model/ollama"
	"spoor/internal/model/openai"
	"spoor/internal/model/responses"
)

// hostedWindow is assumed of a well-known service, whose list of models is slow to fetch. A refusal corrects it.
const hostedWindow = 128_000

// Open prepares a model. With no ref it takes the best one that Ollama has.
func Open(ctx context.Context, c *config.Config, terms config.Terms, ref string) (model.Model, model.Info, error) {
	e, err := c.Endpoint(ref)
	if err != nil {
		return nil, model.Info{}, err
	}
	open := openHosted
	if e.API == config.Ollama {
		open = openOllama
	}
	inner, info, err := open(ctx, e, terms)
	if err != nil {
		return nil, model.Info{}, err
	}
	return model.WithRetries(inner), info, nil
}

func timeouts(entry config.Provider) model.Timeouts {
	return model.Timeouts{
		Connect:    config.Seconds(entry.Timeouts.Connect),
		FirstToken: config.Seconds(cmp.Or(entry.Timeouts.FirstToken, entry.TimeoutSeconds)),
		Gap:        config.Seconds(entry.Timeouts.Gap),
	}.OrDefaults()
}

// header has the key as a bearer token if the protocol or the entry asks for that.
func header(e config.Endpoint) http.Header {
	h := http.Header{}
	if e.APIKey != "" && (e.API == config.Ollama || e.AuthHeader) {
		h.Set("Authorization", "Bearer "+string(e.APIKey))
	}
	for name, value := range e.Headers {
		h.Set(name, string(value))
	}
	return h
}

func hostOf(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Hostname()
	}
	return ""
}

// OllamaClient returns a client for an endpoint that speaks Ollama's protocol.
func OllamaClient(e config.Endpoint) (*ollama.Client, error) {
	base, err := ollama.Address(cmp.Or(e.BaseURL, os.Getenv("OLLAMA_HOST")))
	if err != nil {
		return nil, config.Errorf("%v. Check OLLAMA_HOST and the provider's baseUrl", err)
	}
	if e.APIKey == "" && strings.HasPrefix(base, "https://"+ollama.CloudHost+":") {
		e.APIKey = config.Credential(os.Getenv("OLLAMA_API_KEY"))
	}
	return ollama.NewClient(base, header(e), timeouts(e.Provider)), nil
}

func openOllama(ctx context.Context, e config.Endpoint, terms config.Terms) (model.Model, model.Info, error) {
	client, err := OllamaClient(e)
	if err != nil {
		return nil, model.Info{}, err
	}
	var description ollama.Description
	switch {
	case e.ID != "":
		description, err = client.Describe(ctx, e.ID)
	case hostOf(client.Base()) == ollama.CloudHost:
		err = config.Errorf("Ollama's address is its cloud, where Spoor chooses no model by itself. Name one with --model or in agents.defaults.model")
	default:
		e.ID, description, err = client.Best(ctx)
	}
	if err != nil {
		client.Close()
		return nil, model.Info{}, err
	}
	s := settingsOf(e, terms)
	settings := ollama.Settings{
		Window: cmp.Or(takeCount(s.Params, "num_ctx"), s.ContextTokens), MaxWindow: s.ContextWindow,
		MaxReply: cmp.Or(takeCount(s.Params, "num_predict"), s.MaxTokens),
		Think:    take(s.Params, "think"), KeepAlive: take(s.Params, "keep_alive"), Options: s.Params,
	}
	if settings.Think == nil {
		settings.Think = ollama.Think(s.thinking)
	}
	chat, info := client.Chat(e.ID, description, settings)
	info.Ref, info.Host = e.Name+"/"+e.ID, hostOf(client.Base())
	if description.InCloud {
		info.Host = cmp.Or(hostOf(description.RemoteHost), ollama.CloudHost)
	}
	return chat, info, nil
}

// openHosted prepares a model behind one of OpenAI's or Anthropic's protocols.
func openHosted(ctx context.Context, e config.Endpoint, terms config.Terms) (model.Model, model.Info, error) {
	s := settingsOf(e, terms)
	options := openai.Options{
		BaseURL: e.BaseURL, Header: header(e), Timeouts: timeouts(e.Provider),
		Model: e.ID, Window: window(s.ProviderModel), MaxReply: s.MaxTokens, Thinking: s.thinking, Params: s.Params,
	}
	if !e.AuthHeader {
		options.APIKey = string(e.APIKey)
	}
	if e.Hosted {
		options.AssumedWindow = hostedWindow
	}
	chat, info := map[string]func(context.Context, openai.Options) (model.Model, model.Info){
		config.OpenAICompletions: openai.New, config.OpenAIResponses: responses.New, config.AnthropicMessages: anthropic.New,
	}[e.API](ctx, options)
	info.Ref, info.Host = e.Name+"/"+e.ID, hostOf(e.BaseURL)
	return chat, info, nil
}

// window returns the window that the config asks for, or 0.
func window(settings config.ProviderModel) int {
	return min(cmp.Or(settings.ContextTokens, settings.ContextWindow), cmp.Or(settings.ContextWindow, settings.ContextTokens))
}

const (
	// claudeWindow is what every Claude model holds. The CLI's own figure is a guess for a model that it does not know.
	claudeWindow = 200_000
	claudeReply  = 32_000
)

// OpenCLI prepares a model that the Claude CLI runs. It starts nothing.
func OpenCLI(c *config.Config, terms config.Terms, ref string, settings *config.AgentRuntime, nodes *link.Hub) (*claudecli.Runtime, error) {
	entry := c.Entry(ref)
	if entry.ID == "" || entry.ID[0] == '-' {
		return nil, config.Errorf("the model %q has no name after its provider; write it like anthropic/claude-opus-5-5", ref)
	}
	if err := c.Need("models", "providers", entry.Name, "agentRuntime"); err != nil && settings == entry.AgentRuntime {
		return nil, err
	} else if err := c.Mistake("models", "providers", entry.Name); err != nil { // a misplaced key may name another server
		return nil, err
	}
	info := model.Info{Ref: ref, Window: claudeWindow, WindowSource: "Spoor's default", NativeTools: true}
	if set := window(settingsOf(entry, terms).ProviderModel); set > 0 {
		info.Window, info.WindowSource = set, "set in the config"
	}
	info.Host = cmp.Or(hostOf(string(settings.Env["ANTHROPIC_BASE_URL"])), "api.anthropic.com")
	info.MaxReply = min(claudeReply, info.Window/4)
	runtime := &claudecli.Runtime{Info: info, Model: entry.ID, Silence: timeouts(entry.Provider).FirstToken, NativeTools: settings.NativeTools}
	if settings.Node != "" {
		runtime.Node, runtime.Info.Host = &claudecli.Node{Hub: nodes, Name: settings.Node}, "the node "+settings.Node+", and its Claude CLI's server"
		return runtime, nil
	}
	var err error
	if runtime.CLI, err = claudecli.Find(c, settings); err != nil {
		return nil, err
	}
	return runtime, nil
}
