package evidence

import (
	"slices"
	"strings"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/seen"
	"spoor/internal/evidence/internal/token"
)

// checkStatedValues checks where the answer says outright what the cited lines hold, as in "`a` is `b`".
func (c *checker) checkStatedValues() {
	var before []*claim // cited by the latest sentence, unless the subject has changed since
	var passage, passed, passedBefore int
	leadsIn, valuesLead := false, false
	for _, s := range c.sentences {
		if s.block.Passage != passage {
			passage, passedBefore, valuesLead = s.block.Passage, passed, false
		}
		passed += len(s.claims)
		// In a list that gives a value before its first citation, each value may precede its own.
		valuesLead = valuesLead || passed == passedBefore && s.block.Kind == answer.Item && len(s.Values) > 0
		next := c.claims[passed:min(passed+1, len(c.claims))]
		switch {
		case len(s.claims) > 0:
			before = ofToday(s.claims[:min(len(s.claims), reach)])
			c.checkCitedValues(s.Sentence, before)
		case s.block.Kind == answer.Fence && leadsIn && len(s.Quotes) > 0:
			c.requireOnLines(s.Quotes[0], before, next)
		case len(s.Values) > 0 && !s.Proposes():
			if !valuesLead {
				next = nil
			}
			c.checkUncitedValues(s.Sentence, ofToday(c.claims[max(passed-reach, 0):min(passed+reach, len(c.claims))]), before, next)
		case len(s.Quotes) > 0 || s.block.Kind == answer.Heading:
			before = nil
		}
		leadsIn = s.LeadsIn
	}
}

func (c *checker) checkCitedValues(s *answer.Sentence, claims []*claim) {
	if len(s.Quotes) > reach {
		return
	}
	for _, v := range s.Values {
		if v.Key != "" {
			c.checkValueOfKey(v, claims)
		} else if !v.Verbatim && slices.ContainsFunc(claims, setsLiteral) {
			c.requireOnLines(&answer.Quote{Text: v.Text}, claims, nil)
		}
	}
	if s.Proposes() || slices.ContainsFunc(claims, func(cl *claim) bool {
		return slices.Contains(s.Quotes, cl.quote) && c.isCode(cl.quote) && !c.isValue(cl.quote)
	}) {
		return // the line is there for the reader to see
	}
	for _, q := range s.Quotes {
		if isKey(q, s) && !c.standsOnAny(q, claims) && (c.setsElsewhere(q.Text) || c.isName(q) && !c.record.Shows(q.Text) && !c.isBuilt(q.Text)) || c.isFlipped(q, s, claims) {
			c.mismatch(q, claims[0])
		}
	}
}

// isKey reports whether the sentence gives q a value, in so many words or by quoting only the two.
func isKey(q *answer.Quote, s *answer.Sentence) bool {
	if len(s.Quotes) == 2 && q == s.Quotes[0] && strings.IndexAny(s.Quotes[1].Text, `"'0123456789`) == 0 {
		return true
	}
	return slices.ContainsFunc(s.Values, func(v answer.Value) bool {
		return v.Key == q.Text || v.Key == "" && q == s.Quotes[0] && v.Text != q.Text
	})
}

// setsElsewhere reports whether a setting has a line of its own. Another line with the same value proves nothing about it.
func (c *checker) setsElsewhere(name string) bool {
	key := c.record.Pattern(name)
	return key.Name() != nil && slices.ContainsFunc(c.record.Files(), func(f *seen.File) bool {
		return slices.ContainsFunc(f.Find(key), func(r seen.Run) bool { return hasLiteral(f.Value(r)) })
	})
}

// isFlipped reports whether q is a boolean of which the cited lines hold only the opposite, and the sentence does not say so.
func (c *checker) isFlipped(q *answer.Quote, s *answer.Sentence, claims []*claim) bool {
	pairs := []string{"true", "false", "True", "False", "TRUE", "FALSE"}
	i := slices.Index(pairs, q.Text)
	return i >= 0 && !c.standsOnAny(q, claims) && c.standsOnAny(&answer.Quote{Text: pairs[i^1]}, claims) &&
		!slices.ContainsFunc(s.Quotes, func(other *answer.Quote) bool { return strings.Contains(other.Text, pairs[i^1]) })
}

func (c *checker) checkUncitedValues(s *answer.Sentence, all, before, next []*claim) {
	for _, v := range s.Values {
		switch {
		case v.Key != "":
			c.checkValueOfKey(v, all)
		case v.Verbatim:
			c.requireOnLines(s.Quotes[0], before, next)
		case len(before) > 0 && setsLiteral(before[len(before)-1]):
			c.requireOnLines(&answer.Quote{Text: v.Text}, before, next)
		}
	}
}

// requireOnLines checks a quote that is said to be on the lines cited before it.
// Its own citation may also be next.
func (c *checker) requireOnLines(q *answer.Quote, before, next []*claim) {
	if len(before) > 0 && !c.standsOnAny(q, before) && !c.standsOnAny(q, next) {
		c.mismatch(q, before[len(before)-1])
	}
}

// checkValueOfKey fails when the cited lines give the key a value, and never the one claimed.
func (c *checker) checkValueOfKey(v answer.Value, claims []*claim) {
	key, value := c.record.Pattern(v.Key), c.record.Pattern(v.Text)
	var differs *claim
	for _, cl := range claims {
		if cl.file == nil {
			continue
		}
		runs := cl.file.FindWithin(key, cl.Start, cl.End)
		for _, run := range runs[:min(len(runs), longRange)] {
			assigned := cl.file.Value(run)
			onlyPart := len(value.Tokens) == 1 && (token.IsArithmetic(assigned) || goesOn(assigned, value.Tokens[0].Text))
			if !onlyPart && len(cl.file.FindWithin(value, run.First, run.Last)) > 0 {
				return
			}
			// A value that is itself a name may lead on to the claimed one.
			if assigned != nil && (value.Name() != nil || hasLiteral(assigned)) {
				differs = cl
			}
		}
	}
	if differs != nil && differs.problem.Code == "" {
		c.fail(differs, CodeQuoteMismatch, "%s does not set %s to %s.", differs, code(v.Key), code(v.Text))
	}
}

// goesOn reports whether a word is only the start of a value, as zh is in zh-TW and redis in redis:7.
func goesOn(value []token.Token, word string) bool {
	at := slices.IndexFunc(value, func(t token.Token) bool { return t.Text == word })
	return at >= 0 && at+2 < len(value) && (value[at+1].Text == "-" || value[at+1].Text == ":") &&
		value[at+1].Glued && value[at+2].Glued && value[at+2].IsWord()
}

func setsLiteral(cl *claim) bool {
	if cl.file == nil {
		return false
	}
	tokens := cl.file.Tokens(cl.Start, cl.head())
	at := slices.IndexFunc(tokens, token.Token.Assigns)
	return at >= 0 && hasLiteral(tokens[at:])
}

// hasLiteral reports whether a value is written out, and not computed by a call.
func hasLiteral(value []token.Token) bool {
	for _, t := range value {
		switch strings.ToLower(t.Text) {
		case "(", "[", "#":
			return false
		case token.Mark, "true", "false", "none", "nil", "null":
			return true
		}
		if t.IsNumber() || t.Text == "/" && t.Glued {
			return true
		}
	}
	return false
}
