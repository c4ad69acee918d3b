package config_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"spoor/internal/config"
	"spoor/internal/config/policy"
)

// homeWith writes files, given as names and texts, into a new home.
func homeWith(t testing.TB, files ...string) config.Location {
	t.Helper()
	home := t.TempDir()
	at := config.Location{Home: home, Path: filepath.Join(home, "spoor.json")}
	for pair := range slices.Chunk(files, 2) {
		saveIn(t, at, pair[0], pair[1])
	}
	return at
}

func saveIn(t testing.TB, at config.Location, name, text string) {
	t.Helper()
	path := filepath.Join(at.Home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func loaded(t testing.TB, at config.Location) *config.Config {
	t.Helper()
	c, err := config.Load(at)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func TestAMistakeIsNamedWithItsPlace(t *testing.T) {
	server := func(keys string) string { return "{mcp: {servers: {a: {\n" + keys + "}}}}" }
	for text, want := range map[string]string{
		"{\n mcpServers: {}}":                            ":2:2: mcpServers: unknown key; MCP servers go under mcp.servers",
		"\ufeff{tools: {\r\n denny: []}}":                ":2:2: tools.denny: unknown key; did you mean deny?",
		"{tools: {allow: 5}}":                            "tools.allow: expected a list, found a number",
		"{tools:\n {allow: ['a' 'b']}}":                  ":2:15: expected a comma",
		"{tools： {}}":                                    "ASCII",
		"{tools: {deny: ['a'],\n deny: []}}":             ":2:2: tools.deny: this key is already set",
		"{tools: {deny: ['a, b']}}":                      "can match no tool",
		"{tools: {deny: ['group:fss']}}":                 "there is no group:fss",
		"{tools: {allow: ['a'], alsoAllow: ['b']}}":      "cannot stand beside allow",
		"{tools: {profile: 'all'}}":                      "not one of: minimal",
		"{agents: {defaults: {maxSteps: 0}}}":            "out of range",
		"{agents: {defaults: {maxSteps: 1.5}}}":          "whole number",
		"{agents: {defaults: {model: '${NOT_SET_1}'}}}":  "NOT_SET_1 is not set",
		"{agents: {defaults: {sandbox: {mode: 'all'}}}}": "Spoor has no sandbox",
		"{tools: {exec: {host: 'node'}}}":                "execution on a node",
		"{mcp: {servers: {'': {command: 'x'}}}}":         "needs a name",
		"{tools: {deny: ['a-b__x']}, mcp: {servers: {'a.b': {command: 'x'}, 'a b': {command: 'y'}}}}": "clashes",
		server("command: 'x', toolfilter: {}"):                                                        "did you mean toolFilter?",
		server("command: 'x', disabled: true"):                                                        "enabled: false",
		server("command: 'x', toolFilter: {include: []}"):                                             "the list is empty",
		server("command: 'x', paths: {deny: ['[']}"):                                                  "not a glob",
		server("builtin: 'devbench', paths: {}"):                                                      "no effect",
		server("url: 'example.org'"):                                                                  "http://",
		server(""):                                                                                    "needs a command",
		"":                                                                                            "the file is empty",
		"[]":                                                                                          "a config is an object",
		"{a: '\xff'}":                                                                                 "not UTF-8",
		strings.Repeat("[", 100):                                                                      "nest more than",
		strings.Repeat(" ", 3<<20):                                                                    "2 MiB",
		"{" + strings.Repeat("x: 1,\n", 100) + "}":                                                    "and 90 more",
	} {
		if _, err := config.Load(homeWith(t, "spoor.json", text)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "spoor.json") {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestKeysForMissingFeaturesGiveOneWarning(t *testing.T) {
	c := loaded(t, homeWith(t, "spoor.json", `{channels: {x: 1}, update: {}, agents: {defaults: {sandbox: {mode: "off"}}}}`))
	if len(c.Warnings) != 1 || !strings.HasSuffix(c.Warnings[0], "channels, update, agents.defaults.sandbox") {
		t.Errorf("warnings: %q", c.Warnings)
	}
}

func TestAVariableIsNeededOnlyWhereItIsUsed(t *testing.T) {
	t.Setenv("PLACE", "here")
	c := loaded(t, homeWith(t, "spoor.json", `{mcp: {servers: {
		a: {command: "x", args: ["${PLACE}/${PLACE}", "$${PLACE}", "${lower}", "${"]}, b: {command: "${NOT_SET_1}"}}}}`))
	if got := asJSON(c.MCP.Servers["a"].Args); got != `["here/here","${PLACE}","${lower}","${"]` || c.NeedServer("a", "") != nil || c.NeedServer("b", "") == nil {
		t.Errorf("args are %s", got)
	}
}

func TestSecretsAreCollectedAndNeverShown(t *testing.T) {
	t.Setenv("MY_TOKEN", "hidden-0")
	c := loaded(t, homeWith(t, "spoor.json", `{mcp: {servers: {
		a: {command: "x", env: {API_KEY: "hidden-1", PIN_SECRET: 1234, MODE: "visible", KEY_FILE: "/visible", TOKEN: "${MY_TOKEN}"},
			args: ["--token", "hidden-2", "--api-key=hidden-3", "--header", "Authorization: Bearer hidden-4", "--pass=1234", "pg://u:hidden-5@db/x"]},
		b: {url: "https://1234@h/visible?key=1234&q=visible", auth: "oauth", oauth: {clientSecret: "hidden-6"}, headers: {Authorization: "Bearer ${MY_TOKEN}"}}}}}`))
	if got := strings.Join(slices.Sorted(slices.Values(c.Secrets)), " "); got != "hidden-0 hidden-1 hidden-2 hidden-3 hidden-4 hidden-5 hidden-6" {
		t.Errorf("the secrets are %s", got)
	}
	shown := asJSON(c.ShownServer("a")) + asJSON(c.ShownServer("b"))
	if strings.Contains(shown, "hidden") || strings.Contains(shown, "1234") || strings.Count(shown, "visible") != 4 ||
		strings.Count(shown, "${MY_TOKEN}") != 2 || !strings.Contains(shown, `"auth":"oauth"`) {
		t.Errorf("shown: %s", shown)
	}
}

func TestLayersOfPolicyOnlyNarrow(t *testing.T) {
	c := loaded(t, homeWith(t, "spoor.json", `{
		tools: {allow: ["s__*"], byProvider: {"cloud": {deny: ["s__a"]}, "ollama/m:latest": {deny: ["s__b"]}}, toolsBySender: {"*": {allow: ["s__a"]}, "id:ann": {}}},
		agents: {entries: {main: {}, wide: {tools: {allow: ["t__a", "s__b"], toolsBySender: {bob: {}}}}}}}`))
	for who, want := range map[[3]string]string{
		{"main", "", ""}: "s__a s__b", {"wide", "", ""}: "s__b", {"gone", "", ""}: "",
		{"main", "cloud/x", ""}: "s__b", {"main", "ollama/m", ""}: "s__a",
		{"main", "", "ann"}: "s__a s__b", {"main", "", "bob"}: "s__a", {"wide", "", "bob"}: "s__b",
	} {
		allowed := slices.DeleteFunc([]string{"s__a", "s__b", "t__a"}, func(name string) bool {
			return !c.Policy(who[0], who[1], policy.SenderOrOwner(who[2])).Allows(policy.Tool{Name: name, Server: name[:1]})
		})
		if strings.Join(allowed, " ") != want {
			t.Errorf("%q may use %v, want %s", who, allowed, want)
		}
	}
}
