// Package token compares code by its words and operators, so that spacing and the kind of
// quote mark do not matter while letter case, whole words and operators do.
package token

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mark is the text of every kind of quote mark.
const Mark = `"`

// Token is a word, a number, an operator or one character of a script without spaces.
type Token struct {
	Text string
	// Line is the number of the line that holds it, and Index its place among that line's tokens.
	Line, Index int
	// Glued is set when no space comes before it.
	Glued bool
}

// After reports whether t stands later in its file than other.
func (t Token) After(other Token) bool {
	return t.Line > other.Line || t.Line == other.Line && t.Index > other.Index
}

// IsWord reports whether the token is made of letters or digits.
func (t Token) IsWord() bool {
	r, _ := utf8.DecodeRuneInString(t.Text)
	return InWord(r) || IsCJK(r)
}

// IsNumber reports whether the token begins with a digit.
func (t Token) IsNumber() bool { return t.Text != "" && isDigit(t.Text[0]) }

// Split returns the tokens of text.
func Split(text string) []Token { return SplitLine(text, 0) }

// SplitLine returns the tokens of text, which stands on the given line.
func SplitLine(text string, line int) []Token {
	var tokens []Token
	text = FoldString(text)
	glued := false
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r):
			text, glued = text[size:], false
			continue
		case InWord(r):
			size = wordLength(text)
		case r < unicode.MaxASCII:
			size = operatorLength(text)
		}
		t := Token{Text: text[:size], Line: line, Index: len(tokens), Glued: glued}
		if strings.ContainsRune("'`‘’“”„«»「」『』", r) {
			t.Text = Mark
		}
		tokens = append(tokens, t)
		text, glued = text[size:], true
	}
	return tokens
}

// wordLength keeps 0.3.1 in one piece, so that 0.3 is not found in it.
func wordLength(text string) int {
	for i, r := range text {
		decimalPoint := r == '.' && isDigit(text[i-1]) && i+1 < len(text) && isDigit(text[i+1])
		if !InWord(r) && !decimalPoint {
			return i
		}
	}
	return len(text)
}

// operatorLength leaves out >> and <-, whose halves are often separate operators.
func operatorLength(text string) int {
	if strings.HasPrefix(text, "===") || strings.HasPrefix(text, "!==") {
		return 3
	}
	switch text[:min(2, len(text))] {
	case "==", "!=", "<=", ">=", "~=", "+=", "-=", "*=", "/=", "|=", "&=", ":=", "**", "&&", "||", "->", "=>", "++", "--", "<<":
		return 2
	}
	return 1
}

// InWord reports whether r can be part of an identifier in a script that has spaces.
func InWord(r rune) bool {
	if r <= unicode.MaxASCII {
		return r == '_' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
	}
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !IsCJK(r)
}

// IsCJK reports whether r belongs to a script whose words cannot be told apart by spaces.
func IsCJK(r rune) bool {
	return r >= 0x2E80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// HasWord reports whether text has a letter or a digit in it.
func HasWord(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// Fold turns a full-width character into its ASCII form.
func Fold(r rune) rune {
	switch {
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case r == '\u3000', r == '\u00a0', r == '\u202f', r == '\u2009':
		return ' '
	}
	return r
}

// FoldString folds every character of text.
func FoldString(text string) string { return strings.Map(Fold, text) }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
