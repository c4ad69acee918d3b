package terminal

import (
	"cmp"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"spoor/internal/model"
	"spoor/internal/record/event"
)

func drawn(paint Paint, columns int, pieces ...string) string {
	var out strings.Builder
	m := markdown{screen: screen{&out, paint, columns}}
	for _, piece := range pieces {
		m.write(piece)
	}
	m.end()
	return out.String()
}

var styles = regexp.MustCompile("\x1b\\[[0-9;]*m")

// bare takes off the styles, the margins and the spaces at the ends of rows.
func bare(screen string) string {
	return strings.TrimSuffix(regexp.MustCompile(`(?m)^│ ?| +$`).ReplaceAllString(styles.ReplaceAllString(screen, ""), ""), "\n")
}

func TestMarkdownIsDrawn(t *testing.T) {
	const table = "| Name | Where |\n|---|:-:|\n| 逾時 | `a \\|\\| b` is in the first file of all |\n| `x|y` | no | extra |"
	for _, c := range []struct {
		name, text string
		columns    int
		want       string
	}{
		{"emphasis", "## A **bold `x`** and *slanted* 是**粗體**字", 80, "A bold `x` and slanted 是粗體字"},
		{"code is no emphasis", "__init__.py, a*b*c, src/**/*.go, *.py or *.go, f(*args, **kwargs), `**x**`, 2 * 3 * 4", 120, ""},
		{"nothing is hidden", "[a](http://b) <!-- c --> &#27; **open `tick", 80, ""},
		{"lists", "- one two three four five\n  * six\n10. seven eight nine ten", 22, "• one two three\n  four five\n  • six\n10. seven eight\n    nine ten"},
		{"a fence", "```go\n# *a*\n\t| b\n```\n---", 80, "  # *a*\n      | b\n" + strings.Repeat("─", 20)},
		{"a caption", "```a.go:3\nx\n```", 80, "a.go:3\n  x"},
		{"Chinese", "一二三四五，六", 13, "一二三四\n五，六"},
		{"a table", table, 40, "Name   Where\n─────  ───────────────────────  ─────\n逾時   `a || b` is in the\n       first file of all\n`x|y`  no                       extra"},
		{"a narrow table", table, 30, "Name: 逾時\nWhere: `a || b` is in the\n  first file of all\n\nName: `x|y`\nWhere: no\nextra"},
		{"no table", "| a |\n| b |\nc", 80, ""},
	} {
		if got, want := bare(drawn(true, c.columns, c.text)), cmp.Or(c.want, c.text); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, want)
		}
	}
	if got := drawn(true, 80, "**a**"); !strings.Contains(got, "\x1b[1ma\x1b[0m") {
		t.Errorf("not bold: %q", got)
	}
	if got := drawn(false, 80, "# A **b**"); got != "│ # A **b**\n" {
		t.Errorf("without colour, the emphasis is lost: %q", got)
	}
}

func TestMarkdownKeepsItsMarginAndItsWordsHoweverItArrives(t *testing.T) {
	token := rapid.SampledFrom([]string{
		"\n", "\n", " ", "    ", "\t", "*", "**", "`", "```", "- ", "12345. ", "# ", "|", "\n|-|-|\n", "\n| Q | 逾 |", "---", "\\",
		"WORD", "逾時", "。", "\x1b[2J", "\u202e", strings.Repeat("LONG", 200),
	})
	words := regexp.MustCompile(`[^WORDLNG時]`)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(token, 0, 40).Draw(t, "text"), "")
		paint, columns := Paint(rapid.Bool().Draw(t, "paint")), rapid.IntRange(10, 60).Draw(t, "columns")
		whole := drawn(paint, columns, text)
		if streamed := drawn(paint, columns, strings.Split(text, "")...); streamed != whole {
			t.Fatalf("streamed\n%s\nwhole\n%s", streamed, whole)
		}
		for row := range strings.Lines(styles.ReplaceAllString(whole, "")) {
			if !strings.HasPrefix(row, margin) || Width(strings.TrimSuffix(row, "\n")) > columns || strings.ContainsFunc(row, isControl) {
				t.Fatalf("row %q", row)
			}
		}
		if len(words.ReplaceAllString(whole, "")) < len(words.ReplaceAllString(text, "")) {
			t.Fatalf("words are missing from\n%s", whole)
		}
	})
}

func TestANoteInTheMiddleOfAFenceDoesNotEndIt(t *testing.T) {
	var out strings.Builder
	s := NewStream(NewProgress(&out))
	s.Delta(model.Delta{Text: "```\n- a\n"})
	s.Note("a note")
	s.Delta(model.Delta{Text: "- b\n```\n- c"})
	s.Event("k", event.Event{Data: &event.Reply{}})
	if want := "│   - a\na note\n│   - b\n│ • c\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

func TestAHeldTableGivesASignOfLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		s := NewStream(NewProgress(&out))
		s.Delta(model.Delta{Text: "| a |\n|-|\n| b"})
		time.Sleep(logInterval + time.Second)
		s.Delta(model.Delta{Text: " |\nEnd.\n"})
		time.Sleep(time.Hour)
		if want := "the model is writing a table, 15 s\n│ a\n│ ─\n│ b\n│ End.\n"; out.String() != want {
			t.Errorf("got %q", out.String())
		}
	})
}
