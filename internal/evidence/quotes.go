package evidence

import (
	"slices"

	"spoor/internal/evidence/internal/answer"
)

// checkQuotes finds each citation's quotes (the no_quote rule) and compares them with its lines (quote_mismatch).
func (c *checker) checkQuotes() {
	for _, passage := range passages(c.blocks) {
		for i, b := range passage {
			if len(citationsOf(b)) > 0 {
				c.checkBlock(passage, i)
			}
		}
	}
}

func (c *checker) checkBlock(passage []*answer.Block, at int) {
	block := passage[at]
	inBlock := c.claimsFor(citationsOf(block))
	var fences []*answer.Quote
	if block.Kind != answer.Fence {
		fences = fencesAfter(passage, at)
	}
	var unquoted []*claim
	for i, s := range block.Sentences {
		claims := c.claimsFor(s.Citations)
		switch {
		case len(claims) == 0:
		case len(s.Quotes) == 0:
			unquoted = append(unquoted, claims...)
		case i == len(block.Sentences)-1:
			c.checkSentence(claims, s.Quotes, fences)
			c.requireStanding(fences, inBlock) // the sentence that leads into a fence vouches for it
		default:
			c.checkSentence(claims, s.Quotes, nil)
		}
	}
	if unquoted == nil {
		return
	}
	quotes := append(quotesOf(block), fences...)
	if quotes == nil {
		quotes = quotesOf(neighbours(passage, at)...)
	}
	if quotes == nil && c.citesOnePlace() {
		quotes = quotesOf(c.blocks...)
	}
	if len(fences) > 1 && len(fences) == len(inBlock) && len(quotes) == len(fences) {
		c.checkSentence(inBlock, fences, nil)
		return
	}
	for _, cl := range unquoted {
		// Where another citation's quote stands says nothing about an unobserved one.
		if cl.file != nil || len(inBlock) == 1 {
			c.requireSupport(cl, quotes)
		}
	}
	c.requireStanding(quotes, inBlock)
}

func (c *checker) checkSentence(claims []*claim, quotes, fences []*answer.Quote) {
	if len(claims) > 1 && len(claims) == len(quotes) {
		for i, cl := range claims {
			c.requireSupport(cl, quotes[i:i+1])
		}
		return
	}
	for _, cl := range claims {
		// "In `retry`, at a.py:9:" may name the function and leave the line to the fence.
		if fences != nil && c.onlyEnclose(quotes, cl) {
			c.requireSupport(cl, fences)
		} else {
			c.requireSupport(cl, quotes)
		}
	}
	c.requireStanding(quotes, claims)
	if len(claims) > 1 {
		c.checkClauses(claims, quotes)
		c.checkNeighbours(claims, quotes)
	}
}

// checkClauses catches lines or values that are swapped between the clauses of one sentence,
// where an extra quote has prevented pairing in order.
func (c *checker) checkClauses(claims []*claim, quotes []*answer.Quote) {
	own := map[int][]*answer.Quote{}
	for _, q := range quotes {
		own[q.Clause] = append(own[q.Clause], q)
	}
	together := map[int][]*claim{}
	var crossed []*claim
	for _, cl := range claims {
		if own[cl.Clause] == nil {
			return
		}
		together[cl.Clause] = append(together[cl.Clause], cl)
		if cl.file != nil && !c.supported(cl, own[cl.Clause]) {
			crossed = append(crossed, cl)
		}
	}
	for _, cl := range claims {
		if group := together[cl.Clause]; group[0] == cl {
			c.requireStanding(own[cl.Clause], group)
		}
	}
	// One such clause alone is ordinary: "`A` is set at a.py:1 and read by `f` at a.py:9".
	if len(crossed) > 1 && slices.ContainsFunc(crossed, func(cl *claim) bool {
		return slices.ContainsFunc(crossed, func(other *claim) bool { return c.supported(cl, own[other.Clause]) })
	}) {
		for _, cl := range crossed {
			c.requireSupport(cl, own[cl.Clause])
		}
	}
}

// checkNeighbours catches two citations in a row that each fit only the quotes on the same side of the other.
func (c *checker) checkNeighbours(claims []*claim, quotes []*answer.Quote) {
	between := make([][]*answer.Quote, len(claims)+1)
	for _, q := range quotes {
		between[q.After] = append(between[q.After], q)
	}
	for _, own := range [][][]*answer.Quote{between, between[1:]} {
		for i := range len(claims) - 1 {
			a, b := claims[i], claims[i+1]
			if c.supported(a, own[i+1]) && c.supported(b, own[i]) && !c.supported(a, own[i]) && !c.supported(b, own[i+1]) {
				c.requireSupport(a, own[i])
				c.requireSupport(b, own[i+1])
			}
		}
	}
}

func (c *checker) citesOnePlace() bool {
	var first *claim
	for _, cl := range c.claims {
		if first == nil {
			first = cl
		}
		if cl.path != first.path || cl.Range != first.Range {
			return false
		}
	}
	return true
}

func passages(blocks []*answer.Block) [][]*answer.Block {
	var all [][]*answer.Block
	start := 0
	for i, b := range blocks {
		if i+1 == len(blocks) || blocks[i+1].Passage != b.Passage {
			all, start = append(all, blocks[start:i+1]), i+1
		}
	}
	return all
}

func fencesAfter(passage []*answer.Block, at int) []*answer.Quote {
	end := at + 1
	for end < len(passage) && passage[end].Kind == answer.Fence {
		end++
	}
	return quotesOf(passage[at+1 : end]...)
}

// neighbours returns the blocks without a citation that belong with passage[at], as the
// "Content:" item belongs with the "Line:" item. A table row has none.
func neighbours(passage []*answer.Block, at int) []*answer.Block {
	if passage[at].Kind == answer.Row {
		return nil
	}
	if children := subtree(passage, at)[1:]; citationsOf(children...) == nil && quotesOf(children...) != nil {
		return children
	}
	for parent := at - 1; parent >= 0; parent-- {
		if passage[parent].Kind == answer.Item && passage[parent].Indent < passage[at].Indent {
			passage, at = subtree(passage, parent), at-parent
			break
		}
	}
	var cited []int
	for i, b := range passage {
		if citationsOf(b) != nil {
			cited = append(cited, i)
		}
	}
	if len(cited) == 1 {
		return passage
	}
	// With several citations in one flat list, its end shows whether quotes follow or lead them.
	bounds := slices.Concat([]int{-1}, cited, []int{len(passage)})
	i := slices.Index(bounds, at)
	if quotesOf(passage[cited[len(cited)-1]+1:]...) == nil && quotesOf(passage[:cited[0]]...) != nil {
		return passage[bounds[i-1]+1 : at]
	}
	return passage[at+1 : bounds[i+1]]
}

func subtree(passage []*answer.Block, at int) []*answer.Block {
	end := at + 1
	for end < len(passage) && passage[end].Indent > passage[at].Indent {
		end++
	}
	return passage[at:end]
}
