package attach

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"spoor/internal/devbench"
	"spoor/internal/turn"
)

func TestReadDecodesTextAndRefusesTheRest(t *testing.T) {
	full := strings.Repeat("123456789abcdef\n", turn.MaxAttachmentBytes/16)
	for _, c := range []struct{ name, raw, want, refusal string }{
		{"a mark and CRLF", "\ufeffa\r\nб\r\n", "a\nб\n", ""},
		{"UTF-16", "\xff\xfea\x00\r\x00\n\x001\x04", "a\nб", ""},
		{"lone CR", "a\rb\r", "a\nb\n", ""},
		{"the limit", full, full, ""},
		{"the limit, with CRLF", strings.ReplaceAll(full, "\n", "\r\n"), full, ""},
		{"a byte more", full + "x", "", "256 KiB"},
		{"one long line", strings.Repeat("x", 1<<20), "", "256 KiB"},
		{"an image", "\x89PNG\r\n\x1a\n\x00\x00\x00", "", "binary file (image/png)"},
		{"a late NUL", full[:20_000] + "\x00", "", "NUL bytes"},
	} {
		file, err := Read("f", strings.NewReader(c.raw))
		if file.Text != c.want || file.Doubt != "" || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %.40q, %q, %v", c.name, file.Text, file.Doubt, err)
		}
	}
	if file, err := Read("f", strings.NewReader("caf\xe9 cr\xe8me\n")); err != nil || !strings.Contains(file.Doubt, "UTF-8") {
		t.Errorf("another encoding gave %+v, %v", file, err)
	}
}

func project(t *testing.T) *devbench.Bench {
	root := filepath.Join(t.TempDir(), "project")
	for _, name := range []string{"app", "src/a.py", "src/my notes.md", "src/说明.md", "src/logo@2x.svg", "example.com", ".env", ".git/config", "home/x", "../outside", "key"} {
		text, path := "text\n", filepath.Join(root, name)
		if name == "key" {
			text = "-----BEGIN PRIVATE KEY-----\n"
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"out": "../outside", "up": "..", "settings": ".env"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	bench, err := devbench.New(devbench.Options{Root: root, Hide: []string{filepath.Join(root, "home")}})
	if err != nil {
		t.Fatal(err)
	}
	return bench
}

func TestMentionedAttachesOnlyFilesThatTheToolsWouldShow(t *testing.T) {
	bench := project(t)
	for _, c := range []struct{ question, want, told string }{
		{"@src/a.py", "src/a.py", ""},
		{"Is (@src/a.py:12), or @src/a.py, like @app?", "src/a.py|app", ""},
		{"See @src/a.py.", "src/a.py", ""},
		{`See @"src/my notes.md" and @src/logo@2x.svg`, "src/my notes.md|src/logo@2x.svg", ""},
		{"看看@src/a.py里的函数和@src/说明.md。", "src/a.py|src/说明.md", ""},
		{"Compare @app,@src/a.py", "app|src/a.py", ""},
		{`@app.route("/") and @app() and @property, ann@example.com, @@ -1 +1 @@, ` + "`@app`", "", ""},
		{"@key @out @settings", "", ""},
		{"@.env", "", "hidden or outside"},
		{"@home/x", "", "hidden or outside"},
		{"@../outside", "", "hidden or outside"},
		{"@up/outside", "", "no file of the project"},
		{"@src/b.py", "", "no file of the project"},
		{"@src", "", "it is a folder"},
	} {
		var told string
		files, err := Mentioned(t.Context(), bench, c.question, func(note string) { told += note })
		var names []string
		for _, file := range files {
			names = append(names, file.Name)
		}
		if err != nil || strings.Join(names, "|") != c.want || !strings.Contains(told, c.told) || c.told == "" && told != "" {
			t.Errorf("%s: attached %q and told %q, %v", c.question, names, told, err)
		}
	}
}

func TestCompletionOffersOnlyWhatTheToolsWouldList(t *testing.T) {
	bench := project(t)
	for typed, want := range map[string]string{
		"See @": "app|example.com|src/", "看@s": "src/", "@./src/a": "./src/a.py", "@src/m": `"src/my notes.md"`, `@"src/my n`: `"src/my notes.md"`,
		"@.": "", "@.git/": "", "@home/": "", "@../": "", "@up/": "", "@app/": "", "ann@ex": "", "@src/a.py and": "",
	} {
		var offered []string
		if _, begun, found := Begun(typed); found {
			for _, path := range bench.Complete(t.Context(), begun) {
				offered = append(offered, Spell(path))
			}
		}
		if got := strings.Join(offered, "|"); got != want {
			t.Errorf("%s: got %s, want %s", typed, got, want)
		}
	}
}
