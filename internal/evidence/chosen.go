package evidence

import (
	"cmp"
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
func (c *checker) checkChosen(cl *claim) {
	// The model chose its line by the text, so another number in its sentence is a guess.
	for _, other := range c.claims {
		if other.file != cl.file || cl.Start < other.Start || other.End < cl.Start {
			c.problem(CodeUnsupported, "The answer says %s, but its line is %s.", other, cl)
		}
	}
	heads, body := declarationOf(cl)
	m := c.mentionsOn(cl, heads, body)
	// Beside a line that sets a value, anything else that could be read as that value contradicts it.
	if sets := setsLiteral(cl); sets && !m.value && m.rival != "" || sets && m.otherSetting != "" {
		m.unshown = cmp.Or(m.unshown, m.otherSetting, m.rival)
	}
	// A name from the question says something only with its place, or on a line that uses it.
	located := m.repeated && !m.elsewhere && (m.file || !setsLiteral(cl))
	if m.unshown != "" {
		c.problem(CodeUnsupported, "The answer says %s, which is not at %s.", clip(m.unshown), cl)
	} else if !m.own && !m.value && !located {
		c.problem(CodeUnsupported, "The answer states no value or name that is at %s.", cl)
	}
}

// mentions are what the sentence before a chosen line names.
type mentions struct {
	// value is set for the line's own value. own is for a name or value on its heads, and repeated for one that the question has too.
	value, own, repeated bool
	// elsewhere is set for a name that was shown in another place, and file for a file's.
	elsewhere, file bool
	// unshown was shown nowhere, rival could be taken for a value, and otherSetting has a line of its own.
	unshown, rival, otherSetting string
}

// stand notes a name or value that is on the line's heads. asked is whether the question has it too.
func (m *mentions) stand(asked, isValue bool) {
	m.own, m.repeated, m.value = m.own || !asked, m.repeated || asked, m.value || isValue
}

func (c *checker) mentionsOn(cl *claim, heads, body string) (m mentions) {
	line, _, _ := strings.Cut(heads, "\n")
	_, assigned, _ := strings.Cut(strings.Replace(line, ":", "=", 1), "=")
	stands := func(name string, asked bool) { m.stand(asked, setsLiteral(cl) && hasName(assigned, name)) }
	for _, word := range c.wordsBesides(cl.quote) {
		name := strings.TrimSuffix(word.Text, "()")
		isValue := sortOf(word.Text) != 0
		isName := !isValue && (word.InSpan || namesOf(word.Text, false) != nil)
		switch asked := follows(word, c.Question); {
		case c.record.IsFile(name):
			m.file = true
		case isValue && follows(word, heads):
			stands(name, asked)
			m.value = m.value || follows(word, assigned)
		case !isValue && hasName(heads, name) && (isName || strings.ToLower(name[1:]) != name[1:]):
			stands(name, asked)
		case isValue && (asked || word.Spelled || follows(word, body)), !isValue && !isName && !asked && strings.ToUpper(name) == name:
			m.rival = name
		case isName && (asked || c.record.Matches(Finder(lastPart(name)))):
			if m.elsewhere = m.elsewhere || !asked; !hasName(body, name) && c.setsElsewhere(name) || setsBeside(cl, name) {
				m.otherSetting = name
			}
		case isValue || isName:
			m.unshown = cmp.Or(m.unshown, name)
		}
	}
	m.unshown = cmp.Or(m.unshown, c.unshownPhrase())
	if sentence, _, cites := strings.Cut(c.Answer, "\n"); cites {
		for _, name := range plainNames(heads) {
			if len(name) > 2 && hasName(sentence, name) {
				stands(name, hasName(c.Question, name))
			}
		}
		m.addTruths(strings.ToLower(sentence), strings.ToLower(assigned))
	}
	return m
}

// unshownPhrase returns the first quote of several words that no tool showed, or "".
func (c *checker) unshownPhrase() string {
	for _, s := range c.sentences {
		for _, q := range s.Quotes {
			if strings.Contains(q.Text, " ") && !c.record.Shows(q.Text) {
				return q.Text
			}
		}
	}
	return ""
}

func (m *mentions) addTruths(sentence, assigned string) {
	for _, truth := range []string{"true", "false"} {
		if said := hasName(sentence, truth); said && hasName(assigned, truth) {
			m.value = true
		} else if said {
			m.rival = truth
		}
	}
}

// setsBeside reports whether a neighbour of a cited line, as deep as it is, begins with a name and gives it a value.
func setsBeside(cl *claim, name string) bool {
	own := cl.file.Lines(cl.Start, cl.Start)[0]
	return slices.ContainsFunc(cl.file.Lines(cl.Start-reach, cl.Start+reach), func(l Line) bool {
		tokens := token.Split(l.Text)
		return indentOf(l) == indentOf(own) && len(tokens) > 1 && tokens[0].Text == name && tokens[1].Assigns()
	})
}

func indentOf(l Line) int { return len(l.Text) - len(strings.TrimLeft(l.Text, " \t")) }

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

// declarationOf returns a cited line and then the shown lines that enclose it, and all shown lines from the outermost of
// those to the end of the cited line's own block. It goes by indentation.
func declarationOf(cl *claim) (heads, body string) {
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
	last := lastPart(name)
	return slices.ContainsFunc(token.Split(code), func(t token.Token) bool {
		parts := splitName(last)
		return t.Text == last || len(parts) > 1 && slices.EqualFunc(parts, splitName(t.Text), strings.EqualFold)
	})
}

func lastPart(name string) string { return name[strings.LastIndexAny(name, ".:-")+1:] }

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
