package terminal

import (
	"strings"
	"testing"
	"unicode"
)

func FuzzMarkdown(f *testing.F) {
	f.Add("## A **b `c`**\n| a | 逾 |\n|---|:-:|\n| `x|y` | \x1b[2J |\n- one\n  10. two\n```go\n\ta\n```\n> *d*", uint8(9), uint8(30))
	f.Fuzz(func(t *testing.T, text string, cut, columns uint8) {
		at := min(int(cut), len(text))
		screen := drawn(false, int(columns)+1, text[:at], text[at:])
		if strings.ContainsFunc(screen, func(r rune) bool { return r != '\n' && r != '\t' && unicode.IsControl(r) }) {
			t.Errorf("%q was drawn as %q", text, screen)
		}
	})
}
