package config_test

import (
	"strings"
	"testing"

	"spoor/internal/config"
)

func FuzzWhatIsImportedLoads(f *testing.F) {
	f.Add(config.Starter)
	f.Add(`{mcpServers: {a: {command: "${env:X:-y}", disabled: true, tools: ["b"], url: null}}}`)
	f.Add(`{novelty: 1, models: {providers: {a: {apiKey: {source: "env", id: "K"}, models: [{id: "m", x: 1}]}}}, agents: {list: [{id: "a", model: "a/m"}]}}`)
	from, to := homeWith(f), homeWith(f)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "plugins") || strings.Contains(text, "include") { // they would read this machine's files
			t.Skip()
		}
		saveIn(t, from, "spoor.json", text)
		if content, _, err := config.Import(from); err == nil {
			saveIn(t, to, "spoor.json", string(content))
			loaded(t, to)
		}
	})
}
