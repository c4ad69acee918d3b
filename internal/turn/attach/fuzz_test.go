package attach

import (
	"strings"
	"testing"
)

func FuzzMentions(f *testing.F) {
	f.Add("See @src/a.py, 看@設定.py。 @\"my notes.txt\" `@b` a@b.org")
	f.Fuzz(func(t *testing.T, text string) {
		for written, word := range mentions(text) {
			for _, reading := range append(readingsOf(word), written) {
				if !strings.Contains(text, reading) {
					t.Errorf("%q gave %q", text, reading)
				}
			}
		}
		if head, _, found := Begun(text); found && !strings.HasPrefix(text, head) {
			t.Errorf("%q began with %q", text, head)
		}
	})
}
