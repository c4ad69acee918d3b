package eval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASuiteWithAMistakeIsRefusedWithItsLine(t *testing.T) {
	const start = "cases:\n  - name: a\n    ask: Where?\n"
	for source, want := range map[string]string{
		"":                                      ":1: the suite is empty",
		"cases: []":                             ":1: the suite needs a list",
		"- a":                                   ":1: a suite is a mapping",
		start + "    expct: {}":                 ":4: unknown key expct; did you mean expect?",
		start + "    ask: Again?":               ":4: ask is set twice",
		start + "    expect: {verdict: proven}": `:4: unknown verdict "proven"`,
		start + "    expect: {cites: {match: '('}}": ":4: match is a regular expression",
		start + "    expect: {cites: {}}":           ":4: cites needs a path",
		start + "    expect: {contains: [[a]]}":     ":4: contains needs a text",
		start + "  - name: b":                       ":4: a case needs a name and a question",
		start + "  - {name: a, ask: Again}":         ":4: there is already a case named a",
		start + "---\ncases: []":                    ":4: a suite is one document",
		start + "    expect: a: b":                  ":4: ",
	} {
		path := filepath.Join(t.TempDir(), "suite.yaml")
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), path+want) {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}

func TestTheShippedSuitesLoad(t *testing.T) {
	paths, _ := filepath.Glob("../../../evals/*.yaml")
	if len(paths) < 2 {
		t.Fatalf("found %v", paths)
	}
	for _, path := range paths {
		if suite, err := Load(path); err != nil || len(suite.Cases) < 20 {
			t.Errorf("%s: %v", path, err)
		}
	}
}
