package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"spoor/internal/config"
)

func applied(t *testing.T, at config.Location, edit config.Edit) string {
	t.Helper()
	path, err := at.Apply(edit)
	if err != nil {
		t.Error(err)
	}
	text, _ := os.ReadFile(path)
	return string(text)
}

func addition(name string) config.Edit { return config.AddServer(name, config.Server{Command: "x"}) }

func TestAddingAndRemovingAServerLeavesTheFileAsItWas(t *testing.T) {
	t.Setenv("WHO", "someone")
	const text = "// 設定\n{\n\tmcp: {\n\t\tservers: {\n\t\t\ta: {command: '${WHO}'} // mine\n\t\t\t/* last */\n\t\t}\n\t}\n}\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, before := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), utf16, config.Starter} {
		at := homeWith(t, "spoor.json", before)
		added := applied(t, at, addition("new"))
		if names := loaded(t, at).ServerNames(); len(names) != 2 || names[1] != "new" || strings.Contains(before, "\r") && strings.Count(added, "\r\n") != strings.Count(added, "\n") {
			t.Errorf("after adding: %q", added)
		}
		if after := applied(t, at, config.RemoveServer("new")); after != before {
			t.Errorf("%q became %q", before, after)
		}
	}
}

func TestDevbenchStaysUntilItIsRemoved(t *testing.T) {
	for _, c := range []struct {
		text string
		edit config.Edit
		want string
	}{
		{`{}`, addition("a"), "devbench a"},
		{`{mcp: {} /* none */}`, addition("a"), "devbench a"},
		{`{mcp: {servers: {}}}`, addition("a"), "a"},
		{`{mcp: {$include: "part.json"}}`, addition("a"), "b a"},
		{`{}`, addition("devbench"), "devbench"},
		{`{}`, config.RemoveServer("devbench"), ""},
		{`{mcp: {$include: "part.json"}}`, config.RemoveServer("b"), ""},
	} {
		at := homeWith(t, "spoor.json", c.text, "part.json", `{servers: {b: {command: "x"}}}`)
		if text := applied(t, at, c.edit); strings.Join(loaded(t, at).ServerNames(), " ") != c.want {
			t.Errorf("%s became %s, want the servers %q", c.text, text, c.want)
		}
	}
}

func TestARefusedEditChangesNothing(t *testing.T) {
	const text = `{mcp: {$include: "part.json", servers: {b: {args: []}}}}`
	at := homeWith(t, "spoor.json", text, "part.json", `{servers: {b: {command: "x"}}}`)
	for want, edit := range map[string]config.Edit{
		"exists": addition("b"), "cannot name": addition("$include"), "http://": config.AddServer("c", config.Server{URL: "nowhere"}),
		"several files": config.RemoveServer("b"), "no entry": config.RemoveServer("c"),
	} {
		_, err := at.Apply(edit)
		if after, _ := os.ReadFile(at.Path); err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("got %v and %s, want %q", err, after, want)
		}
	}
}

func TestEditsKeepALinkAndAModeAndLoseNoneOfEachOther(t *testing.T) {
	at, dotfiles := homeWith(t), homeWith(t, "spoor.json", "{}")
	if err := os.Symlink(dotfiles.Path, at.Path); err != nil || os.Chmod(dotfiles.Path, 0o640) != nil {
		t.Skip(err)
	}
	var edits sync.WaitGroup
	for i := range 5 {
		edits.Go(func() { applied(t, at, addition(fmt.Sprint("s", i))) })
	}
	edits.Wait()
	info, _ := os.Stat(dotfiles.Path)
	left, _ := os.ReadDir(dotfiles.Home)
	if names := loaded(t, dotfiles).ServerNames(); len(names) != 6 || info.Mode() != 0o640 || len(left) != 1 {
		t.Errorf("servers %v, mode %v, files %v", names, info.Mode(), left)
	}
	if err := os.Remove(dotfiles.Path); err != nil {
		t.Fatal(err)
	}
	if _, err := config.Load(at); err == nil {
		t.Error("a link to nothing gave the defaults")
	}
}

func TestImportTranslatesAnotherHostsServers(t *testing.T) {
	for _, c := range []struct{ text, server, want, note string }{
		{`{"mcpServers": {"a": {"command": "x", "disabled": true, "autoApprove": [], "disabledTools": []}}}`, "a", `{"command":"x","enabled":false}`, "autoApprove was left out"},
		{`{"servers": {"a": {"type": "http", "url": "https://h/${env:P}/${input:k}"}}}`, "a", `{"type":"http","url":"https://h/${P}/${K}"}`, "does not ask for"},
		{`{"mcpServers": {"devbench": {"serverUrl": "https://h", "includeTools": ["a"], "excludeTools": ["b"]}}}`, "devbench", `{"url":"https://h","toolFilter":{"include":["a"],"exclude":["b"]}}`, ""},
		{`{channels: {}, mcp: {$include: "part.json"}}`, "b", `{"command":"x"}`, "merged into one"},
	} {
		content, notes, err := config.Import(homeWith(t, "spoor.json", c.text, "part.json", `{servers: {b: {command: "x"}}}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := asJSON(loaded(t, homeWith(t, "spoor.json", string(content))).ShownServer(c.server)); got != c.want || !strings.Contains(strings.Join(notes, " "), c.note) {
			t.Errorf("%s gave %s, with the notes %q", c.text, got, notes)
		}
	}
	from := homeWith(t, "mcp.json", "{mcpServers: {a: {\n args: 5}}}")
	from.Path = filepath.Join(from.Home, "mcp.json")
	if _, _, err := config.Import(from); err == nil || !strings.Contains(err.Error(), "mcp.json:2:2") {
		t.Errorf("a mistake gave %v", err)
	}
}
