package evidence

import (
	"cmp"
	"slices"

	"spoor/internal/evidence/internal/answer"
)

// reach is how many spans or sentences from a citation its quote may be. It keeps a long document's check linear.
const reach = 40

// checkQuotes finds each citation's quote and holds the citation to it. All quotes that stand are found first,
// so that none of them is charged to another citation.
func (c *checker) checkQuotes() {
	charges, onLines := make([][]*answer.Quote, len(c.claims)), map[*answer.Quote]bool{}
	for i, cl := range c.claims {
		var candidates []*answer.Quote
		candidates, charges[i] = c.candidates(cl)
		if at := slices.IndexFunc(candidates, func(q *answer.Quote) bool { return c.supports(q, cl) }); at >= 0 {
			cl.quote, c.used[candidates[at]] = candidates[at], true
			onLines[cl.quote] = onLines[cl.quote] || !cl.Commit
		}
	}
	for i, cl := range c.claims {
		lead := c.leadOf(cl.sentence)
		// A commit that holds an old line does not excuse the lines that it is given for.
		shared := func(q *answer.Quote) bool {
			return cl.Listed || lead != nil && slices.Contains(lead.Quotes, q) || !cl.Commit && !onLines[q] && (!q.Owned || slices.Contains(cl.Beside, q))
		}
		if at := slices.IndexFunc(charges[i], func(q *answer.Quote) bool { return !c.used[q] || shared(q) }); cl.quote == nil && at >= 0 {
			cl.quote = charges[i][at]
			c.mismatch(cl.quote, cl)
		}
	}
	for _, cl := range c.claims {
		if cl.quote != nil {
			c.used[cl.quote] = true
			c.checkFurtherQuotes(cl)
		}
	}
}

// candidates returns the spans and fences that would be a citation's quote if they stood on its lines, nearest first,
// and those that it is held to if none does.
func (c *checker) candidates(cl *claim) (candidates, charges []*answer.Quote) {
	s, fences := cl.sentence, c.fencesFor(cl)
	if s.block.Kind == answer.Fence {
		return s.Quotes, s.Quotes
	}
	spans, others := c.spansFor(cl)
	if beside := slices.Clone(cl.Beside); beside != nil {
		// A name beside it may be the function that the line is in, and then the line's text may come later.
		if at := slices.IndexFunc(beside, func(q *answer.Quote) bool { return !c.isName(q) }); at >= 0 {
			return beside[at : at+1], beside[at : at+1]
		}
		later := slices.DeleteFunc(slices.Concat(spans, fences), func(q *answer.Quote) bool { return !c.isCode(q) && !c.encloses(beside[0], cl) })
		return append(beside, later...), beside[:1]
	}
	// An altered copy of the line is its quote, even if a word from farther away stands there too.
	if at := slices.IndexFunc(spans, func(q *answer.Quote) bool { return c.supports(q, cl) || c.resembles(q, cl) }); at >= 0 {
		return spans[at : at+1], spans[at : at+1]
	}
	lead, around := c.spansOf(c.leadOf(s)), c.spansAround(s)
	candidates, charges = slices.Concat(fences, lead), slices.Clone(spans)
	if !slices.ContainsFunc(spans, func(q *answer.Quote) bool { return q.Clause == cl.Clause && !c.encloses(q, cl) }) {
		candidates = append(candidates, others...)
	}
	last := s.claims[len(s.claims)-1]
	if last.Commit && !cl.Commit && fences != nil && !fences[0].Diff { // code after "a.py:3 (hash)" is given as that line
		lines := ofToday(s.claims)
		last = lines[len(lines)-1]
	}
	if cl.Closes || fences != nil && last == cl && !s.Advises() && !c.isForeign(fences[0], cl) && (!s.Proposes() || c.isProjectCode(fences[0])) {
		charges = slices.Concat(fences, charges)
	}
	if s.under != nil && cl == s.claims[0] {
		candidates = append(candidates, s.under)
		if s.IsLabel() || spans == nil && c.record.Shows(firstWorded(s.under)) {
			charges = append(charges, s.under)
		}
	}
	if !slices.ContainsFunc(spans, func(q *answer.Quote) bool { return !c.encloses(q, cl) }) {
		candidates = append(candidates, around...)
	}
	// A span outside the sentence is meant as the quote if the sentence says nothing else, or it is a line of that file.
	for _, q := range slices.Concat(around, lead) {
		if s.IsLabel() || c.isCode(q) && cl.named != nil && cl.named.Find(c.record.Pattern(q.Text)) != nil || c.used[q] || q.Word.Stated && c.resembles(q, cl) {
			charges = append(charges, q)
		}
	}
	return candidates, charges
}

// spansFor returns the spans of a citation's sentence, nearest first. others are those that belong to another citation.
func (c *checker) spansFor(cl *claim) (spans, others []*answer.Quote) {
	s := cl.sentence
	at, _ := slices.BinarySearchFunc(s.Quotes, cl.Index, func(q *answer.Quote, index int) int { return q.Index - index })
	near := slices.Clone(s.Quotes[max(at-reach, 0):min(at+reach, len(s.Quotes))])
	// "`a` and `b` are on lines 6 and 7" pairs them in order.
	if len(near) == len(s.claims) && len(near) > 1 && !slices.ContainsFunc(near[1:], func(q *answer.Quote) bool { return q.Previous == nil }) && !near[0].Owned {
		return near[slices.Index(s.claims, cl):][:1], nil
	}
	distance := func(q *answer.Quote) answer.Position {
		return answer.Position{Clause: min(1, max(q.Clause-cl.Clause, cl.Clause-q.Clause)), Index: max(q.Index-cl.Index, cl.Index-q.Index)}
	}
	slices.SortStableFunc(near, func(a, b *answer.Quote) int {
		return cmp.Or(distance(a).Clause-distance(b).Clause, distance(a).Index-distance(b).Index)
	})
	for _, q := range near {
		citesToo := func(other *claim) bool { return other.Clause == q.Clause }
		if q.Owned || q.Clause != cl.Clause && len(s.claims) < reach && slices.ContainsFunc(s.claims, citesToo) {
			others = append(others, q)
		} else {
			spans = append(spans, q)
		}
	}
	return spans, others
}

// fencesFor returns the fences after a citation's block, unless they cite for themselves. As many citations pair in order.
func (c *checker) fencesFor(cl *claim) (fences []*answer.Quote) {
	s := cl.sentence
	if c.captions(s) {
		return nil
	}
	for _, next := range c.within(s, 1) {
		if next.block == s.block && len(next.claims) == 0 {
			continue
		}
		if next.block.Kind != answer.Fence || len(next.claims) > 0 {
			break
		}
		if next.index+1 == len(c.sentences) || !c.captions(c.sentences[next.index+1]) || len(s.Quotes) == 0 {
			fences = append(fences, next.Quotes...)
		}
	}
	if len(fences) > 1 && (len(fences) == len(s.claims) || len(s.claims) == 1 && s.Introduces()) {
		return fences[slices.Index(s.claims, cl):][:1]
	}
	return fences
}

// captions reports whether s is the caption of the fence above it: fences and citations alternate, and a citation comes last.
func (c *checker) captions(s *sentence) bool {
	if s.under == nil || s.claims == nil || len(s.Quotes) > 0 || s.Introduces() || !s.IsLabel() {
		return false
	}
	after, run := c.within(s, 1), 0
	for run < len(after) && (run%2 == 0 && after[run].block.Kind == answer.Fence || run%2 == 1 && after[run].under != nil && after[run].claims != nil) {
		run++
	}
	return run%2 == 0
}

// fenceAbove returns the fence that s may caption: one that no citation inside or above it has a better claim to.
func (c *checker) fenceAbove(s *sentence) *answer.Quote {
	above := c.within(s, -1)
	if len(above) == 0 || above[0].block.Kind != answer.Fence || len(above[0].claims) > 0 || len(above[0].Quotes) == 0 {
		return nil
	}
	if len(above) > 1 && len(above[1].claims) > 0 {
		if lead := above[1]; lead.Introduces() || lead.under == nil && len(lead.Quotes) == 0 || !s.IsLabel() || len(s.Quotes) > 0 {
			return nil
		}
	}
	return above[0].Quotes[0]
}

// within returns the sentences after s, or before it if step is -1, nearest first.
func (c *checker) within(s *sentence, step int) []*sentence {
	from := c.sentences[min(s.index+1, len(c.sentences)):]
	if step < 0 {
		from = c.backwards[len(c.backwards)-s.index:]
	}
	return from[:min(len(from), reach)]
}

// leadOf returns the sentence that leads into the list of which s is an item, or nil.
func (c *checker) leadOf(s *sentence) *sentence {
	for i := s.index - 1; s.block.Kind == answer.Item && i >= max(s.index-MaxCitations, 0); i-- {
		if b := c.sentences[i].block; b.Passage != s.block.Passage {
			break
		} else if b.Kind == answer.Paragraph || b.Kind == answer.Heading || b.Kind == answer.Item && b.Indent < s.block.Indent {
			return c.sentences[i]
		}
	}
	return nil
}

// spansOf returns the spans of a sentence that no citation has beside it.
func (c *checker) spansOf(s *sentence) []*answer.Quote {
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Quotes), func(q *answer.Quote) bool { return q.Owned })
}

// spansAround returns the spans from s to the next citation, and then back to the one before. Between two citations
// they go with one only: the first, unless the passage ends with a citation and does not begin with one.
// An answer's only citation may have its quote anywhere.
func (c *checker) spansAround(s *sentence) []*answer.Quote {
	if s.block.Kind == answer.Row {
		return nil
	}
	collect := func(from *sentence, step int) (spans []*answer.Quote, next *sentence) {
		for _, other := range c.within(from, step) {
			apart := other.block.Passage != s.block.Passage || other.block.Indent < s.block.Indent && other.block.Kind == answer.Item
			switch {
			case apart && len(c.claims) > 1:
				return spans, nil
			case len(other.claims) > 0:
				return spans, other
			case other.block.Kind != answer.Fence || step < 0 && other.index == 0:
				spans = append(spans, other.Quotes...)
			}
		}
		return spans, nil
	}
	after, next := collect(s, 1)
	before, previous := collect(s, -1)
	trailing := after
	for n := 0; next != nil && n < reach; n++ {
		trailing, next = collect(next, 1)
	}
	switch leads := trailing == nil && before != nil; {
	case leads && (previous == nil || s.IsLabel()):
		return before
	case previous == nil:
		return append(after, before...)
	}
	return after
}

// checkFurtherQuotes checks what else is given as the text of a citation's lines, besides its first quote.
func (c *checker) checkFurtherQuotes(cl *claim) {
	var further []*answer.Quote
	s, fences := cl.sentence, c.fencesFor(cl)
	for _, q := range s.Quotes[:min(len(s.Quotes), reach)] {
		// "`a` and `b` are at a.py:3", and "a.py:3-4: `a = 1`, `b = 2`"
		for joint := q; len(s.claims) == 1 && q.Joint && joint != nil; joint = joint.Previous {
			further = append(further, joint)
		}
		// After a name, an altered copy of the line is still given as its text.
		if c.isName(cl.quote) && !c.used[q] && !q.Owned && q.Word.Stated && !s.Proposes() && c.resembles(q, cl) {
			further = append(further, q)
		}
		if cl.End > cl.Start && !q.Owned && c.isCode(q) && q.Previous != nil && (q.Previous == cl.quote || slices.Contains(further, q.Previous)) {
			further = append(further, q)
		}
	}
	for _, item := range c.within(s, 1) {
		if c.leadOf(item) != s || len(s.claims) > 1 || len(item.claims) > 0 || len(item.Quotes) != 1 || !c.isCode(item.Quotes[0]) || !item.IsLabel() {
			break
		}
		if cl.quote.Lines == nil && !slices.Contains(s.Quotes, cl.quote) {
			further = append(further, item.Quotes[0])
		}
	}
	// After a name and a colon, a fence that has something of the file is the lines' text.
	if (cl.Closes || len(s.claims) == 1 && s.Introduces() && !s.Advises()) && fences != nil && c.isName(cl.quote) && !fences[0].Diff && c.isFrom(fences[0], cl.file) {
		further = append(further, fences[0])
	}
	for _, q := range further {
		c.used[q] = true
		if claims := s.claims[:min(len(s.claims), reach)]; !c.standsOnAny(q, ofToday(claims)) && (!cl.Commit || !c.standsOnAny(q, claims)) {
			c.mismatch(q, cl)
		}
	}
}
