package provider

import (
	"cmp"
	"context"
	"net/url"

	"spoor/internal/config"
	"spoor/internal/model"
	"spoor/internal/model/anthropic"
	"spoor/internal/model/openai"
)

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
