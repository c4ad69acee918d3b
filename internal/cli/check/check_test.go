package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"spoor/internal/cli/check"
	"spoor/internal/devbench"
	"spoor/internal/lib/textfile"
)

const source = "import os\n\n\n\n\n\n\n\n\ndef load():\n    limit = 30\n\n    return limit\nsame = 1\nsame = 1\n"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newProject(t testing.TB, files map[string]string) (bench *devbench.Bench, root string) {
	root = t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	bench, err := devbench.New(devbench.Options{Root: root})
	must(t, err)
	return bench, root
}

func sample(t *testing.T) (*check.Project, string) {
	bench, root := newProject(t, map[string]string{
		"src/a.py": source, "v2/a2.py": source, "2/2.py": source, "my notes 2.py": source, "設定/配置.py": source, "app/[id]/page.tsx": source,
		"x/twin.py": source, "y/twin.py": "other = 1\n", "empty.py": "", "logo.c": "\x00\x01\x02\x00\x00\x00",
	})
	return &check.Project{Files: bench}, root
}

func checked(t testing.TB, project *check.Project, text string) []check.Citation {
	document, err := check.Read("doc", strings.NewReader(text), textfile.Encoding{})
	must(t, err)
	citations, err := project.Check(t.Context(), document)
	must(t, err)
	return citations
}

func TestStatuses(t *testing.T) {
	project, root := sample(t)
	for text, want := range map[string]string{
		"src/a.py:11 `limit = 30`":         "holds",
		"a.py:11":                          "holds",
		root + "/src/a.py:11 `limit = 30`": "holds",
		`src\a.py:11`:                      "holds",
		"a.py:11 `limit = 30`, ./src/a.py:10 `def load`, " + root + "/src/a.py:1 `import os`": "holds holds holds",
		"See my notes 2.py:11 `limit = 30`":                                                   "holds",
		"見設定/配置.py第 11 行：`limit = 30`":                                                        "holds",
		"app/[id]/page.tsx:11 `limit = 30`":                                                   "holds",
		"a.py:2 `limit = 30`":                                                                 "moved",
		"a.py:200 `limit = 30`":                                                               "moved",
		"a.py:11 `limit = 31`":                                                                "changed",
		"The limit is 60: a.py:11 `limit = 30`":                                               "changed",
		"## a.py\n\n- Line 11: `limit = 31`":                                                  "changed",
		"It returns at a.py:13, inside `load`.":                                               "changed",
		"a.py:200":                                                                            "missing",
		"a.py:0":                                                                              "missing",
		"a.py:200 `limit = 31`":                                                               "missing",
		"empty.py:1":                                                                          "missing",
		"logo.c:1":                                                                            "missing",
		"twin.py:1 and x/twin.py:1":                                                           "missing holds",
		"Line 3 of gone.rb":                                                                   "missing",
		"[a.py:3](src/a.py#L11)":                                                              "missing",
		"```\na.py:1: import os\na.py:5: limit = 30\na.py:13: return 0\n```": "holds moved changed",
		"See resolv.conf(5), and line32 := u.f":                              "",
		"a.py:2-5:\n```\ndef load():\n...\nreturn limit\n```":                "moved",
		"a.py:2-5:\n```\ndef load():\n...\nreturn 0\n```":                    "changed",
		"See line 3.": "",
		"Edit a.py first.\n\nAn error on line 300 of the input stops it.":     "",
		"https://example.com/a.py:3, localhost:8080, db.internal:5432, 12:30": "",
		"golang/go#70575 changed f.info(32) and m.arenas[1].":                 "",
	} {
		var got []string
		citations := checked(t, project, text)
		for _, c := range citations {
			got = append(got, string(c.Status))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q\n%+v", text, got, want, citations)
		}
	}
}

func TestARowIsOneLineOfText(t *testing.T) {
	project, _ := sample(t)
	var out strings.Builder
	report := check.NewReport()
	report.Add(checked(t, project, "a.py:11 `limit = \x1b[2J\n31`"), nil)
	report.Print(&out)
	if strings.Contains(out.String(), "\x1b") || strings.Count(out.String(), "\n") != 2 {
		t.Errorf("%q", out.String())
	}
}

func TestLimits(t *testing.T) {
	bench, _ := newProject(t, map[string]string{"a.py": strings.Repeat("x\n", 10_000)})
	for text, want := range map[string]string{
		strings.Repeat("x", 8<<20+1):            "8 MiB",
		strings.Repeat("- a.py:1\n", 50_001):    "50000 citations",
		strings.Repeat("- a.py:1-10000\n", 501): "5000000 lines",
	} {
		document, err := check.Read("doc", strings.NewReader(text), textfile.Encoding{})
		if err == nil {
			_, err = (&check.Project{Files: bench}).Check(t.Context(), document)
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
