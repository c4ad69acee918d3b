package evidence

import (
	"slices"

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
	if cl.End-cl.Start >= longRange {
		return cl.Start + headLines - 1
	}
	return cl.End
}

// requireSupport applies the first half of the quote_mismatch rule: one of a citation's quotes stands on its lines.
func (c *checker) requireSupport(cl *claim, quotes []*answer.Quote) {
	switch {
	case cl.file == nil:
		if len(quotes) > 0 {
			c.addWhereabouts(cl, quotes[0])
		}
	case len(quotes) == 0:
		cl.failed = true
		c.problem(CodeNoQuote, "%s has no quote beside it.", cl)
	case !c.supported(cl, quotes):
		// The longest quote is the one most likely meant as the line's text.
		c.mismatch(slices.MaxFunc(quotes, func(a, b *answer.Quote) int { return len(a.Text) - len(b.Text) }), cl)
	}
}

func (c *checker) supported(cl *claim, quotes []*answer.Quote) bool {
	return slices.ContainsFunc(quotes, func(q *answer.Quote) bool { return c.stands(q, cl, cl.head()) })
}

// requireStanding applies the second half: each quote that is not a name stands on lines cited in that place.
func (c *checker) requireStanding(quotes []*answer.Quote, place []*claim) {
	if slices.ContainsFunc(place, func(cl *claim) bool { return cl.file == nil }) {
		return // the quote may be on the lines that were not shown, and that is reported already
	}
	joint := map[*answer.Quote]bool{}
	for _, q := range quotes {
		if q.With != nil {
			joint[q], joint[q.With] = true, true
		}
	}
	for _, q := range quotes {
		if q.Located || q.Lines == nil && c.record.Pattern(q.Text).Name() != nil && !joint[q] {
			continue
		}
		if !c.standsOnAny(q, place) {
			nearest := max(0, slices.IndexFunc(place, func(cl *claim) bool { return cl.Clause == q.Clause }))
			c.mismatch(q, place[nearest])
		}
	}
}

// stands reports whether q is on the cited lines, beginning no later than the given line.
func (c *checker) stands(q *answer.Quote, cl *claim, latest int) bool {
	if cl.file == nil || !c.isOn(q, cl, latest) {
		return false
	}
	c.found[q] = true
	return true
}

// standsOnAny gives an unobserved citation the benefit of the doubt, since it has its own problem.
func (c *checker) standsOnAny(q *answer.Quote, claims []*claim) bool {
	return slices.ContainsFunc(claims, func(cl *claim) bool { return cl.file == nil || c.stands(q, cl, cl.End) })
}

func (c *checker) isOn(q *answer.Quote, cl *claim, latest int) bool {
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

// onlyEnclose reports whether every quote names a block around the cited lines.
func (c *checker) onlyEnclose(quotes []*answer.Quote, cl *claim) bool {
	return cl.file != nil && !c.supported(cl, quotes) && !slices.ContainsFunc(quotes, func(q *answer.Quote) bool {
		parts := c.record.Pattern(q.Text).Name()
		return parts == nil || slices.ContainsFunc(parts, func(name string) bool { return !cl.file.Encloses(name, cl.Start) })
	})
}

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
	var ranges []answer.Range
	for _, cl := range c.claims {
		if cl.file == file && cl.Start == cl.End {
			ranges = append(ranges, cl.Range)
		}
	}
	p.runs, p.failed = c.record.Place(file, q.Lines, func(line int) bool {
		return slices.Contains(ranges, answer.Range{Start: line, End: line})
	})
	c.placements[key] = p
	return p
}
