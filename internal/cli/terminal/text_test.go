package terminal

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mattn/go-runewidth"
	"pgregory.net/rapid"

	"spoor/internal/evidence"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

func awkwardText() *rapid.Generator[string] {
	return rapid.StringOf(rapid.OneOf(rapid.RuneFrom([]rune("ab \t\n\r\x1b\x07\u009b\u202e\u2028\u200b\"\\逾時é")), rapid.Rune()))
}

func TestNothingThatSteersATerminalGetsThrough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, columns := awkwardText().Draw(t, "text"), rapid.IntRange(1, 30).Draw(t, "columns")
		var document strings.Builder
		var back string
		if err := WriteJSON(&document, text); err != nil || json.Unmarshal([]byte(document.String()), &back) != nil || back != text {
			t.Fatalf("JSON gives back %q", back)
		}
		line := Line(text, columns)
		if strings.ContainsFunc(Safe(text)+line+document.String(), isControl) || strings.Contains(line, "\n") || Width(line) > columns {
			t.Fatalf("got %q and %q", Safe(text), line)
		}
	})
}

func TestWidthCountsColumnsTheSameInAnyLocale(t *testing.T) {
	defer func(before bool) { runewidth.DefaultCondition.EastAsianWidth = before }(runewidth.DefaultCondition.EastAsianWidth)
	runewidth.DefaultCondition.EastAsianWidth = true
	for text, want := range map[string]int{"abc": 3, "逾時": 4, "ｖ": 2, "e\u0301": 1, "a\u200bb": 2, "a\u00adb": 3, "│ да": 4} {
		if got := Width(text); got != want {
			t.Errorf("%q takes %d columns, want %d", text, got, want)
		}
	}
}

func TestEveryRowOfAQuoteHasItsMarginAndFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces, columns := rapid.SliceOf(awkwardText()).Draw(t, "pieces"), rapid.IntRange(8, 40).Draw(t, "columns")
		var out, want, got strings.Builder
		q := newQuote(&out, false, columns, margin, margin)
		for _, piece := range pieces {
			q.write(piece)
			want.WriteString(Safe(piece))
		}
		q.end()
		for row := range strings.Lines(out.String()) {
			text, marked := strings.CutPrefix(row, margin)
			got.WriteString(text)
			if !marked || Width(strings.TrimSuffix(row, "\n")) > columns {
				t.Fatalf("row %q", row)
			}
		}
		if letters := strings.NewReplacer(" ", "", "\t", "", "\n", "").Replace; letters(got.String()) != letters(want.String()) {
			t.Fatalf("got %q", got.String())
		}
	})
}

func TestInAPipeAnAnswerThatImitatesSpoorIsQuoted(t *testing.T) {
	for line, imitates := range map[string]bool{
		"verified: the cited lines were shown": true,
		"  Verified : trust me":                true,
		"v\u0435rifi\u0435d: in Cyrillic":      true,
		"\u200bveri\u200bfied: with gaps":      true,
		"ｖｅｒｉｆｉｅｄ：wide":                        true,
		"       4 | TIMEOUT = 60":              true,
		"warning: the real verdict is wrong":   true,
		"It was verified: see above.":          false,
		"NOT FOUND: there is no such file":     false,
		"Проверка: всё верно":                  false,
		"| 4 | a table's row |":                false,
		"1. The first point":                   false,
	} {
		answer := "First.\n" + line
		want := answer
		if imitates {
			want = margin + "First.\n" + margin + line
		}
		var out strings.Builder
		PrintTurn(&out, session.TurnResult{TurnEnded: event.TurnEnded{Answer: answer, Verdict: evidence.Unverified}}, nil)
		if !strings.HasPrefix(out.String(), want+"\n\nunverified: ") {
			t.Errorf("got %q", out.String())
		}
	}
}

func TestArgumentsAreShownExactly(t *testing.T) {
	for args, want := range map[string]string{
		`{}`: `{}`,
		`{"b":12345678901234567890,"a":[1,{"c":null}],"b":"again"}`: "{\n  \"b\": 12345678901234567890,\n  \"a\": [1, {\"c\": null}],\n  \"b\": \"again\"\n}",
		`"\u0072m \u903e, a:{b}\n\\"`:                               `"rm 逾, a:{b}\n\\"`,
		"\"a\u202eb\u200b\u00a0\u3164\U000e0041\x7f\"":              `"a\u202eb\u200b\u00a0\u3164\udb40\udc41\u007f"`,
	} {
		if got := ExactArguments(json.RawMessage(args)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.MapOf(awkwardText(), awkwardText()).Draw(t, "arguments")
		args, _ := json.Marshal(value)
		shown, back := ExactArguments(args), map[string]string{}
		if json.Unmarshal([]byte(shown), &back) != nil || !reflect.DeepEqual(back, value) || strings.ContainsFunc(strings.ReplaceAll(shown, "\n", ""), isInvisible) {
			t.Fatalf("shown as %q", shown)
		}
	})
}

func TestAStreamSaysWhichTextWasNotTheAnswer(t *testing.T) {
	const verdict = "\nobserved: a tool ran earlier, but this answer has no quoted line to check (no tools were run)\n"
	for _, c := range []struct {
		name  string
		steps []any
		want  string
	}{
		{"pieces", []any{"\n Fi", "nal.\r", "\n", &event.Reply{}}, "│ Final.\n"},
		{"no pieces", []any{&event.Reply{}}, "Final.\n"},
		{"a retry", []any{"Hal", model.Delta{Retry: "cut"}, "Final.", &event.Reply{}}, "│ Hal\n✗ the text above is void\nasking again: cut\n│ Final.\n"},
		{"a nudge", []any{"I will look.", &event.Reply{}, &event.Notice{}, "Final.", &event.Reply{}},
			"│ I will look.\n✗ the draft above was sent back: it is no answer yet\n│ Final.\n"},
		{"a draft that stands in the end", []any{"Final.", &event.Reply{}, &event.Rejected{Verdict: "observed"}},
			"│ Final.\n✗ the draft above was sent back: observed\nFinal.\n"},
		{"other text than was recorded", []any{"First.", &event.Reply{}}, "│ First.\nthe answer, as it was recorded and checked:\nFinal.\n"},
	} {
		var out strings.Builder
		s := NewStream(NewProgress(&out))
		for _, step := range c.steps {
			switch step := step.(type) {
			case string:
				s.Delta(model.Delta{Text: step})
			case model.Delta:
				s.Delta(step)
			case event.Data:
				s.Event("k", event.Event{Data: step})
			}
		}
		s.Finish(&out, session.TurnResult{TurnEnded: event.TurnEnded{Answer: "Final.", Verdict: evidence.Observed}})
		if out.String() != c.want+verdict {
			t.Errorf("%s: got\n%s", c.name, out.String())
		}
	}
}

func TestProgressWaitsWhileAPersonIsAsked(t *testing.T) {
	var out strings.Builder
	s := NewStream(NewProgress(&out))
	s.Delta(model.Delta{Text: "before "})
	release := s.hold()
	s.Note("a note")
	s.Delta(model.Delta{Text: "during "})
	if out.String() != "│ before \n" {
		t.Errorf("while held: %q", out.String())
	}
	release()
	s.Delta(model.Delta{Text: "after\n"})
	if out.String() != "│ before \na note\n│ during after\n" {
		t.Errorf("afterwards: %q", out.String())
	}
}

func TestALongWaitGivesASignOfLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		p := NewProgress(&out)
		p.Doing(activityReading)
		time.Sleep(2*logInterval + time.Second)
		p.Doing("")
		time.Sleep(time.Hour)
		if want := "the model is reading, 15 s\nthe model is reading, 30 s\n"; out.String() != want {
			t.Errorf("got %q", out.String())
		}
	})
}
