package evidence

import (
	"slices"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/seen"
	"spoor/internal/evidence/internal/token"
)

// checkSeen applies the unseen_quote rule: near a citation, nothing is quoted that the model was not shown.
func (c *checker) checkSeen(saysNotFound bool) {
	all := passages(c.blocks)
	for i, passage := range all {
		cites := citationsOf(passage...) != nil
		// An opening statement belongs with the "Source:" paragraph after it.
		if i == 0 && len(all) > 1 && all[1][0].GivesSource() {
			cites = cites || citationsOf(all[1]...) != nil
		}
		for _, b := range passage {
			for _, s := range b.Sentences {
				c.checkSeenIn(s, cites, saysNotFound)
			}
		}
	}
}

func (c *checker) checkSeenIn(s *answer.Sentence, cites, saysNotFound bool) {
	for _, q := range s.Quotes {
		switch text, unseen := c.unseenPart(q); {
		case !unseen:
		case c.echoes.Shows(text) && (saysNotFound || s.Denies()): // a miss does show that the thing is absent
		case cites:
			c.problem(CodeUnseenQuote, "%s is not in anything that a tool showed.", code(text))
		default:
			c.warn("%s is not in anything that a tool showed.", code(text))
		}
	}
}

func (c *checker) unseenPart(q *answer.Quote) (text string, unseen bool) {
	if c.found[q] {
		return "", false
	}
	if q.Lines == nil {
		return q.Text, !c.record.Shows(q.Text)
	}
	at := slices.IndexFunc(q.Lines, func(l seen.BlockLine) bool { return token.HasWord(l.Text) && !c.record.Shows(l.Text) })
	if at < 0 {
		return "", false
	}
	return q.Lines[at].Text, true
}

// warnOfNumbers points out unquoted numbers that the cited lines lack. They may be derived, so they pass.
func (c *checker) warnOfNumbers() {
	for _, b := range c.blocks {
		for _, s := range b.Sentences {
			claims := c.claimsFor(s.Citations)
			if len(claims) == 0 {
				continue
			}
			for _, number := range s.Numbers[:min(len(s.Numbers), maxWarnings)] {
				if !c.standsOnAny(&answer.Quote{Text: number}, claims) {
					c.warn("The number %s is not on %s.", clip(number), claims[0])
				}
			}
		}
	}
}
