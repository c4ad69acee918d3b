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
	Input
	record *seen.Record
	// sentences are all of the answer's, and claims its citations, in order.
	sentences, backwards []*sentence
	claims               []*claim
	// used holds the spans and fences that are part of a claim. The others are asides.
	used       map[*answer.Quote]bool
	placements map[fenceInFile]placement
	// cited holds each line that is cited by itself.
	cited    map[lineInFile]bool
	reported map[Problem]bool
	result   Result
}

// sentence is a sentence, with its claims and its place in the answer.
type sentence struct {
	*answer.Sentence
	claims []*claim
	block  *answer.Block
	index  int
	// under is the fence above it, if no citation introduces that: the sentence may be its caption.
	under *answer.Quote
}

// Check gives the verdict on an answer. The same input always gives the same result.
func Check(in Input) Result {
	c := &checker{
		Input: in, record: index(in), used: map[*answer.Quote]bool{}, placements: map[fenceInFile]placement{},
		cited: map[lineInFile]bool{}, reported: map[Problem]bool{},
		result: Result{Problems: []Problem{}, Warnings: []string{}, Citations: []Citation{}},
	}
	looked := slices.ContainsFunc(in.Observations, Observation.counts)
	if !looked {
		c.problem(CodeNoToolCall, "No tool call succeeded, so nothing supports the answer.")
	}
	saysNotFound, fits := c.parse()
	if !fits {
		c.problem(CodeTooLong, "The answer is too long to check: the limits are %d KiB, %d citations and %d quoted lines.",
			MaxAnswerBytes>>10, MaxCitations, MaxQuotes)
		c.result.Verdict = Unverified
		return c.result
	}
	if len(c.claims) == 0 && !saysNotFound {
		c.problem(CodeNoCitation, "The answer cites no file and line.")
	}
	c.checkLines()
	c.checkQuotes()
	c.checkDiffs()
	c.checkStatedValues()
	c.checkPlainValues()
	c.checkCommitValues()
	c.checkBasis()
	if !in.Document && !saysNotFound {
		c.checkAsides()
	}
	c.listCitations()
	c.result.sawCommit = len(c.record.Commits()) > 0
	c.result.NothingToCite = looked && len(c.claims) == 0 && !slices.ContainsFunc(in.Observations, Observation.isAboutFiles)
	c.result.Verdict = verdict(c.result.Problems, saysNotFound)
	return c.result
}

func (c *checker) parse() (saysNotFound, fits bool) {
	if len(c.Answer) > MaxAnswerBytes && !c.Document {
		return false, false
	}
	parsed, quotes := answer.Parse(c.Answer, c.record, c.Tools), 0
	for _, b := range parsed.Blocks {
		for _, read := range b.Sentences {
			s := &sentence{Sentence: read, block: b, index: len(c.sentences)}
			for _, cited := range s.Citations {
				s.claims = append(s.claims, &claim{Citation: cited, sentence: s, path: cited.Path})
			}
			c.sentences, c.claims = append(c.sentences, s), append(c.claims, s.claims...)
			quotes += len(s.Values)
			for _, q := range s.Quotes {
				quotes += max(1, len(q.Lines))
			}
		}
	}
	c.backwards = slices.Clone(c.sentences)
	slices.Reverse(c.backwards)
	for _, s := range c.sentences {
		s.under = c.fenceAbove(s)
	}
	return parsed.NotFound, c.Document || len(c.claims) <= MaxCitations && quotes <= MaxQuotes
}

func index(in Input) *seen.Record {
	record := seen.NewRecord()
	record.AddText(in.Question, false)
	for _, o := range in.Observations {
		if !slices.ContainsFunc(o.Lines, func(l Line) bool { return l.Commit }) { // an old line is not seen as today's
			record.AddText(o.withoutEcho(), len(o.Lines) > 0)
		}
		record.AddLines(o.Call, o.Lines)
	}
	return record
}

// withoutEcho takes the model's own words out of a result. For a file tool that does not say which they are, it takes
// the first quotation of the first line. If that line is a row of a file, its text is among the Lines anyway.
func (o Observation) withoutEcho() string {
	echo := o.Echo
	note, _, _ := strings.Cut(o.Text, "\n")
	if at := strings.IndexByte(note, '"'); echo == "" && o.AboutFiles && at >= 0 {
		echo, _ = strconv.QuotedPrefix(note[at:]) // empty if it is not closed
	}
	return strings.Replace(o.Text, echo, " ", 1)
}

// counts is false for an earlier result of which nothing is still known to hold.
func (o Observation) counts() bool {
	return o.Text != "" || len(o.Lines) == 0 || slices.ContainsFunc(o.Lines, func(l Line) bool { return !l.Stale })
}

func (o Observation) isAboutFiles() bool { return o.AboutFiles || len(o.Lines) > 0 }

func verdict(problems []Problem, saysNotFound bool) Verdict {
	switch {
	case slices.ContainsFunc(problems, func(p Problem) bool {
		return !slices.Contains([]string{CodeNoCitation, CodeNoQuote, CodeUnsupported, CodeUnsure}, p.Code)
	}):
		return Unverified
	case len(problems) > 0:
		return Observed
	case saysNotFound:
		return NotFound
	}
	return Verified
}

func (c *checker) problem(code, format string, args ...any) Problem {
	p := Problem{code, fmt.Sprintf(format, args...)}
	if !c.reported[p] {
		c.reported[p], c.result.Problems = true, append(c.result.Problems, p)
	}
	return p
}
