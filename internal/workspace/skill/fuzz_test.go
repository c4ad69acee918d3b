package skill

import (
	"strings"
	"testing"
)

func FuzzFrontMatter(f *testing.F) {
	f.Add("\ufeff---\r\nname: a\r\ndescription: Use when: one,\r\n  or two\r\nallowed-tools: [a, b]\r\nmetadata: {\"openclaw\": {\"os\": [\"a\"]}}\r\n---\r\nBODY")
	f.Fuzz(func(t *testing.T, text string) {
		s := Skill{Name: "folder"}
		if s.parse(text) == nil && strings.ContainsAny(s.Name+s.Description, "\n\r\x1b") {
			t.Errorf("%q gave %+v", text, s)
		}
	})
}
