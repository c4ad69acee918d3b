package codesearch

import "math/bits"

const (
	// passingMentions is how many comments may name a thing that the project does not have.
	passingMentions = 4
	// convincingTerms in one hit outweigh an unusual word that the project lacks.
	convincingTerms = 3

	nowhere = "does not occur in this project"
)

// termsWhere returns the bits of the terms that pass a test.
func (in *inquiry) termsWhere(test func(term, usage) bool) (set uint32) {
	for i, t := range in.terms {
		if test(t, in.census.usage[i]) {
			set |= 1 << i
		}
	}
	return set
}

// specific leaves out words such as default and timeout, which any project has.
func (in *inquiry) specific() uint32 {
	return in.termsWhere(func(t term, _ usage) bool { return t.isSubject() && !listed(genericWords, t.word) })
}

// isUntranslated reports whether the subject lies in Chinese or Russian words that neither glossary nor project has.
func (in *inquiry) isUntranslated(top wordHit) bool {
	unknown := in.termsWhere(func(t term, u usage) bool { return t.foreign == t.word && t.foreign != "" && u.lines == 0 })
	english := in.termsWhere(func(t term, _ usage) bool { return t.foreign == "" && t.isSubject() })
	return unknown != 0 && english == 0 && top.terms&in.specific() == 0
}

// lacking returns the word of the query that shows the best hit to be no answer, if there is one.
func (in *inquiry) lacking(top wordHit) (word, how string) {
	subject := in.termsWhere(func(t term, u usage) bool { return t.isSubject() && (t.foreign == "" || u.lines > 0) })
	absent := in.termsWhere(func(_ term, u usage) bool { return u.lines == 0 })
	first := func(set uint32) string { return in.terms[bits.TrailingZeros32(set)].typed }
	convincing := bits.OnesCount32(top.close&in.specific()) >= convincingTerms
	for i, t := range in.terms {
		u, bit := in.census.usage[i], uint32(1)<<i
		related := top.terms&bit != 0 && (top.terms&subject&^bit != 0 || subject&^bit&^absent == 0)
		switch {
		case !t.distinctive || convincing && !t.proper:
		case u.lines == 0:
			return t.typed, nowhere
		case u.code == 0 && u.mentions <= passingMentions && !related:
			return t.typed, "is only mentioned in passing, in a comment or test"
		}
	}
	for _, n := range in.names {
		if n.compound && n.terms&subject&in.specific()&^top.terms != 0 && bits.OnesCount32(subject&^n.terms) <= 1 {
			return n.typed, nowhere
		}
	}
	lost, unmet := subject&absent, subject&^top.terms
	switch {
	case lost != 0 && bits.OnesCount32(top.close&subject) < 2: // an everyday word may be absent if the hit has enough of the others
		return first(lost), nowhere
	case top.terms == 0:
		return in.terms[0].typed, nowhere
	case bits.OnesCount32(unmet) >= 2 && bits.OnesCount32(top.terms&subject) < 2:
		return first(unmet), "does not occur near the other words"
	}
	return "", ""
}
