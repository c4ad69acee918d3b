package answer

import (
	"strings"
	"unicode"

	"spoor/internal/evidence/internal/token"
)

// cursor is a position in folded text. It is passed by value, so giving up on a form undoes nothing.
type cursor struct {
	text []rune
	at   int
}

// maxGap is the most padding that can stand inside one citation. It also keeps look-ahead linear.
const maxGap = 24

func (c cursor) peek(offset int) rune {
	if i := c.at + offset; 0 <= i && i < len(c.text) {
		return c.text[i]
	}
	return 0
}

func (c cursor) move(n int) cursor { return cursor{c.text, c.at + n} }

func (c cursor) on(set string) bool { return c.peek(0) != 0 && strings.ContainsRune(set, c.peek(0)) }

func (c cursor) skip(set string) cursor {
	for n := 0; n < maxGap && c.on(set); n++ {
		c.at++
	}
	return c
}

func (c cursor) skipSpace() cursor { return c.skip(" \t") }

// previous returns the last character before the cursor that is not a space.
func (c cursor) previous() rune {
	back := -1
	for back > -maxGap && c.peek(back) == ' ' {
		back--
	}
	return c.peek(back)
}

// take moves past the first of the space-separated, lower-case words that stands here whole.
func (c cursor) take(words string) (cursor, bool) {
	first := unicode.ToLower(c.peek(0))
	if first == ' ' || !strings.ContainsRune(words, first) {
		return c, false
	}
next:
	for word := range strings.SplitSeq(words, " ") {
		n := 0
		for _, r := range word {
			if unicode.ToLower(c.peek(n)) != r {
				continue next
			}
			n++
		}
		if !isLetter(c.peek(n-1)) || !isLetter(c.peek(n)) {
			return c.move(n), true
		}
	}
	return c, false
}

func (c cursor) sees(words string) bool {
	_, ok := c.take(words)
	return ok
}

// maxLine is where line numbers stop growing, so that no number overflows.
const maxLine = 999_999_999

func (c cursor) number() (cursor, int, bool) {
	start, n := c.at, int64(0)
	for ; isDigit(c.peek(0)); c.at++ {
		n = min(n*10+int64(c.peek(0)-'0'), maxLine)
	}
	return c, int(n), c.at > start
}

// chineseNumber reads numerals such as 十二 and 一百零五.
func (c cursor) chineseNumber() (cursor, int, bool) {
	const digits, width = "零一二三四五六七八九", len("一")
	start, total, digit := c.at, 0, 0
	for ; c.at < start+maxGap && c.on(digits+"十百千"); c.at++ {
		if i := strings.IndexRune("十百千", c.peek(0)); i >= 0 {
			total, digit = total+max(digit, 1)*[]int{10, 100, 1000}[i/width], 0
		} else {
			digit = min(digit*10+strings.IndexRune(digits, c.peek(0))/width, 9999)
		}
	}
	return c, total + digit, c.at > start
}

// englishNumber reads the numbers that are written as one word, as in "line twelve".
func (c cursor) englishNumber() (cursor, int, bool) {
	n := 0
	for word := range strings.SplitSeq("one two three four five six seven eight nine ten eleven twelve "+
		"thirteen fourteen fifteen sixteen seventeen eighteen nineteen", " ") {
		n++
		if end, ok := c.take(word); ok && c.peek(-1) == ' ' && isLetter(c.previous()) {
			pronoun := n == 1 && isLetter(end.skipSpace().peek(0)) && !end.skipSpace().sees("of in")
			return end, n, !pronoun && !end.on("-") && !end.skipSpace().sees(unitWords+" hundred thousand by and to through")
		}
	}
	return c, 0, false
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isLetter(r rune) bool { return token.InWord(r) && !isDigit(r) && r != '_' }

// words returns the lower-case words of text, where each Chinese character is a word.
func words(text []rune) []string {
	var found []string
	for _, t := range token.Split(strings.ToLower(string(text))) {
		if t.IsWord() {
			found = append(found, t.Text)
		}
	}
	return found
}

// onlyWords reports whether text is short and has no words but those listed.
func onlyWords(text []rune, list string) bool {
	if len(text) > 2*maxGap {
		return false
	}
	for _, w := range words(text) {
		if !among(w, list) {
			return false
		}
	}
	return true
}
