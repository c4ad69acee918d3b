package codesearch

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/russian"
)

// maxTerms is the width of a termSet.
const maxTerms = 32

// term is one word of the query with the spellings that count as it.
type term struct {
	typed       string   // the word or name of the query that it comes from
	word        string   // in lower case
	same, akin  []string // inflections and abbreviations; derivations and synonyms
	foreign     string   // a Russian stem or CJK characters
	emphasis    float64
	distinctive bool // a project without this word is unlikely to hold the answer
	proper      bool // written as a name, so not even a good match of the other words will do
}

// isSubject tells what the question is about from how it is put.
func (t term) isSubject() bool { return t.emphasis > 0.5 }

// question is a query read as plain words.
type question struct {
	terms []term
	names []name
	wish  wish
	// crucial are the verb of "which function parses", the time of "how long", and a number that the question states.
	crucial uint32
	run     string // every word, squashed and joined, to recognise "message from bytes" in message_from_bytes
}

// name is a word of the query that is written like an identifier.
type name struct {
	typed, squashed string
	terms           uint32
	compound        bool
}

// token is a word or identifier of the query.
type token struct {
	text   string
	marked bool // quoted, called, after a dot, or capitalised inside a sentence
	owner  bool // before a dot
}

func readQuestion(text string) question {
	text = withoutOrders(text)
	tokens := tokenize(strings.Replace(text, "ow many times ", "ow many ", 1))
	var q question
	var english []string
	for _, t := range tokens {
		q.run += squash(t.text)
		english = append(english, q.addToken(t, len(tokens) == 1)...)
	}
	if len(q.terms) == 0 {
		for _, t := range tokens {
			q.add(englishTerm(t.text, strings.ToLower(t.text)))
		}
	}
	var measure []string
	if q.wish, measure = wishOf(english); measure != nil && len(q.terms) > 0 {
		if bit := q.add(term{akin: measure, emphasis: 0.5}); q.wish.duration {
			q.crucial = bit
		}
	}
	for i, t := range q.terms {
		followsFunction := i > 0 && q.wish.function && listed(" function method ", q.terms[i-1].word) && strings.HasSuffix(t.word, "s")
		if followsFunction || q.wish.quantity && t.word != "" && isDigit(t.word[0]) {
			q.crucial |= 1 << i
		}
	}
	return q
}

// withoutOrders drops what follows a question if that only says how to answer it.
func withoutOrders(text string) string {
	asked, rest, _ := strings.Cut(strings.ReplaceAll(text, "？", "? "), "? ")
	if hasAnyPrefix(strings.ToLower(strings.TrimSpace(rest)), "cite", "give", "answer", "reply", "quote", "include", "show", "name",
		"please", "tell", "point", "provide", "say", "be ", "use ", "укажи", "ответь", "приведи", "дай", "请", "請", "给出", "用") {
		return asked
	}
	return text
}

func tokenize(text string) []token {
	var tokens []token
	capitals := 0
	for at := 0; at < len(text); {
		first, size := utf8.DecodeRuneInString(text[at:])
		inToken := func(r rune) bool {
			return (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_') && isCJK(r) == isCJK(first)
		}
		if !inToken(first) {
			at += size
			continue
		}
		rest := strings.TrimLeftFunc(text[at:], inToken)
		t := token{text: text[at : len(text)-len(rest)], owner: len(rest) > 1 && rest[0] == '.' && isLetter(rest[1])}
		before := strings.TrimRight(text[:at], " ")
		capital := isUpper(text[at]) && len(t.text) > 1 && before != "" && !hasAnySuffix(before, ".", "?", "!")
		if capital {
			capitals++
		}
		t.marked = capital || hasAnySuffix(text[:at], "`", ".", "::") || hasAnyPrefix(rest, "()") ||
			hasAnySuffix(before, "func", "def") && len(tokens) == 1
		tokens = append(tokens, t)
		at = len(text) - len(rest)
	}
	if capitals > 3 && capitals >= len(tokens)-1 { // In A Title, Capitals Mean Nothing
		for i := range tokens {
			tokens[i].marked = false
		}
	}
	return tokens
}

// addToken returns the token's English words, translated if need be.
func (q *question) addToken(t token, alone bool) []string {
	first, _ := utf8.DecodeRuneInString(t.text)
	word := strings.ReplaceAll(strings.ToLower(t.text), "ё", "е")
	parts := splitWords(t.text)
	switch {
	case isCJK(first):
		return q.addChinese(t.text)
	case listed(questionWords, word) && !t.marked:
	case unicode.Is(unicode.Cyrillic, first):
		entry, english := translate(word)
		if len(word)-len(entry) > len("ениями") && len(entry) < len("повтор") {
			english = "" // a short stem also starts unrelated words
		}
		q.add(foreignTerm(t.text, russian.Stem(word, true), english))
		return []string{english}
	case len(parts) > 1 || t.marked || alone:
		q.addName(t, parts)
	default:
		added := englishTerm(t.text, word)
		added.distinctive = !isEveryday(word) && !isDigit(word[0]) && first < utf8.RuneSelf
		q.add(added)
	}
	return []string{word}
}

func (q *question) addName(t token, parts []string) {
	n := name{typed: t.text, squashed: squash(t.text), compound: len(parts) > 1}
	if len(parts) == 2 && len(parts[0]) == 1 { // OAuth, gRPC
		parts = []string{n.squashed}
	}
	for _, part := range parts {
		word := strings.ToLower(part)
		added := englishTerm(t.text, word)
		added.distinctive = !isEveryday(word) || !n.compound && added.isSubject()
		added.proper = added.distinctive
		if !listed(" go golang python javascript typescript java rust ", word) && !listed(questionWords, word) {
			added.emphasis = max(added.emphasis, 0.8)
		}
		n.terms |= q.add(added)
	}
	if !t.owner {
		q.names = append(q.names, n)
	}
}

// addChinese takes known words whole and covers the stretches between them with pairs of characters.
func (q *question) addChinese(text string) (translated []string) {
	var stretch []rune
	flush := func() {
		for i := 0; i+2 <= len(stretch); i++ {
			pair := foreignTerm(string(stretch), string(stretch[i:i+2]), "")
			pair.emphasis = 0.7 // the pairs overlap
			q.add(pair)
		}
		stretch = nil
	}
	for text != "" {
		entry, english := translate(text)
		for filler := range strings.FieldsSeq(chineseQuestionWords) {
			if len(filler) > len(entry) && strings.HasPrefix(text, filler) {
				entry, english = filler, ""
			}
		}
		if entry == "" {
			r, size := utf8.DecodeRuneInString(text)
			stretch, text = append(stretch, r), text[size:]
			continue
		}
		flush()
		switch {
		case english != "":
			q.add(foreignTerm(entry, entry, english))
			translated = append(translated, english)
		case hasAnyPrefix(entry, "多久", "多长"):
			translated = append(translated, "how long")
		case hasAnyPrefix(entry, "多", "是多"):
			translated = append(translated, "how many")
		}
		text = text[len(entry):]
	}
	flush()
	return translated
}

// add returns the bit of the term, which is that of an earlier term if the query repeats a word.
func (q *question) add(t term) uint32 {
	for i, earlier := range q.terms {
		if earlier.word == t.word || slices.Contains(earlier.same, t.word) {
			return 1 << i
		}
	}
	if len(q.terms) == maxTerms {
		return 0
	}
	q.terms = append(q.terms, t)
	return 1 << (len(q.terms) - 1)
}

func foreignTerm(typed, stem, english string) term {
	t := term{typed: typed, word: stem, emphasis: 1}
	if english != "" {
		t = englishTerm(typed, english)
	}
	t.foreign = stem
	return t
}

func englishTerm(typed, word string) term {
	t := term{typed: typed, word: word, emphasis: 1}
	if word[0] >= utf8.RuneSelf {
		t.foreign = word
		return t
	}
	bases := baseForms(word)
	if listed(questionWords, word) || slices.ContainsFunc(bases, func(base string) bool { return listed(faintWords, base) }) {
		t.emphasis = 0.3
	} else if listed(genericWords, word) {
		t.emphasis = 0.7
	}
	bases = append(bases, groupMates(abbreviations, bases)...)
	var related []string
	for _, base := range bases {
		t.same = append(append(t.same, base), withEndings(base, inflections)...)
		related = append(related, roots(base)...)
	}
	for _, base := range slices.Concat(bases, related) {
		if len(base) > 3 {
			t.akin = append(t.akin, withEndings(base, derivations)...)
		}
	}
	related = append(related, groupMates(synonyms, bases)...)
	for _, base := range append(related, groupMates(abbreviations, related)...) {
		t.akin = append(append(t.akin, base), withEndings(base, inflections)...)
	}
	return t
}
