package redact

import (
	"strings"
	"testing"

	"spoor/internal/lib/excerpt"
)

func TestASecretIsBlankedInEachSpelling(t *testing.T) {
	secrets := New(`p"ss <w/rd>`, "abcdefgh", "efghijkl", "short", "ключ🔑", "first line\nsecond line\n")
	for text, want := range map[string]string{
		`a p"ss <w/rd> b`: "a # b", `p\"ss <w/rd>`: "#", `p\"ss \u003cw/rd\u003e`: "#", "p%22ss+%3Cw%2Frd%3E": "#",
		`p\"ss <w\/rd>`: "#", "p%22ss%20%3Cw%2Frd%3E": "#", `\u043a\u043b\u044e\u0447\ud83d\udd11`: "#",
		"abcdefghijkl abcdefgh": "# #", "short": "short", "1: first line\r\n2: second line": "1: #\r\n2: #",
	} {
		if got := secrets.Text(text); got != strings.ReplaceAll(want, "#", Mark) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestRedactedJSONIsStillJSON(t *testing.T) {
	for document, want := range map[string]string{`{"a":"x123456"}`: `{"a":"x[redacted]"}`, `{"a":123456}`: `"[redacted]"`, `{"a":1}`: `{"a":1}`} {
		if got := New("123456").JSON([]byte(document)); string(got) != want {
			t.Errorf("%s became %s", document, got)
		}
	}
}

func TestSpansFollowTheirLines(t *testing.T) {
	secrets, lines := New("secret", "a much longer secret value"), []string{"secret", "plain", "x a much longer secret value y", "", "secretsecret"}
	var result excerpt.Builder
	for i, line := range lines {
		result.WriteLine("f", "", i+1, line)
		result.WriteString("\n")
	}
	text, files := secrets.Excerpt(result.String(), result.Files())
	for i, line := range files[0].Lines {
		if got, _ := line.In(text); got != secrets.Text(lines[i]) {
			t.Errorf("line %d is now %q", line.Number, got)
		}
	}
}
