package provider

import (
	"cmp"
	"maps"
	"strings"

	"spoor/internal/config"
)

// openClawParams steer OpenClaw itself. A server would refuse them.
const openClawParams = `cacheRetention cacheControlTtl cachedContent context1m anthropicBeta fastMode fast_mode fastAutoOnSeconds fastSeconds
	transport openaiWsWarmup serviceTier textVerbosity responsesServerCompaction responsesCompactThreshold responsesCompactEndpoint
	anthropicServerCompaction anthropicCompactThreshold preserveThinking preload qwenThinkingFormat responseCache responseCacheTtlSeconds responseCacheClear`

// settings are what the config says about one model.
type settings struct {
	config.ProviderModel
	// thinking is "off", "on", a level, or "" to leave it to the server.
	thinking string
}

// settingsOf puts the agent's params over the model's, and those over the provider's.
func settingsOf(e config.Endpoint, terms config.Terms) settings {
	s, params := settings{ProviderModel: e.Model()}, map[string]any{}
	for _, layer := range []map[string]any{e.Params, s.Params, terms.Entry(e.Name + "/" + e.ID).Params} {
		maps.Copy(params, layer)
	}
	for name := range strings.FieldsSeq(openClawParams) {
		delete(params, name)
	}
	switch value := params["thinking"].(type) { // an object is some server's own field
	case bool:
		s.thinking = map[bool]string{true: "on", false: "off"}[value]
	case string:
		s.thinking = strings.NewReplacer("none", "off", "adaptive", "on").Replace(strings.ToLower(value))
	}
	if s.thinking != "" {
		delete(params, "thinking")
	}
	for _, name := range []string{"extra_body", "extraBody"} {
		extra, _ := take(params, name).(map[string]any)
		maps.Copy(params, extra)
	}
	s.Params, s.MaxTokens = params, cmp.Or(takeCount(params, "maxTokens"), s.MaxTokens, e.MaxTokens)
	return s
}

func take(params map[string]any, name string) any {
	value := params[name]
	delete(params, name)
	return value
}

// takeCount removes a param that Spoor has to know about, since it changes the budget.
func takeCount(params map[string]any, name string) int {
	count, _ := take(params, name).(float64)
	return int(min(max(count, 0), 1e9))
}
