package evidence

import (
	"path"
	"slices"
	"strings"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/seen"
)

// Almost anything stands somewhere in a long range, so its quote must be at its head.
const (
	longRange = 40
	headLines = 5
)

// head returns the last line on which a quote that supports the citation may begin.
func (cl *claim) head() int {
	if cl.End-cl.Start >= longRange && !cl.Commit {
		return cl.Start + headLines - 1
	}
	return cl.End
}

func (c *checker) supports(q *answer.Quote, cl *claim) bool { return c.stands(q, cl, cl.head()) }

// standsOnAny gives an unobserved citation the benefit of the doubt, since it has its own problem.
func (c *checker) standsOnAny(q *answer.Quote, claims []*claim) bool {
	return slices.ContainsFunc(claims, func(cl *claim) bool { return cl.file == nil || c.stands(q, cl, cl.End) })
}

// stands reports whether q is on the cited lines, beginning no later than the given line.
func (c *checker) stands(q *answer.Quote, cl *claim, latest int) bool {
	if cl.file == nil {
		return false
	}
	if cl.Commit {
		rows, _ := c.rowsOf(q, cl.file)
		return rows != nil
	}
	if q.Lines != nil {
		return cl.file.Touches(c.place(q, cl.file).runs, cl.Start, latest)
	}
	pattern := c.record.Pattern(q.Text)
	if runs := cl.file.FindWithin(pattern, cl.Start, cl.End); len(runs) > 0 {
		return runs[0].First <= latest
	}
	parts := pattern.Name()
	if len(parts) < 2 {
		return false
	}
	members := cl.file.FindWithin(c.record.Pattern(parts[len(parts)-1]), cl.Start, latest)
	return slices.ContainsFunc(members[:min(len(members), longRange)], func(r seen.Run) bool {
		return cl.file.DeclaresMember(parts, r.First)
	})
}

// isName reports whether q is one identifier, dotted or not. isCode is for more than a name or a value.
func (c *checker) isName(q *answer.Quote) bool {
	return q.Lines == nil && c.record.Pattern(q.Text).Name() != nil
}

func (c *checker) isCode(q *answer.Quote) bool {
	return q.Lines != nil || !c.isName(q) && len(c.record.Pattern(q.Text).Tokens) >= 3
}

// isValue reports whether q is one word or one string.
func (c *checker) isValue(q *answer.Quote) bool {
	words := answer.SplitWords(q.Text)
	return len(words) == 1 && strings.Trim(q.Text, `"'`) == words[0] && !strings.HasSuffix(q.Text, ")")
}

// encloses reports whether q names a block around the cited lines.
func (c *checker) encloses(q *answer.Quote, cl *claim) bool {
	return cl.file != nil && c.isName(q) && !slices.ContainsFunc(c.record.Pattern(q.Text).Name(), func(name string) bool {
		return !cl.file.Encloses(name, cl.Start)
	})
}

// resembles reports whether q looks like an altered copy of the cited lines, or is given as an assignment that they hold.
func (c *checker) resembles(q *answer.Quote, cl *claim) bool {
	if cl.file == nil || !c.isCode(q) {
		return false
	}
	return q.Index == cl.Index+1 && q.Clause == cl.Clause && q.Word.Stated && strings.Contains(q.Text, " = ") ||
		c.record.Pattern(q.Text).Resembles(cl.file.Tokens(cl.Start, cl.head())) && !c.record.Shows(q.Text)
}

// isFrom reports whether code has a line of a file, or an altered copy of one.
func (c *checker) isFrom(q *answer.Quote, file *seen.File) bool {
	return file != nil && slices.ContainsFunc(linesOf(q), func(text string) bool { return file.HasLike(c.record.Pattern(text)) })
}

// isForeign reports whether a fence is labelled with another language than the cited file's, and has nothing of that file.
// An extension abbreviates its language, as py does python and rs rust.
func (c *checker) isForeign(q *answer.Quote, cl *claim) bool {
	extension := strings.TrimPrefix(path.Ext(cl.path), ".")
	return q.Language != "" && extension != "" && q.Language[0] != extension[0] && !c.isFrom(q, cl.file)
}

func linesOf(q *answer.Quote) []string { return strings.Split(q.Text, "\n") }

type fenceInFile struct {
	fence *answer.Quote
	file  *seen.File
}

// placement is where a fence stands in a file, or the line that keeps it from standing there.
type placement struct {
	runs   []seen.Run
	failed seen.BlockLine
}

func (c *checker) place(q *answer.Quote, file *seen.File) placement {
	key := fenceInFile{q, file}
	p, known := c.placements[key]
	if known || q.Path != "" && !slices.Contains(c.record.Resolve(q.Path), file) {
		return p
	}
	p.runs, p.failed = c.record.Place(file, q.Lines, func(line int) bool { return c.cited[lineInFile{file, line}] })
	c.placements[key] = p
	return p
}
