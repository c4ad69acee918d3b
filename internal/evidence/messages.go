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
	cl.failed = true
	if c.misquoted[q] {
		return
	}
	c.misquoted[q] = true
	text := firstWorded(q)
	if c.stands(q, cl, cl.End) {
		c.problem(CodeQuoteMismatch, "%s is too wide a range for %s.%s", cl, code(text), c.whereabouts(text, cl))
		return
	}
	if q.Lines != nil {
		switch p := c.place(q, cl.file); {
		case p.failed.Number != 0:
			text = p.failed.Text
			line := max(p.failed.Number, 0)
			cl = &claim{Citation: &answer.Citation{Range: answer.Range{Start: line, End: line}}, path: cl.path, file: cl.file}
		case p.failed.Text != "":
			c.problem(CodeQuoteMismatch, "The code block differs from %s at %s.%s", cl, code(p.failed.Text), c.whereabouts(p.failed.Text, cl))
			return
		case p.runs == nil:
			c.problem(CodeQuoteMismatch, "The code block is labelled %s, but %s is cited.", clip(q.Path), cl)
			return
		}
	}
	c.problem(CodeQuoteMismatch, "%s is not on %s.%s", code(text), cl, c.whereabouts(text, cl))
}

// addWhereabouts tells where the quote of an unobserved citation does stand.
func (c *checker) addWhereabouts(cl *claim, q *answer.Quote) {
	text := firstWorded(q)
	where := c.whereabouts(text, cl)
	if where != "" && cl.problem >= 0 && !c.misquoted[q] {
		c.misquoted[q] = true
		c.report.Problems[cl.problem].Message += " " + code(text) + strings.TrimPrefix(where, " It")
	}
}

// whereabouts names up to two places where text was observed, those in the cited file first.
func (c *checker) whereabouts(text string, cl *claim) string {
	files := c.record.Files()
	if cl.file != nil {
		files = append([]*seen.File{cl.file}, files...)
	}
	var places []string
	for _, f := range files {
		for _, run := range f.Find(c.record.Pattern(text)) {
			if place := fmt.Sprintf("%s:%d", f.Path, run.First); !slices.Contains(places, place) {
				places = append(places, place)
			}
			if len(places) == 2 {
				return " It is at " + places[0] + " and " + places[1] + "."
			}
		}
	}
	if places == nil {
		return ""
	}
	return " It is at " + places[0] + "."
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
