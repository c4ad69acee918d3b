package evidence

import (
	"slices"
	"strings"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/token"
)

// checkValues tightens rule 5 where the answer says outright what a cited setting is set to.
// Without it a wrong value would pass if it were a name, a path, or on another cited line.
func (c *checker) checkValues() {
	var before []*claim
	for _, b := range c.blocks {
		for _, s := range b.Sentences {
			claims := c.claimsFor(s.Citations)
			for _, v := range s.Values {
				switch {
				case v.Key != "" && len(claims) > 0:
					c.checkValueOfKey(v, claims)
				case v.Key != "":
					c.checkValueOfKey(v, before)
				case len(claims) == 0:
					c.checkValueOfLines(v.Text, before)
				}
			}
			before = claims
		}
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
			if len(cl.file.FindWithin(value, run.First, run.Last)) > 0 {
				return
			}
			// A value that is itself a name may lead on to the claimed one.
			if assigned != nil && (value.Name() != nil || hasLiteral(assigned)) {
				differs = cl
			}
		}
	}
	if differs != nil && !differs.failed {
		differs.failed = true
		c.problem(CodeQuoteMismatch, "%s does not set %s to %s.", differs, code(v.Key), code(v.Text))
	}
}

// checkValueOfLines checks "Its value is `x`" against the lines cited just before, if they hold a literal.
func (c *checker) checkValueOfLines(value string, claims []*claim) {
	q := &answer.Quote{Text: value}
	if len(claims) == 0 || slices.ContainsFunc(claims, func(cl *claim) bool { return cl.file == nil || c.stands(q, cl, cl.End) }) {
		return
	}
	last := claims[len(claims)-1]
	tokens := last.file.Tokens(last.Start, last.head())
	if at := slices.IndexFunc(tokens, token.Token.Assigns); at >= 0 && hasLiteral(tokens[at:]) {
		c.mismatch(q, last)
	}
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
		if t.IsNumber() {
			return true
		}
	}
	return false
}
