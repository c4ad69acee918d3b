package config_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"spoor/internal/config"
)

func TestIncludedFilesAreMergedInOrder(t *testing.T) {
	at := homeWith(t,
		"spoor.json", `{mcp: {servers: {last: {command: "x"}, b: {command: "mine"}}}, $include: ["parts/one.json", "two.json"], tools: {deny: ["c"]}}`,
		"parts/one.json", `{tools: {deny: {$include: "list.json"}}, mcp: {servers: {z: {command: "x"}, b: {command: "one", args: ["1"]}}}}`,
		"parts/list.json", `["a"]`,
		"two.json", `{tools: {deny: ["b"]}, mcp: {servers: {b: {command: "two"}}}}`)
	c := loaded(t, at)
	if got := asJSON([]any{c.Tools.Deny, c.ServerNames(), c.ShownServer("b")}); got != `[["a","b","c"],["z","b","last"],{"command":"mine","args":["1"]}]` {
		t.Errorf("got %s", got)
	}
	if !slices.Contains(c.PrivatePaths(), filepath.Join(at.Home, "parts", "list.json")) {
		t.Errorf("the private paths are %v", c.PrivatePaths())
	}
}

func TestAMistakeInAnIncludePointsIntoItsFile(t *testing.T) {
	for part, want := range map[string]string{
		"{\n  denny: []}":              "part.json:2:3: tools.denny",
		"{\n deny: [}":                 "part.json:2:9: expected",
		"{ask: [],\n ask: []}":         "part.json:2:2: tools.ask: this key is already set",
		"[]":                           "spoor.json:1:20: $include: part.json holds a list",
		"":                             "part.json:1:1: the file is empty",
		"{$include: 'spoor.json'}":     "includes itself",
		"{\n$include: 'missing.json'}": "part.json:2:11: $include: there is no",
		"{$include: '../x.json'}":      "outside the config's folder",
		"{$include: 5}":                "expected a file's name",
		"{$include: [" + strings.Repeat("'empty.json',", 200) + "]}": "the limits are 100 files",
	} {
		at := homeWith(t, "spoor.json", `{tools: {$include: "part.json", deny: []}}`, "part.json", part, "empty.json", "{}")
		if _, err := config.Load(at); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", part, err, want)
		}
	}
}

func TestALinkOutOfTheFolderNeedsAnIncludeRoot(t *testing.T) {
	at, elsewhere := homeWith(t, "spoor.json", `{$include: "link.json"}`), homeWith(t, "spoor.json", "{}")
	if err := os.Symlink(elsewhere.Path, filepath.Join(at.Home, "link.json")); err != nil {
		t.Skip(err)
	}
	if _, err := config.Load(at); err == nil || !strings.Contains(err.Error(), "SPOOR_INCLUDE_ROOTS") {
		t.Errorf("got %v", err)
	}
	t.Setenv("SPOOR_INCLUDE_ROOTS", elsewhere.Home)
	loaded(t, at)
}

func TestALiveConfigFollowsEveryFileAndKeepsTheLastGoodOne(t *testing.T) {
	at := homeWith(t)
	live, err := config.Watch(at)
	if err != nil {
		t.Fatal(err)
	}
	const gone = "gone"
	for i, step := range []struct {
		file, text, deny string
		broken           bool
	}{
		{"spoor.json", `{tools: {$include: "part.json"}}`, "", true},
		{"part.json", `{deny: ["a"]}`, "a", false},
		{"part.json", `{deny: ["b"]}`, "b", false},
		{"part.json", `{deny: [`, "b", true},
		{"part.json", gone, "b", true},
		{"part.json", `{deny: ["c"]}`, "c", false},
		{"spoor.json", gone, "c", true},
		{"spoor.json", `{}`, "", false},
	} {
		if saveIn(t, at, step.file, step.text); step.text == gone {
			_ = os.Remove(filepath.Join(at.Home, step.file))
		}
		c := live.Current()
		if strings.Join(c.Tools.Deny, "") != step.deny || (live.Broken() != nil) != step.broken || live.Current() != c {
			t.Errorf("step %d: deny is %v, broken is %v", i, c.Tools.Deny, live.Broken())
		}
	}
}

func BenchmarkCurrent(b *testing.B) {
	at := homeWith(b, "spoor.json", config.Starter)
	_ = os.Chtimes(at.Path, time.Time{}, time.Now().Add(-time.Hour))
	live := config.Defaults(at)
	for b.Loop() {
		live.Current()
	}
}
