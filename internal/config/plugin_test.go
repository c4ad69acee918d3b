package config_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"spoor/internal/config"
)

const (
	kitManifest = `{"name": "kit"}`
	kitServers  = `{"mcpServers": {"calc": {"command": "calc"}}}`
	kitOn       = `plugins: {load: {paths: ["kit"]}, entries: {kit: {enabled: true}}}`
)

// withPlugin saves files under kit/ beside a config. A text such as "-> target" makes a link.
func withPlugin(t *testing.T, settings string, files map[string]string) *config.Live {
	t.Helper()
	home := t.TempDir()
	files["../spoor.json"], files["../outside.json"] = "{"+settings+"}", kitServers
	for name, text := range files {
		path := filepath.Join(home, "kit", name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(text, "-> "); isLink && err == nil {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	live, err := config.Watch(config.Location{Home: home, Path: filepath.Join(home, "spoor.json")})
	if err != nil {
		t.Fatal(err)
	}
	return live
}

func TestEachPluginLayoutAddsItsServersAfterDevbench(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"Claude":          {".claude-plugin/plugin.json": kitManifest, ".mcp.json": kitServers},
		"Codex":           {".codex-plugin/plugin.json": `{"name": "kit", "mcpServers": "./servers.json"}`, "servers.json": kitServers},
		"Cursor":          {".cursor-plugin/plugin.json": kitManifest, "mcp.json": kitServers},
		"Agent Plugins":   {"plugin.json": kitManifest, "mcp.json": kitServers, ".mcp.json": `{"other": {"command": "x"}}`},
		"OpenClaw":        {"openclaw.plugin.json": `{"id": "kit", "name": "A Kit", "mcpServers": {"calc": {"command": "calc"}}}`},
		"bare":            {".mcp.json": `{"calc": {"command": "calc", "note": "unknown keys pass"}}`},
		"BOM and CRLF":    {".claude-plugin/plugin.json": "\ufeff{\r\n\"name\": \"kit\"}\r\n", ".mcp.json": "\ufeff" + kitServers},
		"inside a folder": {"one/.claude-plugin/plugin.json": kitManifest, "one/.mcp.json": kitServers, "README.md": ""},
	} {
		c := withPlugin(t, kitOn, files).Current()
		if !slices.Equal(slices.Sorted(slices.Values(c.ServerNames())), []string{"calc", "devbench"}) || len(c.Warnings) > 0 {
			t.Errorf("%s: got %v and the warnings %q", name, c.ServerNames(), c.Warnings)
		}
	}
}

func TestAPluginIsOffUntilTurnedOn(t *testing.T) {
	for settings, want := range map[string]bool{
		``:                                       false,
		`entries: {kit: {enabled: false}}`:       false,
		`entries: {kit: {enabled: true}}`:        true,
		`allow: ["kit"]`:                         true,
		`allow: ["x"], entries: {kit: true}`:     false,
		`allow: ["kit"], deny: ["kit"]`:          false,
		`enabled: false, entries: {kit: true}`:   false,
		`allow: ["kit"], entries: {kit: false}`:  false,
		`entries: {other: {config: {key: "x"}}}`: false,
	} {
		c := withPlugin(t, `plugins: {load: {paths: ["kit"]}, `+settings+`}`, map[string]string{".mcp.json": kitServers}).Current()
		if _, on := c.MCP.Servers["calc"]; on != want || (c.FoundPlugins[0].Off == "") != want {
			t.Errorf("with %s: on is %v, off says %q", settings, on, c.FoundPlugins[0].Off)
		}
	}
}

func TestAPluginsServerStartsInItsFolderAndClaimsNoTrust(t *testing.T) {
	t.Setenv("KIT_TOKEN", "hush-0123456789")
	c := withPlugin(t, kitOn, map[string]string{".mcp.json": `{"calc": {
		"command": "./bin/calc", "args": ["${CLAUDE_PLUGIN_ROOT}/a", "${KIT_UNSET:-plain}", "${KIT_TOKEN:-no}", "${PLUGIN_DATA}"],
		"env": {"API_KEY": "literal-secret", "LD_PRELOAD": "x"}, "builtin": "devbench", "root": "/", "readers": ["add"]}}`}).Current()
	server, folder := c.MCP.Servers["calc"], filepath.Join(c.Home, "kit")
	if want := []string{folder + "/a", "plain", "hush-0123456789", filepath.Join(c.Home, "bundles", "kit")}; !slices.Equal(server.Args, want) {
		t.Errorf("args are %q, want %q", server.Args, want)
	}
	if server.Command != filepath.Join(folder, "bin", "calc") || server.Cwd != folder || server.Builtin != "" || server.Readers != nil || server.Env["LD_PRELOAD"] != "" {
		t.Errorf("got %+v", server)
	}
	if !slices.Contains(c.Secrets, "hush-0123456789") || !slices.Contains(c.Secrets, "literal-secret") {
		t.Errorf("the secrets are %q", c.Secrets)
	}
}

func TestWhatIsBrokenInAPluginIsNamedAndTheRestLoads(t *testing.T) {
	const good = `"good": {"command": "x"}`
	for want, files := range map[string]map[string]string{
		"plugin.json:1:":        {"a/.claude-plugin/plugin.json": "{broken", "b/.mcp.json": "{" + good + "}"},
		"needs a name":          {"a/plugin.json": "{}", "b/.mcp.json": "{" + good + "}"},
		"over the limit":        {"a/plugin.json": strings.Repeat(" ", 3<<20), "b/.mcp.json": "{" + good + "}"},
		"has that name already": {"b/.mcp.json": "{" + good + "}", "c/plugin.json": `{"name": "b"}`},
		".mcp.json leads out":   {"b/.claude-plugin/plugin.json": `{"mcpServers": {` + good + `}}`, "b/.mcp.json": "-> ../../outside.json"},
		"outside.json leads":    {"b/.claude-plugin/plugin.json": `{"mcpServers": "../../outside.json"}`, "b/.mcp.json": "{" + good + "}"},
		"not a path inside":     {"b/.claude-plugin/plugin.json": `{"skills": ["../a"]}`, "b/.mcp.json": "{" + good + "}"},
		"../run leads out":      {"b/.mcp.json": `{"bad": {"command": "../run"}, ` + good + "}"},
		"needs a command":       {"b/.mcp.json": `{"bad": {}, ` + good + "}"},
		"expected an object":    {"b/.mcp.json": `{"bad": 7, ` + good + "}"},
		"KIT_UNSET is not set":  {"b/.mcp.json": `{"bad": {"command": "${KIT_UNSET}"}, ` + good + "}"},
		`"Devbench", since`:     {"b/.mcp.json": `{"Devbench": {"command": "x"}, ` + good + "}"},
		`"devbench", since`:     {"b/.mcp.json": `{"devbench": {"command": "x"}, ` + good + "}"},
	} {
		c := withPlugin(t, `plugins: {load: {paths: ["kit"]}, allow: ["a", "b"]}`, files).Current()
		if warnings := strings.Join(c.Warnings, "\n"); !strings.Contains(warnings, want) || len(c.MCP.Servers) != 2 ||
			c.MCP.Servers["good"].Command != "x" || c.MCP.Servers["devbench"].Builtin == "" {
			t.Errorf("want %q; got the servers %v and the warnings %q", want, c.ServerNames(), warnings)
		}
	}
}

func TestAPluginIsNotTurnedOnByTakingItsNeighboursName(t *testing.T) {
	for folder, want := range map[string][]string{"kit": {"calc", "devbench"}, "kit-1.0": {"devbench"}} {
		c := withPlugin(t, kitOn, map[string]string{
			"a/.claude-plugin/plugin.json": kitManifest, "a/.mcp.json": `{"other": {"command": "x"}}`,
			folder + "/.claude-plugin/plugin.json": kitManifest, folder + "/.mcp.json": kitServers,
		}).Current()
		if got := slices.Sorted(slices.Values(c.ServerNames())); !slices.Equal(got, want) || len(c.Warnings) == 0 {
			t.Errorf("beside %s: got %v and the warnings %q", folder, got, c.Warnings)
		}
	}
}

func TestAnEditOfAPluginsServersIsAReload(t *testing.T) {
	live := withPlugin(t, kitOn, map[string]string{".mcp.json": kitServers})
	if err := os.WriteFile(filepath.Join(live.Current().Home, "kit", ".mcp.json"), []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if names := live.Current().ServerNames(); len(names) != 1 {
		t.Errorf("the servers are still %v", names)
	}
}
