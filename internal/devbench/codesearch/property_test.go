package codesearch_test

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"spoor/internal/devbench/codesearch"
)

func joined(least, most int, pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), least, most), func(s []string) string { return strings.Join(s, "") })
}

func anyText() *rapid.Generator[string] {
	return joined(0, 60, "a", "b", "ab", "A", "k", "K", "\u212a", "é", "É", "\xff", "_", "1", "=", " = ", " ", "\t", "\n", "\n", "\r\n", "(", ")", "{", "[",
		":", ".", `"`, `"""`, "`", "//", "/*", "#", "func ", "def ", "const ", "class ", "define ", "pub(", "max", "size", "默认", "порт")
}

func anyPath() *rapid.Generator[string] {
	return rapid.SampledFrom([]string{"a.go", "a.py", "a.js", "a.c", "a.rs", "a.yaml", "a.md", "a.sh", "a.sql"})
}

func linesOf(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return lines
}

func agreesWithScan(t *rapid.T, q codesearch.Query, matches func(string) bool) {
	text := anyText().Draw(t, "text")
	var want, got []int
	for i, line := range linesOf(text) {
		if matches(line) {
			want = append(want, i+1)
		}
	}
	result, err := codesearch.Run(t.Context(), q, project{anyPath().Draw(t, "path"): text})
	if err != nil {
		t.Fatal(err)
	}
	if len(want) == 0 {
		if result.Matches > 0 && result.Note == "" {
			t.Fatalf("a looser reading went unannounced: %+v", result)
		}
		return
	}
	for _, hit := range result.Hits {
		got = append(got, hit.Rows[0].Number)
	}
	slices.Sort(got)
	if result.Matches != len(want) || len(want) <= 20 && !slices.Equal(got, want) {
		t.Fatalf("got lines %v of %d, want %v", got, result.Matches, want)
	}
}

func TestLiteralSearchAgreesWithANaiveScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := joined(1, 2, "a", "b", "=", "(", ".", "é", "{", ":").Draw(t, "literal")
		if strings.Trim(text, "ab") == "" {
			text = text[:1] // a longer name may be led by another spelling of it
		}
		agreesWithScan(t, codesearch.Query{Text: text}, func(line string) bool { return strings.Contains(line, text) })
	})
}

func TestRegexSearchAgreesWithANaiveScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expr := "(?:" + joined(1, 4, "a", "ab", "k", "é", "b+", "a?", "a{0,2}", ".", `\w`, `\b`, `\s*`, "^", "$", "|", "(a|b)", "(?i)", "[^a]").Draw(t, "expr") + ")"
		agreesWithScan(t, codesearch.Query{Text: expr, Regex: true}, regexp.MustCompile(strings.ReplaceAll(expr, `\w`, `[\pL\pN_]`)).MatchString)
	})
}

func TestAnyQueryGivesTrueLinesInAnyOrderOfVisits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files := project(rapid.MapOfN(anyPath(), anyText(), 1, 4).Draw(t, "files"))
		q := codesearch.Query{Text: joined(0, 5, "max", "size", "ab", "K", " ", " ", "how long ", "? ", "_", `"`, "(", "默认", "порт", "é").Draw(t, "query") + "a"}
		got, err := codesearch.Run(t.Context(), q, files)
		again, _ := codesearch.Run(t.Context(), q, files)
		if err != nil || !reflect.DeepEqual(got, again) {
			t.Fatalf("got %+v, %v, then %+v", got, err, again)
		}
		for _, hit := range got.Hits {
			for _, line := range hit.Rows {
				if want := linesOf(files[hit.Path])[line.Number-1]; line.Text != want {
					t.Fatalf("%s:%d is %q, not %q", hit.Path, line.Number, want, line.Text)
				}
			}
		}
	})
}

func TestSymbolsOfAnyTextLieInsideIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		path, text := anyPath().Draw(t, "path"), anyText().Draw(t, "text")
		for _, s := range codesearch.Symbols(project{path: text}.chunk(path)) {
			if lines := linesOf(text); s.First < 1 || s.First > s.Number || s.Number > s.Last || s.Last > len(lines) || s.Text != lines[s.Number-1] {
				t.Fatalf("got %+v", s)
			}
		}
	})
}
