package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"spoor/internal/config"
	"spoor/internal/lib/redact"
	"spoor/internal/model"
	"spoor/internal/workspace"
)

func TestTheFilesStayWithinEveryBudget(t *testing.T) {
	long := strings.Repeat("规则", 50_000)
	for name, c := range map[string]struct {
		agents              string
		file, total, tokens int
		want, warning       string
	}{
		"whole":       {"\ufeffa\r\nb\r\n", 100, 100, 100, "AGENTS.md:\na\nb\n\n", ""},
		"UTF-16":      {"\xff\xfeh\x00i\x00", 100, 100, 100, "\nhi\n", ""},
		"by its own":  {long, 5, 100, 100, "\n规则规则规\n[The rest is cut.]", "only 5 of the 100000"},
		"by a window": {long, 20_000, 60_000, 300, "[The rest is cut.]", "fit in the prompt"},
		"a secret":    {"key hush-0123456789", 12, 100, 100, "key [redact", "only 12"},
		"huge":        {strings.Repeat("x", 3<<20), 100, 100, 100, "", "over the limit"},
		"binary":      {"\x89PNG\r\n\x1a\n\x00\x00\x00", 100, 100, 100, "", "not text"},
	} {
		folder := t.TempDir()
		for file, text := range map[string]string{workspace.AgentsFile: c.agents, workspace.MemoryFile: "NOTE"} {
			if err := os.WriteFile(filepath.Join(folder, file), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		limits := config.Workspace{Folder: folder, FileChars: c.file, TotalChars: c.total}
		prompt, warnings := workspace.Prompt(limits, []string{workspace.AgentsFile, workspace.MemoryFile}, c.tokens, redact.New("hush-0123456789"))
		if !strings.Contains(prompt, c.want) || !strings.HasSuffix(prompt, "\nNOTE") || !utf8.ValidString(prompt) || model.EstimateTokens(prompt) > c.tokens+50 {
			t.Errorf("%s: the prompt is %.200q", name, prompt)
		}
		if (len(warnings) == 0) != (c.warning == "") || !strings.Contains(strings.Join(warnings, ""), c.warning) {
			t.Errorf("%s: the faults are %q, want %q", name, warnings, c.warning)
		}
	}
}

func TestPagesFollowOneAnotherToTheEnd(t *testing.T) {
	text := "one\ntwo\nthree\nfour\n"
	for _, c := range []struct {
		first, count, tokens int
		want                 string
	}{
		{0, 0, 100, "one\ntwo\nthree\nfour"},
		{2, 2, 100, "[Lines 2-3 of 4. Go on with from=4.]\ntwo\nthree\n"},
		{1, 0, 1, "[Lines 1-1 of 4. Go on with from=2.]\none\n"},
		{4, 9, 100, "four"},
		{5, 0, 100, ""},
	} {
		if got, err := workspace.Page(text, c.first, c.count, c.tokens, "from"); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
