package event

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/redact"
)

const secret = "hunter2-marmalade"

// later stands for an event that somebody adds without a thought of secrets.
type later struct {
	Text   string
	Deep   *struct{ Lists [][]string }
	Table  map[string]any
	Raw    json.RawMessage
	Exempt string `redact:"-"`
}

func (*later) Type() Type { return "later" }

func TestANewFieldIsRedactedByDefaultAndTheOriginalIsKept(t *testing.T) {
	build := func() *later {
		return &later{
			Text: "a " + secret, Deep: &struct{ Lists [][]string }{[][]string{{secret}}},
			Table: map[string]any{secret: []any{secret}}, Raw: []byte(`{"k":"` + secret + `"}`), Exempt: secret,
		}
	}
	original := build()
	text, err := json.Marshal(Redact[Data](original, redact.New(secret)))
	if err != nil || strings.Count(string(text), secret) != 1 || strings.Count(string(text), redact.Mark) != 5 {
		t.Errorf("got %s, %v", text, err)
	}
	if !reflect.DeepEqual(original, build()) {
		t.Errorf("the original became %+v", original)
	}
}

func TestRedactingAResultKeepsItsLinesInPlace(t *testing.T) {
	var text excerpt.Builder
	text.WriteLine("a.py", "", 1, "KEY = "+secret)
	text.WriteLine("a.py", "", 2, "NEXT = 2")
	original := &ToolResult{Observation: text.String(), Source: &Source{Files: text.Files()}}
	for result, want := range map[*ToolResult]string{Redact(original, redact.New(secret)): redact.Mark, original: secret} {
		first, _ := result.Source.Files[0].Lines[0].In(result.Observation)
		second, _ := result.Source.Files[0].Lines[1].In(result.Observation)
		if first != "KEY = "+want || second != "NEXT = 2" {
			t.Errorf("the lines are %q and %q", first, second)
		}
	}
}
