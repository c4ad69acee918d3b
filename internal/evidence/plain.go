package evidence

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/token"
)

// checkPlainValues checks the values that stand in plain words beside a quote, or on the lone line above it.
func (c *checker) checkPlainValues() {
	for _, s := range c.sentences {
		quoted := slices.DeleteFunc(slices.Clone(s.claims), func(cl *claim) bool { return cl.quote == nil || cl.problem.Code != "" })
		if len(quoted) == 0 || len(quoted) > reach {
			continue
		}
		words := c.valuesOf(s)
		above := c.within(s, -1)
		cites := func(other *sentence) bool { return other.block == above[0].block && len(other.claims) > 0 }
		below := c.within(s, 1)
		alone := s.block.Kind == answer.Paragraph || s.block.Kind != answer.Row && (len(below) == 0 || below[0].block.Kind != s.block.Kind)
		if len(above) > 0 && s.IsLabel() && alone && !slices.ContainsFunc(above, cites) {
			words = append(words, c.valuesOf(above[0])...)
		}
		for _, word := range words {
			at := slices.IndexFunc(quoted, func(cl *claim) bool { return word.Stated && c.contradicts(cl, word, words) })
			if at >= 0 && !c.holdsInTime(word, words, s.claims) && !c.countsFrom(word, words, ofToday(s.claims)) {
				c.fail(quoted[at], CodeValueMismatch, "The answer says %s, but %s has %s.", clip(word.Text), quoted[at], code(c.shownBy(quoted[at])))
			}
		}
	}
}

// valuesOf returns a sentence's plain words, and its asides that are one value: backticks do not make a value safe.
func (c *checker) valuesOf(s *sentence) []answer.Word {
	words := s.Words()
	for _, q := range s.Quotes[:min(len(s.Quotes), reach)] {
		if word := q.Word; word.Text != "" && c.isValue(q) {
			word.InSpan = true
			word.Stated = word.Stated && (word.AfterIs || sortOf(word.Text)&(number|version|tag) != 0) && !c.used[q] && !s.Proposes()
			words = append(words, word)
		}
	}
	return words
}

// shownBy returns a citation's quote, or the line itself if the quote is only the name that it sets.
func (c *checker) shownBy(cl *claim) string {
	if c.isName(cl.quote) && cl.Start == cl.End && setsLiteral(cl) {
		return cl.file.Lines(cl.Start, cl.End)[0].Text
	}
	return cl.quote.Text
}

// The sorts of literal. An address such as db:5432 is of two.
const (
	number = 1 << iota
	version
	pathOrURL
	flag
	tag
)

func sortOf(word string) int {
	digits := strings.TrimPrefix(word, "v")
	switch _, isNumber := parseNumber(word); {
	case strings.HasPrefix(word, "--"):
		return flag
	case strings.Contains(word, "://"):
		return pathOrURL | tag
	case strings.Contains(digits, ".") && strings.Trim(digits, "0123456789.:") == "":
		return version | number*btoi(isNumber)
	case isNumber:
		return number
	case strings.Contains(word, "/"):
		return pathOrURL * btoi(!unicode.IsLetter(rune(word[0])) && !unicode.IsDigit(rune(word[0])) || path.Ext(word) != "")
	}
	numbered := strings.ContainsAny(word, "0123456789") && strings.ContainsAny(word, ":-.")
	return tag * btoi(unicode.IsLetter(rune(word[0])) && (numbered || strings.Count(word, ":") == 1))
}

func btoi(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// contradicts reports whether a quote holds a literal of the word's sort, which the word could be taken to state.
func (c *checker) contradicts(cl *claim, word answer.Word, all []answer.Word) bool {
	quote, sort := c.shownBy(cl), sortOf(word.Text)
	if sort == 0 { // a word that nothing showed, given as what a setting is
		return word.AfterIs && word.InSpan && setsLiteral(cl) && !c.record.Matches(Finder(word.Text)) && len(splitName(word.Text)) == 1
	}
	isStated := func(literal string) bool {
		return slices.ContainsFunc(all, func(other answer.Word) bool { return sortOf(other.Text) != 0 && follows(other, literal) })
	}
	differs := func(literal string) bool { return sortOf(literal)&sort&^number != 0 && !isStated(literal) }
	if found := slices.ContainsFunc(answer.SplitWords(quote), differs); found || sort&number == 0 {
		return found
	}
	// After a name, as in "Python 3" or "HTTP 404", a number is the name's own unless the quote sets that name or has one like it.
	key := quote[:max(strings.IndexAny(quote, "=:"), 0)]
	afterName := word.After != "" && !word.Unit && !Finder(word.After)(key)
	tokens := token.Split(quote)
	for i, t := range tokens {
		value, isNumber := parseNumber(t.Text)
		assigned := value > 1 || i > 0 && (tokens[i-1].Assigns() || tokens[i-1].Text == "||") // 0 and 1 are mostly steps and indexes
		inName := i > 1 && t.Glued && tokens[i-1].Glued && tokens[i-1].Text == "-" && tokens[i-2].IsWord()
		if isNumber && assigned && !inName && (!word.Spelled || value < 10) && t.Text[len(t.Text)-1] <= '9' && (!afterName || len(t.Text) == len(word.Text) && !isStated(t.Text)) {
			return true
		}
	}
	return false
}

// holds reports whether a word is in the question, or follows from the cited lines.
func (c *checker) holds(word answer.Word, claims []*claim) bool {
	return follows(word, c.Question) || c.record.IsFile(word.Text) || slices.ContainsFunc(claims, func(cl *claim) bool {
		return cl.file == nil || cl.quote != nil && follows(word, cl.quote.Text) ||
			slices.ContainsFunc(cl.file.Lines(cl.Start, cl.End), func(l Line) bool { return follows(word, l.Text) })
	})
}

// countsFrom reports whether a number is one off another that is stated and holds, as in "3 retries, so 4 attempts".
func (c *checker) countsFrom(word answer.Word, all []answer.Word, claims []*claim) bool {
	value, isNumber := parseNumber(word.Text)
	return isNumber && slices.ContainsFunc(all, func(other answer.Word) bool {
		base, isNumber := parseNumber(other.Text)
		return isNumber && math.Abs(base-value) == 1 && c.holds(other, claims)
	})
}

// follows reports whether text has a word, or gives its number by arithmetic or in another unit.
func follows(word answer.Word, text string) bool {
	if sortOf(word.Text) != number && hasWhole(strings.ToLower(text), strings.ToLower(strings.TrimPrefix(word.Text, "v"))) {
		return true
	}
	stated, isNumber := parseNumber(word.Text)
	if !isNumber {
		return false
	}
	factors := []float64{1}
	operands, results := valuesIn(token.Split(text))
	if size := float64(word.Size); size > 0 { // the 100 in 100 << 20 does not make it 100 KB
		operands, factors = nil, []float64{1, math.Pow(1e3, size), math.Pow(1<<10, size)}
	} else if word.Scaled && (!word.Seconds || !countsSeconds(text)) {
		factors = []float64{1, 1e3, 1e4, 1e6, 1e9, 1 << 10, 1 << 20, 1 << 30, 60, 3600, 86400, 7 * 86400, 365 * 86400, 7, 24, 6e4, 36e5, 864e5}
	}
	return slices.ContainsFunc(append(operands, results...), func(value float64) bool {
		if word.Minus { // it may be a dash, so either sign will do
			value = math.Abs(value)
		}
		return value > 0 && value < 1 && math.Abs(100*value-stated) < 1e-9 || slices.ContainsFunc(factors, func(factor float64) bool {
			rounding := 0.03 * float64(btoi(factor >= 1e3)) // 8190 bytes are 8 KB
			return math.Abs(stated*factor-value) <= rounding*value+1e-9 || math.Abs(value*factor-stated) < 1e-9
		})
	})
}

func countsSeconds(code string) bool {
	code = strings.ToLower(code)
	return strings.Count(code, "second") > strings.Count(code, "isecond")+strings.Count(code, "osecond") // not milli, micro or nano
}

// hasWhole reports whether text has a value, or one that goes on from it by whole parts, as 1.4.2 does from 1.4.
// The path of a URL may be given alone.
func hasWhole(text, value string) bool {
	if value == "" || !strings.Contains(text, value) {
		return false
	}
	before := `(?:^|[^\w.]|\bv)`
	if strings.Contains(text, "://") && value[0] == '/' {
		before = ""
	}
	return regexp.MustCompile(before + regexp.QuoteMeta(value) + `(?:$|[^\w.-]|\.[^a-z]|\.$)`).MatchString(text)
}

// valuesIn returns the numbers of some code with the neighbours of one that is compared, and what each expression comes to.
func valuesIn(tokens []token.Token) (values, results []float64) {
	var result float64
	for i, t := range tokens {
		value, isNumber := parseNumber(t.Text)
		if !isNumber {
			continue
		}
		operator := ""
		if i > 0 {
			operator = tokens[i-1].Text
		}
		if operator == "-" && i > 1 && tokens[i-2].Assigns() {
			operator, value = "", -value
		}
		outcomes := map[string]float64{
			"*": result * value, "/": result / value, "+": result + value, "-": result - value,
			"<<": result * math.Pow(2, value), "**": math.Pow(result, value),
		}
		next, goesOn := outcomes[operator]
		if !goesOn || values == nil || tokens[i-2].Text == "/" { // two slashes begin a comment
			next, results = value, append(results, value)
		}
		values, result, results[len(results)-1] = append(values, value, next), next, next
		if strings.ContainsAny(operator, "<>") && operator != "<<" {
			values = append(values, value-1, value+1)
		}
	}
	return values, results
}

// parseNumber reads 45, 45,000, 1,5, 1_000, 0x1F and 1e3, and a number with its unit, such as 16KB or 30-second.
func parseNumber(word string) (float64, bool) {
	if word == "" || word[0] < '0' || word[0] > '9' {
		return 0, false
	}
	if whole, err := strconv.ParseInt(word, 0, 64); err == nil && (word[0] != '0' || len(word) > 1 && word[1] > '9') {
		return float64(whole), true
	}
	digits := strings.TrimRightFunc(word, func(r rune) bool { return unicode.IsLetter(r) || r == '-' })
	if unit := word[len(digits):]; slices.Contains([]string{"st", "nd", "rd", "th", "xx", "x"}, unit) {
		return 0, false
	}
	if _, last, _ := strings.Cut(digits, ","); len(last)%4 != 3 {
		digits = strings.Replace(digits, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(strings.NewReplacer(",", "", " ", "", "_", "").Replace(digits), 64)
	return value, err == nil
}
