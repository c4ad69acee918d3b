package evidence

import (
	"regexp"
	"slices"
	"strings"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/token"
)

// Basis says how an answer came by its citations.
type Basis string

// The bases. A quote that Spoor printed holds by construction, so it earns nothing.
const (
	// Written is an answer whose citations and quotes the model wrote.
	Written Basis = ""
	// Chosen is the model's sentence, and then a line that it chose among those it was shown.
	Chosen Basis = "chosen"
	// Nearest is a list of places, none of which the model took for the answer.
	Nearest Basis = "nearest"
)

func (c *checker) checkBasis() {
	switch {
	case c.Basis == Nearest:
		c.problem(CodeUnsure, "No passage clearly answers the question.")
	case c.Basis == Chosen && len(c.claims) > 0 && c.claims[len(c.claims)-1].file != nil:
		c.checkChosen(c.claims[len(c.claims)-1])
	}
}

// checkChosen wants a value or a name of the model's own that stands on the chosen line or on one that encloses it.
// A name from the question will do only if the sentence names nothing from elsewhere.
func (c *checker) checkChosen(cl *claim) {
	heads, body := declarationOf(cl)
	for _, s := range c.sentences {
		for _, q := range s.Quotes {
			if strings.Contains(q.Text, " ") && !c.record.Shows(q.Text) {
				c.problem(CodeUnsupported, "The answer has %s, which no tool showed.", code(q.Text))
			}
		}
	}
	var own, repeated, elsewhere bool
	for _, word := range c.wordsBesides(cl.quote) {
		name := strings.TrimSuffix(word.Text, "()")
		isValue := sortOf(word.Text) != 0
		isName := !isValue && (word.InSpan || namesOf(word.Text, false) != nil || hasInnerCapital(name) && hasName(heads, name))
		switch asked := follows(word, c.Question); {
		case !isValue && !isName, c.record.IsFile(name):
		case isValue && follows(word, heads), isName && hasName(heads, name):
			own, repeated = own || !asked, repeated || asked
		case asked, word.Spelled, isValue && follows(word, body):
		case isName && c.record.Matches(Finder(name)):
			elsewhere = true
		default:
			c.problem(CodeUnsupported, "The answer says %s, which is not at %s.", clip(word.Text), cl)
			return
		}
	}
	sentence, _, _ := strings.Cut(c.Answer, "\n")
	for _, name := range plainNames(heads) {
		asked := hasName(c.Question, name)
		if len(name) > 2 && sentence != c.Answer && hasName(sentence, name) {
			own, repeated = own || !asked, repeated || asked
		}
	}
	if !own && (!repeated || elsewhere) {
		c.problem(CodeUnsupported, "The answer states no value or name that is at %s.", cl)
	}
}

// wordsBesides returns the words of the answer, in spans too, but for those of one quote.
func (c *checker) wordsBesides(quote *answer.Quote) (words []answer.Word) {
	for _, s := range c.sentences {
		words = append(words, s.Words()...)
		for _, q := range s.Quotes {
			for _, text := range answer.SplitWords(q.Text) {
				if q != quote {
					words = append(words, answer.Word{Text: text, InSpan: true})
				}
			}
		}
	}
	return words
}

// declarationOf returns a cited line with the shown lines that enclose it, and all shown lines from the outermost of
// those to the end of the cited line's own block. It goes by indentation.
func declarationOf(cl *claim) (heads, body string) {
	indentOf := func(l Line) int { return len(l.Text) - len(strings.TrimLeft(l.Text, " \t")) }
	above := cl.file.Lines(1, cl.End)
	depth := indentOf(above[len(above)-1])
	for _, l := range cl.file.Lines(cl.End+1, cl.End+reach) {
		if indentOf(l) == 0 {
			break
		}
		body += l.Text + "\n"
	}
	for _, l := range slices.Backward(above) {
		if l.Number >= cl.Start || indentOf(l) < depth && token.HasWord(l.Text) {
			heads, depth = heads+l.Text+"\n", indentOf(l)
		}
		if body += l.Text + "\n"; depth == 0 {
			break
		}
	}
	return heads, body
}

// hasName reports whether code has a name, or its last part, as a whole token. One of several words may be in another style.
func hasName(code, name string) bool {
	last := name[strings.LastIndexAny(name, ".:-")+1:]
	return slices.ContainsFunc(token.Split(code), func(t token.Token) bool {
		parts := splitName(last)
		return t.Text == last || len(parts) > 1 && slices.EqualFunc(parts, splitName(t.Text), strings.EqualFold)
	})
}

// plainNames returns the functions that code names, and the strings and truth values that it assigns, that are one plain word.
func plainNames(code string) (names []string) {
	pattern := regexp.MustCompile(`(\pL+)\(|[=:]\s*\[?["'](\pL+)["']|[=:]\s*(?i:(true|false|none|null|nil))\b`)
	for _, match := range pattern.FindAllStringSubmatch(code, -1) {
		if name := match[1] + match[2] + match[3]; !slices.Contains([]string{"function", "func", "return", "if", "for", "while", "catch", "switch"}, name) {
			names = append(names, name)
		}
	}
	return names
}

// hasInnerCapital reports whether a word has a capital after its first letter, as SIGTERM and TokenBucket have.
func hasInnerCapital(word string) bool { return len(word) > 2 && strings.ToLower(word[1:]) != word[1:] }
