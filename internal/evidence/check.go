package evidence

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/seen"
)

// An answer past any of these limits is unverified, which bounds the time that a check can take.
const (
	MaxAnswerBytes = 64 << 10
	MaxCitations   = 200
	// MaxQuotes counts code spans and fenced lines.
	MaxQuotes = 1000
)

// checker holds one check's state.
type checker struct {
	record *seen.Record
	// echoes holds the model's own words, where a file tool repeated them to say that it found none.
	echoes *seen.Record
	blocks []*answer.Block
	claims map[*answer.Citation]*claim
	// misquoted holds the quotes that have a problem already, so that each is reported once for each rule.
	misquoted map[*answer.Quote]bool
	// found holds the quotes that stand on cited lines, and so need no search of the whole record.
	found      map[*answer.Quote]bool
	placements map[fenceInFile]placement
	report     Result
}

// Check gives the verdict on an answer. The same input always gives the same report.
func Check(in Input) Result {
	c := &checker{
		claims:     map[*answer.Citation]*claim{},
		misquoted:  map[*answer.Quote]bool{},
		found:      map[*answer.Quote]bool{},
		placements: map[fenceInFile]placement{},
		report:     Result{Problems: []Problem{}, Warnings: []string{}, Citations: []Citation{}},
	}
	c.record, c.echoes = index(in)
	looked := slices.ContainsFunc(in.Observations, Observation.counts)
	if !looked {
		c.problem(CodeNoToolCall, "No tool call succeeded, so nothing supports the answer.")
	}
	parsed, fits := c.parse(in)
	if !fits {
		c.problem(CodeTooLong, "The answer is too long to check: the limits are %d KiB, %d citations and %d quoted lines.",
			MaxAnswerBytes>>10, MaxCitations, MaxQuotes)
		c.report.Verdict = Unverified
		return c.report
	}
	c.blocks = parsed.Blocks
	claims := c.resolveCitations()
	if len(claims) == 0 && !parsed.NotFound {
		c.problem(CodeNoCitation, "The answer cites no file and line.")
	}
	c.checkQuotes()
	c.checkValues(claims)
	c.checkSeen(parsed.NotFound)
	c.warnOfNumbers()
	c.listCitations(claims)
	c.report.NothingToCite = looked && len(claims) == 0 && !slices.ContainsFunc(in.Observations, Observation.isAboutFiles)
	c.report.Verdict = verdict(c.report.Problems, parsed.NotFound)
	return c.report
}

func (c *checker) parse(in Input) (parsed answer.Answer, fits bool) {
	if len(in.Answer) > MaxAnswerBytes {
		return parsed, false
	}
	parsed = answer.Parse(in.Answer, c.record, in.Tools)
	citations, quotes := 0, 0
	for _, b := range parsed.Blocks {
		for _, s := range b.Sentences {
			citations += len(s.Citations)
			quotes += len(s.Values)
			for _, q := range s.Quotes {
				quotes += max(1, len(q.Lines))
			}
		}
	}
	return parsed, citations <= MaxCitations && quotes <= MaxQuotes
}

func index(in Input) (record, echoes *seen.Record) {
	record, echoes = seen.NewRecord(), seen.NewRecord()
	record.AddText(in.Question)
	for _, o := range in.Observations {
		text, echo := o.cutEcho()
		if len(o.Lines) > 0 {
			record.AddNumberedText(text)
		} else {
			record.AddText(text)
		}
		record.AddLines(o.Call, o.Lines)
		echoes.AddText(echo)
	}
	return record, echoes
}

// cutEcho takes the model's own words out of a result. For a file tool that does not say which they are, it takes
// the first quotation of the first line. If that line is a row of a file, its text is among the Lines anyway.
func (o Observation) cutEcho() (text, echo string) {
	if before, after, found := strings.Cut(o.Text, o.Echo); found && o.Echo != "" {
		return before + " " + after, o.Echo
	}
	note, _, _ := strings.Cut(o.Text, "\n")
	at := strings.IndexByte(note, '"')
	if !o.AboutFiles || at < 0 {
		return o.Text, ""
	}
	echo, _ = strconv.QuotedPrefix(note[at:]) // empty if it is not closed
	return o.Text[:at] + " " + o.Text[at+len(echo):], echo
}

// counts is false for an earlier result of which nothing is still known to hold.
func (o Observation) counts() bool {
	return o.Text != "" || len(o.Lines) == 0 || slices.ContainsFunc(o.Lines, func(l Line) bool { return !l.Stale })
}

func (o Observation) isAboutFiles() bool { return o.AboutFiles || len(o.Lines) > 0 }

func verdict(problems []Problem, saysNotFound bool) Verdict {
	switch {
	case slices.ContainsFunc(problems, func(p Problem) bool { return p.Code != CodeNoCitation && p.Code != CodeNoQuote }):
		return Unverified
	case len(problems) > 0:
		return Observed
	case saysNotFound:
		return NotFound
	}
	return Verified
}

func (c *checker) problem(code, format string, args ...any) {
	if p := (Problem{code, fmt.Sprintf(format, args...)}); !slices.Contains(c.report.Problems, p) {
		c.report.Problems = append(c.report.Problems, p)
	}
}

// maxWarnings keeps a long answer's warnings readable.
const maxWarnings = 20

func (c *checker) warn(format string, args ...any) {
	if w := fmt.Sprintf(format, args...); len(c.report.Warnings) < maxWarnings && !slices.Contains(c.report.Warnings, w) {
		c.report.Warnings = append(c.report.Warnings, w)
	}
}
