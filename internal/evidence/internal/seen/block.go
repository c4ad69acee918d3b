package seen

import (
	"slices"
	"strings"

	"spoor/internal/evidence/internal/token"
)

// BlockLine is one line of a fenced block.
type BlockLine struct {
	Text string
	// Number is the line that the block says it is, or 0.
	Number int
	// AfterGap is set when an ellipsis line comes before it.
	AfterGap bool
}

// Place returns where a fenced block stands in f. If it does not, the runs are nil and
// failed is the first line at fault. Lines may be left out, but the rest must keep their order
// and their enclosing block, unless cited says that the answer points to them one by one.
func (r *Record) Place(f *File, block []BlockLine, cited func(line int) bool) (runs []Run, failed BlockLine) {
	if whole := r.asOneRun(f, block); len(whole) > 0 {
		return whole, BlockLine{}
	}
	var previous []Run
	for _, l := range block {
		if !token.HasWord(l.Text) && l.Number == 0 {
			continue
		}
		p := r.Pattern(l.Text)
		var found []Run
		switch {
		case l.Number != 0:
			found = f.FindWithin(p, l.Number, l.Number)
		case previous != nil:
			found = f.following(previous, f.Find(p), l.AfterGap, cited)
		default:
			found = f.Find(p)
		}
		if len(found) == 0 {
			return nil, l
		}
		runs, previous = append(runs, found...), found
	}
	return runs, BlockLine{}
}

// asOneRun finds a block that was copied whole, however its lines were wrapped.
func (r *Record) asOneRun(f *File, block []BlockLine) []Run {
	var text strings.Builder
	for _, l := range block {
		if l.Number != 0 || l.AfterGap {
			return nil
		}
		text.WriteString(l.Text + "\n")
	}
	return f.Find(r.Pattern(text.String()))
}

// following keeps the candidates that can come next after one of the previous runs.
func (f *File) following(previous, candidates []Run, afterGap bool, cited func(int) bool) []Run {
	var kept []Run
	before := -1
	for _, c := range candidates {
		for before+1 < len(previous) && !previous[before+1].next.After(c.start) {
			before++
		}
		startsLine := c.start.Index == 0
		switch {
		case before < 0:
			if startsLine && cited(c.First) {
				kept = append(kept, c)
			}
		case previous[before].next == c.start,
			afterGap && previous[before].Last == c.First,
			startsLine && (afterGap || !f.leavesBlock(previous[before].First, c.First)):
			kept = append(kept, c)
		}
	}
	return kept
}

// leavesBlock reports whether inner belongs to a block that opens after outer and is not inside it.
func (f *File) leavesBlock(outer, inner int) bool {
	for n := f.parent(inner); n > outer; n = f.parent(n) {
		if f.indent(n) <= f.indent(outer) {
			return true
		}
	}
	return false
}

// Touches reports whether one of the runs has a word on the lines from first to last.
// A blank line or a lone bracket inside a block proves nothing.
func (f *File) Touches(runs []Run, first, last int) bool {
	return slices.ContainsFunc(runs, func(r Run) bool {
		return r.First <= last && r.Last >= first &&
			slices.ContainsFunc(f.Tokens(max(first, r.First), min(last, r.Last)), token.Token.IsWord)
	})
}
