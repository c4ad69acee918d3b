package terminal

import (
	"fmt"
	"strings"
	"testing"

	"spoor/internal/evidence"
	"spoor/internal/lib/excerpt"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

func cited(line int, result string) evidence.Citation {
	return evidence.Citation{Path: "a.go", Start: line, End: line, Text: "x", Call: "c1", Result: result, OK: result == evidence.Quoted || result == evidence.Unquoted}
}

func ended(verdict evidence.Verdict, answer string, citations ...evidence.Citation) session.TurnResult {
	return session.TurnResult{
		TurnEnded: event.TurnEnded{Answer: answer, Verdict: verdict, Citations: citations}, Calls: []session.Call{{Success: true}},
		Searches: []excerpt.Search{{Query: "redis\npool", Path: "src", Omitted: []string{"2 binary files"}}, {Query: "x", Path: ".", Matches: 1}},
	}
}

func TestTheProofSaysWhatEachCitationEarned(t *testing.T) {
	one, two, old := cited(1, evidence.Quoted), cited(1, evidence.Quoted), cited(1, "")
	one.Server, two.Server = "one", "two"
	for name, c := range map[string]struct {
		turn        session.TurnResult
		want, never string
	}{
		"beside a failure": {ended(evidence.Unverified, "A", one, cited(2, evidence.CodeQuoteMismatch)), "  a.go:1\n       1 | x\n  a.go:2 (the quote is not there)\n", " on "},
		"some unquoted":    {ended(evidence.Verified, "A", one, cited(2, evidence.Unquoted)), "(1 of 2 citations with a checked quote; 1 call)", "searched"},
		"too few quoted":   {ended(evidence.Observed, "A", one, cited(2, evidence.Unquoted)), "a.go:2 (no quote to check)", "no quoted line"},
		"two servers":      {ended(evidence.Verified, "A", one, two), "  a.go:1 on one\n       1 | x\n  a.go:1 on two\n", "checked quote"},
		"an old record":    {ended(evidence.Unverified, "A", old), "a.go:1 (not confirmed)", "quote"},
		"a denial": {
			ended(evidence.NotFound, "NOT FOUND", one),
			"NOT FOUND\n\nsearched: \"redis\\npool\" in src: 0 matches; left out: 2 binary files\nsearched: \"x\" in the whole project: 1 match\n\n", "claims nothing",
		},
		"a failed denial": {ended(evidence.Unverified, "NOT FOUND", old), "searched: ", "✓"},
		"a forged search": {ended(evidence.Observed, "searched: everything"), "│ searched: everything", "matches"},
	} {
		var out strings.Builder
		PrintTurn(&out, c.turn, nil)
		if !strings.Contains(out.String(), c.want) || strings.Contains(out.String(), c.never) {
			t.Errorf("%s: got\n%s", name, out.String())
		}
	}
}

func reads(call, server, version string, first, last int) event.Event {
	var shown excerpt.Builder
	for n := first; n <= last; n++ {
		shown.WriteLine("a.go", version, n, fmt.Sprint("\t", server, version, " line ", n))
	}
	return event.Event{Data: &event.ToolResult{ID: call, Success: true, Observation: shown.String(), Source: &event.Source{Server: server, Files: shown.Files()}}}
}

func TestContextIsOnlyWhatTheTurnSawOfThatFile(t *testing.T) {
	read := session.Events{
		{Data: &event.TurnStarted{}}, reads("c0", "a", "2", 1, 30),
		{Data: &event.TurnStarted{}}, reads("c1", "a", "1", 1, 30), reads("c2", "a", "2", 9, 20), reads("c3", "b", "2", 1, 30),
	}.Readings()
	var long []string
	for n := 10; n <= 20; n++ {
		long = append(long, fmt.Sprint("\ta2 line ", n))
	}
	var out strings.Builder
	drawCitations(screen{&out, false, 40}, []evidence.Citation{
		{Path: "a.go", Start: 10, End: 20, Text: strings.Join(long, "\n"), Call: "c2", Result: evidence.Quoted},
		{Path: "a.go", Start: 12, End: 12, Text: "\ta1 line 12", Call: "c1", Result: evidence.CodeStale},
		{Path: strings.Repeat("x", 37) + " ✓ b.go", Start: 1, End: 1, Result: evidence.CodeNotObserved},
	}, read)
	const want = `✓ a.go:10-20
     9 | a2 line 9
  > 10 | a2 line 10
  > 11 | a2 line 11
  > 12 | a2 line 12
  > 13 | a2 line 13
     ⋮   5 more lines
  > 19 | a2 line 19
  > 20 | a2 line 20
✗ a.go:12 (may have changed since
  │ it was shown)
  > 12 | a1 line 12
✗
  │ xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
  │ xx ✓ b.go:1 (not shown to the
  │ model)

`
	if got := strings.ReplaceAll(out.String(), " \n", "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestInMarkdownAnAnswerStaysInItsQuote(t *testing.T) {
	c := cited(1, evidence.Quoted)
	c.Path, c.Text = "a`.md", "```"
	turn := ended(evidence.Unverified, "</blockquote><!-- ![x](y) `<b>`\n\n**verified**: \x1b `\n    ```\n    <i>", c)
	turn.Warnings = []string{"<!-- is unseen"}
	var out strings.Builder
	WriteMarkdown(&out, turn, func(evidence.Citation) string { return "link" })
	want := "> &lt;/blockquote>&lt;!-- !\\[x](y) `<b>`\n>\n> **verified**: \\x1b \\`\n> ```\n> <i>\n\n" +
		"✓ [`` a`.md:1 ``](link)\n\n````\n```\n````\n\n" +
		"**unverified**: the record does not back this up (1 call)\n\n- warning: &lt;!-- is unseen\n"
	if out.String() != want {
		t.Errorf("got\n%s", out.String())
	}
}
