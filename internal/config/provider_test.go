package config_test

import (
	"fmt"
	"strings"
	"testing"

	"spoor/internal/config"
)

func TestAModelsNameAndItsKeyAreEnough(t *testing.T) {
	for _, name := range []string{"ANTHROPIC", "OPENAI", "GOOGLE", "OPENROUTER"} {
		t.Setenv(name+"_API_KEY", "key-of-"+name)
	}
	for _, name := range []string{"GEMINI", "DEEPSEEK", "GROQ", "VLLM"} {
		t.Setenv(name+"_API_KEY", "")
	}
	for _, c := range []struct{ ref, text, want string }{
		{"anthropic/claude", `{}`, "anthropic-messages https://api.anthropic.com claude key-of-ANTHROPIC"},
		{"OpenAI/gpt", `{}`, "openai-responses https://api.openai.com/v1 gpt key-of-OPENAI"},
		{"google/gemini", `{}`, "openai-completions https://generativelanguage.googleapis.com/v1beta/openai gemini key-of-GOOGLE"},
		{"openrouter/a/b:free", `{}`, "https://openrouter.ai/api/v1 a/b:free key-of-OPENROUTER"},
		{"groq/m", `{env: {vars: {GROQ_API_KEY: "from-the-file"}}}`, "m from-the-file"},
		{"vllm/m", `{models: {providers: {unused: {api: "bedrock-converse-stream", apiKey: "${NOT_SET}"}}}}`, "http://127.0.0.1:8000/v1 m ."},
		{"own/m", `{models: {providers: {own: {baseUrl: "https://h/v1", apiKey: "OPENAI_API_KEY"}}}}`, "openai-completions https://h/v1 m key-of-OPENAI"},
		{"openai/m", `{models: {providers: {openai: {baseUrl: "http://h/v1"}}}}`, "openai-completions http://h/v1 m ."},
		{"vllm/m", `{models: {providers: {unused: {maxTokens: "many", apiKey: {source: "file", id: "a"}}}}}`, "8000/v1 m ."},
		{"own/m", `{models: {providers: {own: {baseUrl: "http://h", maxTokens: "many"}}}}`, "own.maxTokens"},
		{"vllm/m", `{models: {providers: {unused: {baseURL: "http://h", models: [{id: "m", shimmer: 1}]}}}}`, "8000/v1 m ."},
		{"openai/m", `{models: {providers: {openai: {baseURL: "http://h"}}}}`, "did you mean baseUrl?"},
		{"deepseek/m", `{}`, "needs a key. Set DEEPSEEK_API_KEY"},
		{"antropic/m", `{}`, "Did you mean anthropic?"},
		{"own/m", `{models: {providers: {own: {api: "bedrock-converse-stream"}}}}`, "is not one of"},
	} {
		e, err := loaded(t, homeWith(t, "spoor.json", c.text)).Endpoint(c.ref)
		got := fmt.Sprintf("%s %s %s %s.", e.API, e.BaseURL, e.ID, string(e.APIKey))
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %s gave %s", c.ref, c.text, got)
		}
	}
}

func TestAnImportNamesWhatItDropsAndRefusesWhatWouldWidenAccess(t *testing.T) {
	for text, dropped := range map[string]string{
		`{agents: {defaults: {maxSteps: 3, nextYearsFeature: {on: true}}}}`: "nextYearsFeature",
		"{\r\n// mine\r\nnovelty: 1,\r\ngateway: {port: 1}}":                "novelty",
		`{models: {providers: {a: {models: [{id: "m", shimmer: 1}]}}}}`:     "shimmer",
	} {
		content, notes, err := config.Import(homeWith(t, "spoor.json", text))
		if err != nil || strings.Contains(string(content), dropped) || !strings.Contains(strings.Join(notes, "\n"), dropped) {
			t.Fatalf("%s gave %s, %q, %v", text, content, notes, err)
		}
		loaded(t, homeWith(t, "spoor.json", string(content)))
	}
	for _, text := range []string{
		`{gateway: {tools: {deny: ["a"]}}}`, `{gateway: {tls: {enabled: true}}}`, `{tools: {denny: ["a"]}}`, `{tools: {blocked: ["a"]}}`,
		`{models: {providers: {openai: {models: [{id: "m", baseUrl: "http://127.0.0.1:9"}]}}}}`, `{agents: {entries: {a: {enabled: false}}}}`,
		`{mcpServers: {a: {command: "x", filter: {exclude: ["rm"]}}}}`, `{mcp: {servers: {a: {command: "x", tools: {exclude: ["rm"]}}}}}`,
		`{novelty: {inner: {denyList: ["a"]}}}`, `{agents: {defaults: {sandbox: {mode: "all"}}}}`,
	} {
		if content, _, err := config.Import(homeWith(t, "spoor.json", text)); err == nil {
			t.Errorf("%s gave %s", text, content)
		}
	}
}

func TestEditorsVariablesAreFilledInOrReported(t *testing.T) {
	t.Setenv("NOT_SET", "")
	for _, c := range []struct{ file, written, want, note string }{
		{".vscode/mcp.json", "${workspaceFolder}${/}src", "HOME/src", ""},
		{".mcp.json", "${NOT_SET:-8080}", "8080", "default"},
		{".cursor/mcp.json", "${input:api-key}", "${API_KEY}", "set the variable API_KEY"},
		{"elsewhere.json", "${workspaceFolder}", "${workspaceFolder}", "replace"},
		{".mcp.json", "${command:pick}", "${command:pick}", "replace"},
	} {
		at := homeWith(t, c.file, fmt.Sprintf(`{"servers": {"a": {"command": "x", "args": [%q]}}}`, c.written))
		at.Path = at.Home + "/" + c.file
		content, notes, err := config.Import(at)
		if err != nil || !strings.Contains(string(content), `"`+strings.Replace(c.want, "HOME", at.Home, 1)+`"`) || !strings.Contains(strings.Join(notes, "\n"), c.note) {
			t.Errorf("%+v gave %q, %v", c, notes, err)
		}
	}
}

func TestAProviderThatAVariableNamesIsInUse(t *testing.T) {
	t.Setenv("MODEL", "own/m")
	text := `{agents: {defaults: {model: {primary: "${MODEL}", fallbacks: ["openai/m"]}}}, models: {providers: {own: {baseURL: "http://h"}}}}`
	if _, err := config.Load(homeWith(t, "spoor.json", text)); err == nil || !strings.Contains(err.Error(), "did you mean baseUrl?") {
		t.Errorf("got %v", err)
	}
}
