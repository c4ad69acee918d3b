package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// spot finds a citation again after edits, which add no line.
type spot struct{ line, nth int }

// fix is the edits that renumber one citation.
type fix struct {
	was   Citation
	edits []edit
}

// Fix renumbers the moved citations whose new place is certain, saves the document, and returns its citations as they are then.
func (p *Project) Fix(ctx context.Context, d *Document) ([]Citation, error) {
	t := newText(d.text)
	before, err := p.check(ctx, d, t)
	if err != nil {
		return nil, err
	}
	fixes := propose(t, before)
	const maxRounds = 5
	for round := 0; round < maxRounds && len(fixes) > 0; round++ {
		edits := editsOf(fixes)
		after, err := p.check(ctx, d, newText(apply(d.text, edits)))
		if err != nil {
			return nil, err
		}
		if dropFailed(fixes, before, after) {
			continue
		}
		if err := d.save(edits); err != nil {
			return nil, fmt.Errorf("cannot renumber %s: %w", d.Name, err)
		}
		for i, c := range after {
			if f, fixed := fixes[c.spot()]; fixed {
				after[i].Was, after[i].Message = &f.was.Range, fmt.Sprintf("%s is now %s.", f.was.place(), c.place())
			}
		}
		return after, nil
	}
	return before, nil
}

func (c Citation) spot() spot { return spot{c.Line, c.nth} }

func propose(t text, citations []Citation) map[spot]fix {
	fixes, taken := map[spot]fix{}, map[int]bool{}
	for i, c := range citations {
		if c.Status != Moved || len(c.Places) != 1 || sharesQuote(citations, i) {
			continue
		}
		edits := renumber(t, c)
		if edits == nil || slices.ContainsFunc(edits, func(e edit) bool { return taken[e.start] }) {
			continue
		}
		for _, e := range edits {
			taken[e.start] = true
		}
		fixes[c.spot()] = fix{c, edits}
	}
	return fixes
}

// sharesQuote is true in "a.py:3 and a.py:9 `x`". If x is left in one place, nothing says which of the two that was.
func sharesQuote(citations []Citation, i int) bool {
	c := citations[i]
	return slices.ContainsFunc(citations[max(i-1, 0):min(i+2, len(citations))], func(other Citation) bool {
		return other.Quote == c.Quote && other.Path == c.Path && other.Range != c.Range
	})
}

func editsOf(fixes map[spot]fix) []edit {
	var edits []edit
	for _, f := range fixes {
		edits = append(edits, f.edits...)
	}
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	return edits
}

// dropFailed removes the fixes whose citation does not hold afterwards, or beside which another has stopped holding.
// It reports whether there were any.
func dropFailed(fixes map[spot]fix, before, after []Citation) bool {
	holds, spoiled := map[spot]bool{}, map[int]bool{}
	for _, c := range after {
		holds[c.spot()] = c.Status == Holds
	}
	for _, c := range before {
		spoiled[c.Line] = spoiled[c.Line] || c.Status == Holds && !holds[c.spot()]
	}
	count := len(fixes)
	maps.DeleteFunc(fixes, func(at spot, _ fix) bool { return !holds[at] || spoiled[at.line] })
	return len(fixes) < count
}
