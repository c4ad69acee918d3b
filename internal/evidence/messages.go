package evidence

import (
	"fmt"
	"slices"
	"strings"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/seen"
	"spoor/internal/evidence/internal/token"
)

// String spells the citation in the form that the model is asked to use.
func (cl *claim) String() string {
	if cl.Commit {
		return fmt.Sprintf("commit %.10s", cl.path)
	}
	lines := fmt.Sprint(cl.Start)
	if cl.End != cl.Start {
		lines += fmt.Sprintf("-%d", cl.End)
	}
	if cl.path == "" {
		return "line " + lines
	}
	return clipTo(cl.path, maxPathRunes) + ":" + lines
}

// mismatch reports that q does not stand where cl says, and where it does stand.
func (c *checker) mismatch(q *answer.Quote, cl *claim) {
	text, at := firstWorded(q), cl
	if !c.Document && !c.record.Shows(text) && c.record.CommitWith(text) == nil {
		defer c.problem(CodeUnseenQuote, "%s is not in anything that a tool showed.", code(text))
	}
	if cl.file == nil { // its lines are the problem
		where, i := c.whereabouts(text, cl), slices.Index(c.result.Problems[:min(len(c.result.Problems), MaxCitations)], cl.problem)
		if where != "" && i >= 0 && !c.Document {
			c.result.Problems[i].Message += " " + code(text) + strings.TrimPrefix(where, " It")
		}
		return
	}
	if cl.Commit {
		_, text = c.rowsOf(q, cl.file)
		c.fail(cl, CodeQuoteMismatch, "%s is not in what was shown of %s.%s", code(text), cl, c.whereabouts(text, cl))
		return
	}
	if c.stands(q, cl, cl.End) {
		c.fail(cl, CodeQuoteMismatch, "%s is too wide a range for %s.%s", cl, code(text), c.whereabouts(text, cl))
		return
	}
	if q.Lines != nil {
		switch p := c.place(q, cl.file); {
		case p.failed.Number != 0:
			line := max(p.failed.Number, 0)
			text, at = p.failed.Text, &claim{Citation: &answer.Citation{Range: answer.Range{Start: line, End: line}}, path: cl.path}
		case p.failed.Text != "":
			c.fail(cl, CodeQuoteMismatch, "The code block differs from %s at %s.%s", cl, code(p.failed.Text), c.whereabouts(p.failed.Text, cl))
			return
		case p.runs == nil:
			c.fail(cl, CodeQuoteMismatch, "The code block is labelled %s, but %s is cited.", clip(q.Path), cl)
			return
		}
	}
	c.fail(cl, CodeQuoteMismatch, "%s is not on %s.%s", code(text), at, c.whereabouts(text, cl))
}

// whereabouts names up to two places where text was observed, those in the cited file first. A document gets only those.
func (c *checker) whereabouts(text string, cl *claim) string {
	var files []*seen.File
	if cl.named != nil {
		files = append(files, cl.named)
	}
	if !c.Document {
		files = append(files, c.record.Files()...)
	}
	var places []string
	for _, f := range files {
		for _, run := range f.Find(c.record.Pattern(text)) {
			if place := fmt.Sprintf("%s:%d", c.nameOf(f), run.First); !slices.Contains(places, place) {
				places = append(places, place)
			}
			if len(places) == 2 {
				return " It is at " + places[0] + " and " + places[1] + "."
			}
		}
	}
	if places != nil {
		return " It is at " + places[0] + "."
	}
	if commit := c.record.CommitWith(text); commit != nil {
		return fmt.Sprintf(" It is in commit %.10s.", commit.Path)
	}
	return ""
}

func firstWorded(q *answer.Quote) string {
	for _, l := range q.Lines {
		if token.HasWord(l.Text) {
			return l.Text
		}
	}
	return q.Text
}

const (
	maxQuoteRunes = 80
	maxPathRunes  = 200
)

func code(text string) string { return "`" + clip(text) + "`" }

func clip(text string) string { return clipTo(text, maxQuoteRunes) }

func clipTo(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return string(runes)
}
