package codesearch

import (
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"spoor/internal/lib/words"
)

// maxTerms is the width of a termSet.
const maxTerms = 64

// termSet has a bit for each term of a query.
type termSet uint64

func (s termSet) each(yield func(int) bool) {
	for s != 0 && yield(bits.TrailingZeros64(uint64(s))) {
		s &= s - 1
	}
}

// term is one word of a query.
type term struct {
	typed string
	// forms count as the word. The first is its own stem.
	forms []form
}

// form is one spelling of a term, and the share of an occurrence that it earns.
type form struct {
	id    termID
	share float64
}

// termsOf returns the distinct words of a query. Code shortens words (conn, max) and runs them together (keepalive),
// so a word's beginnings and its joins with a neighbour are forms of it.
func termsOf(text string) []term {
	keywords, all := words.Keywords(text), words.Split(text)
	// Pairs of Chinese characters are many, and must not crowd out a name.
	slices.SortStableFunc(keywords, func(a, b string) int { return unspacedLast(a) - unspacedLast(b) })
	var terms []term
	for _, word := range keywords {
		t := term{typed: word}
		t.add(word, 1)
		if len(terms) == maxTerms || !isIndexed([]byte(word)) || slices.ContainsFunc(terms, func(old term) bool { return old.forms[0] == t.forms[0] }) {
			continue
		}
		if isLetter(word[0]) {
			for length := 3; length <= min(len(word)-3, 6) && isLetter(word[length-1]); length++ {
				t.add(word[:length], beginningShare+float64(length-3)*letterShare)
			}
			t.addRelatives()
			t.addJoins(all)
		}
		terms = append(terms, t)
	}
	return terms
}

func unspacedLast(word string) int {
	if first, _ := utf8.DecodeRuneInString(word); words.IsUnspaced(first) {
		return 1
	}
	return 0
}

// addRelatives makes parse, parser and parsing one family, and fail and failure, which a stemmer keeps apart.
func (t *term) addRelatives() {
	root, endings := words.Stem(t.typed), []string{"er", "or", "ur"}
	for _, ending := range endings {
		if verb, found := strings.CutSuffix(root, ending); found && len(verb) >= 4 {
			root = verb
			t.add(verb+"ing", relativeShare)
		}
	}
	if len(root) >= 4 {
		t.add(root+"er", relativeShare)
		t.add(root+"or", relativeShare)
		t.add(root+"ure", relativeShare)
	}
}

func (t *term) addJoins(all []string) {
	for i := 1; i < len(all); i++ {
		// A longer first word would fill the stem by itself.
		if left, right := words.Stem(all[i-1]), all[i]; (all[i-1] == t.typed || right == t.typed) && len(left) >= 2 && len(left) <= 4 && isLetter(right[0]) {
			t.add(left+strings.ToLower(right), 1)
		}
	}
}

func (t *term) add(word string, share float64) {
	if id := idOf(words.Stem(word)); !slices.ContainsFunc(t.forms, func(f form) bool { return f.id == id }) {
		t.forms = append(t.forms, form{id, share})
	}
}

// countIn adds up the forms of the term, given how often each occurs.
func (t *term) countIn(count func(termID) float64) (sum float64) {
	for _, f := range t.forms {
		if n := count(f.id); f.share < 1 {
			sum += f.share * min(n, 2)
		} else {
			sum += n
		}
	}
	return sum
}
