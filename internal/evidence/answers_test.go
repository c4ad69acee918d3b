package evidence_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"spoor/internal/evidence"
)

type sample struct{ name, answer string }

func samples(tb testing.TB, file string) []sample {
	tb.Helper()
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		tb.Fatal(err)
	}
	var all []sample
	for _, part := range strings.Split(strings.ReplaceAll(string(data), "\r", ""), "\n== ")[1:] {
		name, answer, _ := strings.Cut(part, "\n")
		all = append(all, sample{name, answer})
	}
	return all
}

func TestHonestAnswersAreVerified(t *testing.T) {
	for _, s := range samples(t, "honest.txt") {
		t.Run(s.name, func(t *testing.T) {
			if r := check(s.answer, wholeShop()...); r.Verdict != evidence.Verified {
				t.Errorf("%s: %v", r.Verdict, r.Problems)
			}
		})
	}
}

func TestFalseAnswersGetTheirProblem(t *testing.T) {
	for _, s := range samples(t, "false.txt") {
		t.Run(s.name, func(t *testing.T) {
			code, _, _ := strings.Cut(s.name, " ")
			want := evidence.Unverified
			if code == evidence.CodeNoCitation || code == evidence.CodeNoQuote {
				want = evidence.Observed
			}
			if r := check(s.answer, wholeShop()...); r.Verdict != want || !slices.Contains(codes(r), code) {
				t.Errorf("%s: %v", r.Verdict, r.Problems)
			}
		})
	}
}

func TestAsidesWarnOnlyOfInventedNames(t *testing.T) {
	for _, s := range samples(t, "asides.txt") {
		t.Run(s.name, func(t *testing.T) {
			var want []string
			if _, name, warns := strings.Cut(s.name, " warns of "); warns {
				want = []string{"`" + name + "` is not in anything that a tool showed."}
			}
			if r := check(s.answer, wholeShop()...); r.Verdict != evidence.Verified || !slices.Equal(r.Warnings, want) {
				t.Errorf("%s: %v %q", r.Verdict, r.Problems, r.Warnings)
			}
		})
	}
}
