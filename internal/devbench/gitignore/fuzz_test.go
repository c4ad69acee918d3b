package gitignore

import (
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
)

// Any line gives a valid glob or no rule, and its negation undoes it.
func FuzzAnyRuleIsSoundAndCanBeUndone(f *testing.F) {
	for _, line := range []string{"*.log", "/a/**/b", "[[:digit:]-]x", `a\ `, "[!", "{a,b}", "模*/"} {
		f.Add(line, "a/x/b")
	}
	f.Fuzz(func(t *testing.T, line, path string) {
		parsed, ok := parseRule(line)
		if !ok || len(line)+len(path) > 60 || strings.ContainsAny(line, "\n\uFEFF") {
			return
		}
		if !doublestar.ValidatePattern(parsed.glob) {
			t.Fatalf("%q became the invalid glob %q", line, parsed.glob)
		}
		var none *Rules
		if !parsed.negated && none.With(".", line+"\n!"+line).Ignores(path, true) {
			t.Errorf("%q still ignores %q after its negation", line, path)
		}
	})
}
