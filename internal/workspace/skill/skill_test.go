package skill_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"spoor/internal/config"
	"spoor/internal/model"
	"spoor/internal/workspace/skill"
)

const sound = "---\ndescription: Does a thing.\n---\nBODY {baseDir}\n"

// home saves files and returns the config of that home. A text such as "-> target" makes a link.
func home(t testing.TB, settings string, files map[string]string) *config.Config {
	t.Helper()
	folder := t.TempDir()
	t.Setenv("HOME", filepath.Join(folder, "user"))
	for name, text := range files {
		path := filepath.Join(folder, name)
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
	c, err := config.Parse(config.Location{Home: folder, Path: filepath.Join(folder, "spoor.json")}, []byte("{"+settings+"}"), os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func read(t *testing.T, c *config.Config, name, path string) (string, error) {
	args, _ := json.Marshal(map[string]string{"name": name, "path": path})
	return skill.Tool(func() []skill.Skill { return skill.Active(skill.Load(c, "main")) }, 100_000).Run(t.Context(), args)
}

func TestFrontMatterIsReadAsPeopleSaveIt(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff---\r\nname: a\r\ndescription: Plain.\r\n---\r\nBODY":       "Plain.",
		"\n--- \ndescription: >\n  Two\n  lines.\n---\nBODY":               "Two lines.",
		"---\ndescription: Use when: it's late\n---\nBODY":                 "Use when: it's late",
		"---\ndescription: Use when: one,\n  or: two\n---\nBODY":           "Use when: one, or: two",
		"---\nargument-hint: [a] [b]\ndescription: 查找设置\n---\nBODY":        "查找设置",
		"---\ndescription: \"x\\e[2J\\n- y\"\nmetadata: text\n---\nBODY\n": "x [2J - y",
	} {
		c := home(t, "", map[string]string{"workspace/skills/a/SKILL.md": text})
		body, err := read(t, c, "a", "")
		if got := skill.Load(c, "main"); len(got) != 1 || got[0].Description != want || body != "BODY" {
			t.Errorf("%q: got %+v, then %q, %v", text, got, body, err)
		}
	}
}

func TestAnUnusableSkillSaysWhyAndTheRestLoad(t *testing.T) {
	const file = "workspace/skills/a/SKILL.md"
	requirements := func(what string) string { return "---\ndescription: d\nmetadata: {\"openclaw\": " + what + "}\n---\n" }
	for want, c := range map[string]struct{ name, text, settings string }{
		"no description":           {file, "just text", ""},
		"does not end":             {file, "---\ndescription: d\n", ""},
		"cannot be read: line":     {file, "---\ndescription: [open\n---\n", ""},
		"one line":                 {file, "---\nname: \"a\\nb\"\ndescription: d\n---\n", ""},
		"over the limit":           {file, sound + strings.Repeat("x", 2<<20), ""},
		"not a regular file":       {file + "/inner", "", ""},
		"leads outside its folder": {file, "-> ../z/SKILL.md", ""},
		"leads outside":            {"workspace/skills/a", "-> ../../outside", ""},
		"needs the program":        {file, requirements(`{"requires": {"bins": ["no-such-program"]}}`), ""},
		"environment variable":     {file, requirements(`{"requires": {"env": ["NO_SUCH_VARIABLE"]}}`), ""},
		"only for aix":             {file, strings.Replace(requirements(`{"os": ["aix"]}`), "openclaw", "clawdbot", 1), ""},
		"only for plan9":           {file, requirements(`{"os": ["plan9"], "always": true}`), ""},
		"disable-model-invocation": {file, "---\ndescription: d\ndisable-model-invocation: true\n---\n", ""},
		"enabled is false":         {file, sound, "skills: {entries: {a: {enabled: false}}}"},
		"skills list of agent":     {file, sound, `agents: {defaults: {skills: []}, entries: {main: {skills: ["z"]}}}`},
		"comes first":              {"user/.agents/skills/z/SKILL.md", sound, ""},
		"bundle is off":            {"kit/commands/a.md", "# A command", `plugins: {load: {paths: ["kit"]}}`},
	} {
		all := skill.Load(home(t, c.settings, map[string]string{c.name: c.text, "workspace/skills/z/SKILL.md": sound, "outside/SKILL.md": sound}), "main")
		active := skill.Active(all)
		if len(all) != 2 || len(active) != 1 || active[0].Source != "workspace" || !strings.Contains(all[0].Inactive+all[1].Inactive, want) {
			t.Errorf("want %q, got %+v", want, all)
		}
	}
}

func TestSkillsAreFoundInEveryPlaceAndNotBelowAnother(t *testing.T) {
	c := home(t, `skills: {load: {extraDirs: ["extra"]}}, plugins: {load: {paths: ["kit"]}, allow: ["kit"]}`, map[string]string{
		"workspace/skills/1/2/3/4/5/a/SKILL.md": sound, "workspace/skills/1/2/3/4/5/6/deep/SKILL.md": sound,
		"workspace/.agents/skills/b/SKILL.md": sound, "workspace/.agents/skills/b/example/SKILL.md": sound,
		"user/.agents/skills/c/SKILL.md": sound, "skills/d/SKILL.md": sound, "skills/node_modules/x/SKILL.md": sound, "extra/SKILL.md": sound,
		"kit/skills/f/SKILL.md": sound, "kit/commands/g.md": "Review it.",
	})
	var names []string
	for _, s := range skill.Active(skill.Load(c, "main")) {
		names = append(names, s.Name)
	}
	if !slices.Equal(names, strings.Fields("a b c d extra f g")) {
		t.Errorf("got %v", names)
	}
}

func TestSkillReadStaysInTheSkillsFolder(t *testing.T) {
	c := home(t, "", map[string]string{
		"skills/a/SKILL.md": sound, "skills/a/ref/x.md": "REF", "skills/a/.env": "HIDDEN", "skills/a/out.md": "-> ../b/SKILL.md", "skills/b/SKILL.md": sound,
	})
	folder := filepath.Join(c.Home, "skills", "a")
	if got, _ := read(t, c, "A", ""); got != "BODY "+folder+"\n\nIts other files, for path: ref/x.md" {
		t.Errorf("the body is %q", got)
	}
	for _, path := range []string{"ref/x.md", `.\ref\x.md`, "{baseDir}/ref/x.md", filepath.Join(folder, "ref", "x.md")} {
		if got, err := read(t, c, "a", path); got != "REF" {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
	_, missing := read(t, c, "a", "missing.md")
	for _, path := range []string{"../b/SKILL.md", "ref/../../b/SKILL.md", "out.md", ".env", "ref", filepath.Join(c.Home, "skills", "b", "SKILL.md")} {
		if got, err := read(t, c, "a", path); err == nil || err.Error() != missing.Error() {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
	if _, err := read(t, c, "../a", ""); err == nil {
		t.Error("a path passed for a name")
	}
}

func many(t testing.TB, count int) *config.Config {
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("skills/skill-%d/SKILL.md", i)] = fmt.Sprintf("---\ndescription: Topic%d. %s\n---\n%s", i, strings.Repeat("word ", 40), strings.Repeat("A line of the body.\n", 200))
	}
	return home(t, "", files)
}

func TestTheListShrinksToItsBudgetAndLeftOutSkillsCanBeFound(t *testing.T) {
	c := many(t, 100)
	active := skill.Active(skill.Load(c, "main"))
	for tokens, want := range map[int]string{20_000: "", 3000: "descriptions of 100 skills were cut", 200: "left out"} {
		if prompt, warning := skill.Prompt(active, tokens); model.EstimateTokens(prompt) > tokens+30 || !strings.Contains(warning, want) || (warning == "") != (want == "") {
			t.Errorf("in %d tokens: took %d, with %q", tokens, model.EstimateTokens(prompt), warning)
		}
	}
	if _, err := read(t, c, "about topic77", ""); err == nil || !strings.Contains(err.Error(), "skill-77") {
		t.Errorf("got %v", err)
	}
}

func TestPublishedSkillsAndBundlesLoadUnchanged(t *testing.T) {
	tools := os.Getenv("SPOOR_TEST_TOOLS")
	if tools == "" {
		t.Skip("SPOOR_TEST_TOOLS is not set")
	}
	bundle, skills := filepath.Join(tools, "node_modules", "context-mode"), filepath.Join(tools, "node_modules", "chrome-devtools-mcp", "skills")
	c := home(t, fmt.Sprintf(`skills: {load: {extraDirs: [%q]}}, plugins: {load: {paths: [%q]}, allow: ["context-mode"]}`, skills, bundle), nil)
	if server := c.MCP.Servers["context-mode"]; len(c.Warnings) > 0 || server.Command != "node" || server.Cwd != bundle {
		t.Errorf("got the server %+v and the warnings %q", server, c.Warnings)
	}
	if all := skill.Load(c, "main"); len(all) != 15 || len(skill.Active(all)) != 15 {
		t.Errorf("want 15 active skills, got %+v", all)
	}
	for name, path := range map[string]string{"ctx-doctor": "", "debug-optimize-lcp": "references/lcp-breakdown.md"} {
		if text, err := read(t, c, name, path); len(text) < 200 {
			t.Errorf("%s %s: got %q, %v", name, path, text, err)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, count := range []int{0, 20, 200, 2000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			c := many(b, count)
			for b.Loop() {
				active := skill.Active(skill.Load(c, "main"))
				if skill.Prompt(active, 5000); len(active) != count {
					b.Fatalf("loaded %d", len(active))
				}
			}
		})
	}
}
