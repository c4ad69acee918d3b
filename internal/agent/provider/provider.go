// Package provider turns a model's name in the config into a model that is ready to be asked.
// A provider that speaks a known protocol needs only config. A new protocol gets a package under model, and a case in openHosted.
package provider

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"spoor/internal/agent/claudecli"
	"spoor/internal/config"
	"spoor/internal/model"
	"spoor/internal/model/anthropic"
	"spoor/internal/model/ollama"
	"spoor/internal/model/openai"
)

// Open prepares a model. With no ref it takes the best one that Ollama has.
func Open(ctx context.Context, c *config.Config, terms config.Terms, ref string) (model.Model, model.Info, error) {
	name, id, _ := strings.Cut(cmp.Or(ref, config.DefaultProvider), "/")
	entry, known := c.Models.Providers[name]
	switch {
	case !known && name != config.DefaultProvider:
		return nil, model.Info{}, config.Errorf("the model %s needs a provider named %q under models.providers. For a model in Ollama, write ollama/%[1]s", ref, name)
	case ref != "" && id == "":
		return nil, model.Info{}, config.Errorf("the model %q has no name after its provider; write it like ollama/%s", ref, ollama.Recommended)
	}
	if err := c.Need("models", "providers", name); err != nil {
		return nil, model.Info{}, err
	}
	open := openHosted
	if API(name, entry) == "ollama" {
		open = openOllama
	}
	inner, info, err := open(ctx, choice{provider: name, id: id, entry: entry, terms: terms})
	if err != nil {
		return nil, model.Info{}, err
	}
	return model.WithRetries(inner), info, nil
}

// API returns a provider's protocol, which its name implies when the config is silent.
func API(name string, entry config.Provider) string {
	return cmp.Or(entry.API, map[string]string{config.DefaultProvider: "ollama", "anthropic": "anthropic-messages"}[name], "openai-completions")
}

type choice struct {
	provider, id string
	entry        config.Provider
	terms        config.Terms
}

// settings returns what the config says about the model, with the agent's params over the provider's.
func (c choice) settings() config.ProviderModel {
	var settings config.ProviderModel
	if i := slices.IndexFunc(c.entry.Models, func(m config.ProviderModel) bool { return config.SameModel(m.ID, c.id) }); i >= 0 {
		settings = c.entry.Models[i]
	}
	params := map[string]any{}
	maps.Copy(params, settings.Params)
	maps.Copy(params, c.terms.Entry(c.provider+"/"+c.id).Params)
	settings.Params = params
	settings.MaxTokens = cmp.Or(takeCount(params, "maxTokens"), settings.MaxTokens, c.entry.MaxTokens)
	return settings
}

// takeCount removes a param that Spoor has to know about, since it changes the budget.
func takeCount(params map[string]any, name string) int {
	count, _ := params[name].(float64)
	delete(params, name)
	return int(min(max(count, 0), 1e9))
}

func timeouts(entry config.Provider) model.Timeouts {
	return model.Timeouts{
		Connect:    config.Seconds(entry.Timeouts.Connect),
		FirstToken: config.Seconds(cmp.Or(entry.Timeouts.FirstToken, entry.TimeoutSeconds)),
		Gap:        config.Seconds(entry.Timeouts.Gap),
	}.OrDefaults()
}

func header(entry config.Provider) http.Header {
	h := http.Header{}
	for name, value := range entry.Headers {
		h.Set(name, string(value))
	}
	return h
}

// OllamaClient returns a client for a provider's entry, which may be empty.
func OllamaClient(entry config.Provider) (*ollama.Client, error) {
	base, err := ollama.Address(cmp.Or(entry.BaseURL, os.Getenv("OLLAMA_HOST")))
	if err != nil {
		return nil, config.Errorf("%v. Check OLLAMA_HOST and the provider's baseUrl", err)
	}
	h := header(entry)
	if entry.APIKey != "" && h.Get("Authorization") == "" {
		h.Set("Authorization", "Bearer "+string(entry.APIKey))
	}
	return ollama.NewClient(base, h, timeouts(entry)), nil
}

func openOllama(ctx context.Context, c choice) (model.Model, model.Info, error) {
	client, err := OllamaClient(c.entry)
	if err != nil {
		return nil, model.Info{}, err
	}
	var description ollama.Description
	if c.id == "" {
		c.id, description, err = client.Best(ctx)
	} else {
		description, err = client.Describe(ctx, c.id)
	}
	if err != nil {
		client.Close()
		return nil, model.Info{}, err
	}
	configured := c.settings()
	params := configured.Params
	settings := ollama.Settings{
		Window: cmp.Or(takeCount(params, "num_ctx"), configured.ContextTokens), MaxWindow: configured.ContextWindow,
		MaxReply: cmp.Or(takeCount(params, "num_predict"), configured.MaxTokens),
		Think:    params["think"], KeepAlive: params["keep_alive"], Options: params,
	}
	delete(params, "think")
	delete(params, "keep_alive")
	chat, info := client.Chat(c.id, description, settings)
	info.Ref = c.provider + "/" + c.id
	return chat, info, nil
}

// openHosted prepares a model behind the OpenAI or Anthropic protocol. Neither says anything of a model, so nothing is sent.
func openHosted(_ context.Context, c choice) (model.Model, model.Info, error) {
	base := cmp.Or(c.entry.BaseURL, map[string]string{"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}[c.provider])
	if address, err := url.Parse(base); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, model.Info{}, config.Errorf("models.providers.%s.baseUrl must be the server's address, such as http://127.0.0.1:8080/v1", c.provider)
	}
	settings := c.settings()
	connect := openai.New
	if API(c.provider, c.entry) == "anthropic-messages" {
		connect = anthropic.New
	}
	chat, info := connect(openai.Options{
		BaseURL: base, APIKey: string(c.entry.APIKey), Header: header(c.entry), Timeouts: timeouts(c.entry),
		Model: c.id, Window: window(settings), MaxReply: settings.MaxTokens, Params: settings.Params,
	})
	info.Ref = c.provider + "/" + c.id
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
func OpenCLI(c *config.Config, terms config.Terms, ref string, settings *config.AgentRuntime) (*claudecli.Runtime, error) {
	name, id, _ := strings.Cut(ref, "/")
	if id == "" || id[0] == '-' {
		return nil, config.Errorf("the model %q has no name after its provider; write it like anthropic/claude-opus-5-5", ref)
	}
	entry := c.Models.Providers[name]
	if err := c.Need("models", "providers", name, "agentRuntime"); err != nil && settings == entry.AgentRuntime {
		return nil, err
	}
	cli, err := claudecli.Find(c, settings)
	if err != nil {
		return nil, err
	}
	info := model.Info{Ref: ref, Window: claudeWindow, WindowSource: "Spoor's default", NativeTools: true}
	if set := window(choice{provider: name, id: id, entry: entry, terms: terms}.settings()); set > 0 {
		info.Window, info.WindowSource = set, "set in the config"
	}
	info.MaxReply = min(claudeReply, info.Window/4)
	return &claudecli.Runtime{CLI: cli, Info: info, Model: id, Silence: timeouts(entry).FirstToken, NativeTools: settings.NativeTools}, nil
}
