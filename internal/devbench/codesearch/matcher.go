package codesearch

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// termSet has one bit for each term of the question that some text holds.
type termSet struct {
	same uint32 // the word itself, inflected or abbreviated
	akin uint32 // a derived word or a synonym
}

func (s *termSet) add(other termSet) {
	s.same |= other.same
	s.akin |= other.akin
}

func (s termSet) all() uint32 { return s.same | s.akin }

const maxWordBytes = 32

// matcher finds the terms of a question in text.
type matcher struct {
	spellings map[string]termSet
	openings  [1 << 15]bool // by the first three letters, which rule out most words without a look-up
	foreign   []foreignSpelling
}

type foreignSpelling struct {
	text []byte
	term uint32
}

func newMatcher(terms []term) *matcher {
	m := &matcher{spellings: map[string]termSet{}}
	m.learn([]string{"max", "min", "get", "set"}, termSet{}) // these run into other words: MAXLINE
	for i, t := range terms {
		m.learn(t.akin, termSet{akin: 1 << i})
		m.learn(t.same, termSet{same: 1 << i})
		if t.foreign != "" {
			m.foreign = append(m.foreign, foreignSpelling{[]byte(t.foreign), 1 << i})
		}
	}
	return m
}

func (m *matcher) learn(spellings []string, set termSet) {
	for _, spelling := range spellings {
		known := m.spellings[spelling]
		known.add(set)
		m.spellings[spelling] = known
		m.openings[opening([]byte(spelling))] = true
	}
}

func opening(word []byte) (key int) {
	for _, b := range word[:min(len(word), 3)] {
		key = key<<5 | int(b&31)
	}
	return key
}

// termsIn returns the terms that text holds.
func (m *matcher) termsIn(text []byte) (found termSet) {
	for at := 0; at < len(text); {
		var set termSet
		set, _, at = m.next(text, at)
		found.add(set)
	}
	return found
}

// next reads one word, or two that spell a term together, as FileName spells filename.
func (m *matcher) next(text []byte, at int) (set termSet, start, end int) {
	start, end = nextWord(text, at)
	switch {
	case start == end:
		return set, start, end
	case text[start] >= utf8.RuneSelf:
		return m.foreignWord(text[start:end]), start, end
	case !m.openings[opening(text[start:min(len(text), max(end, start+3))])] && !m.openings[opening(text[start:end])]:
		return set, start, end
	}
	if end-start > maxWordBytes {
		return set, start, end
	}
	var buffer [2 * maxWordBytes]byte
	word := appendLower(buffer[:0], text[start:end])
	if end < len(text) && (isNameByte(text[end]) || text[end] == '-') {
		if second, secondEnd := nextWord(text, end); second <= end+1 && second < secondEnd && secondEnd-second <= maxWordBytes {
			if set = m.spellings[string(appendLower(word, text[second:secondEnd]))]; set.same != 0 {
				set.add(m.spellings[string(word)])
				set.add(m.spellings[string(appendLower(buffer[:0], text[second:secondEnd]))])
				return set, start, secondEnd
			}
		}
	}
	if set = m.spellings[string(word)]; set.same == 0 {
		set.add(m.compound(word))
	}
	if set.same == 0 && len(word) > 5 && hasAnyPrefix(word, "max", "min", "get", "set") {
		set.add(m.spellings[string(word[:3])])
		set.add(m.spellings[string(word[3:])])
		set.add(m.compound(word[3:]))
	}
	return set, start, end
}

func appendLower(buffer, word []byte) []byte {
	for _, b := range word {
		buffer = append(buffer, lower(b))
	}
	return buffer
}

// compound recognises terms written together, as in maxsize.
func (m *matcher) compound(word []byte) termSet {
	for cut := 3; cut <= len(word)-2; cut++ {
		if !m.openings[opening(word[cut:])] {
			continue
		}
		head := m.spellings[string(word[:cut])]
		if head.all() == 0 {
			continue
		}
		tail := m.spellings[string(word[cut:])]
		if tail.all() == 0 {
			tail = m.compound(word[cut:])
		}
		if tail.all()&^head.all() != 0 {
			head.add(tail)
			return head
		}
	}
	return termSet{}
}

func (m *matcher) foreignWord(word []byte) (set termSet) {
	if len(m.foreign) == 0 {
		return set
	}
	first, _ := utf8.DecodeRune(word)
	if !isCJK(first) {
		word = bytes.ReplaceAll(bytes.ToLower(word), []byte("ё"), []byte("е"))
	}
	for _, f := range m.foreign {
		if isCJK(first) && bytes.Contains(word, f.text) ||
			bytes.HasPrefix(word, f.text) && len(word)-len(f.text) <= min(len(f.text), len("ениями")) {
			set.same |= f.term
		}
	}
	return set
}

// nameMatch is how a declared name relates to the question.
type nameMatch struct {
	terms   termSet
	covered float64 // the share of the name's words that the question has
}

func (m *matcher) matchName(name []byte) nameMatch {
	var match nameMatch
	var words, covered float64
	for at := 0; at < len(name); {
		set, start, end := m.next(name, at)
		at = end
		match.terms.add(set)
		switch {
		case start == end:
		case set.same != 0:
			words, covered = words+1, covered+1
		case set.akin != 0:
			words, covered = words+1, covered+0.8
		case slices.ContainsFunc(nameFillers[:], func(filler string) bool { return strings.EqualFold(filler, string(name[start:end])) }):
			words += 0.3
		default:
			words++
		}
	}
	if words > 0 {
		match.covered = covered / words
	}
	return match
}

// nameFillers are the words of a name that a question about it leaves out.
var nameFillers = [...]string{"get", "is", "to", "from", "for", "of", "on", "by", "in", "default", "err", "error", "max", "should", "n"}
