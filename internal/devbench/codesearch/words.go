package codesearch

import (
	"unicode"
	"unicode/utf8"
)

// nextWord finds the first word of text from at on; start is len(text) if there is none.
// Names come apart at underscores, digits and changes of case: parseHTTP2Frame is parse, HTTP, 2, Frame.
// A run of CJK characters is one word.
func nextWord(text []byte, at int) (start, end int) {
	for at < len(text) {
		b := text[at]
		switch {
		case isLetter(b):
			return at, asciiWordEnd(text, at)
		case isDigit(b):
			for end = at + 1; end < len(text) && isDigit(text[end]); {
				end++
			}
			return at, end
		case b < utf8.RuneSelf:
			at++
		default:
			r, size := utf8.DecodeRune(text[at:])
			if unicode.IsLetter(r) {
				return at, foreignWordEnd(text, at, isCJK(r))
			}
			at += size
		}
	}
	return len(text), len(text)
}

func asciiWordEnd(text []byte, start int) int {
	end := start
	for end < len(text) && isUpper(text[end]) {
		end++
	}
	if end-start > 1 && end < len(text) && isLower(text[end]) {
		if text[end] == 's' && (end+1 == len(text) || !isLower(text[end+1])) {
			return end + 1 // URLs
		}
		return end - 1 // the last capital starts the next word
	}
	for end < len(text) && isLower(text[end]) {
		end++
	}
	return end
}

func foreignWordEnd(text []byte, at int, cjk bool) int {
	for at < len(text) && text[at] >= utf8.RuneSelf {
		r, size := utf8.DecodeRune(text[at:])
		if !unicode.IsLetter(r) || isCJK(r) != cjk {
			break
		}
		at += size
	}
	return at
}

func isCJK(r rune) bool { return r >= 0x2e80 && r < 0xd7b0 || r >= 0x20000 }

func splitWords(name string) []string {
	var words []string
	text := []byte(name)
	for start, end := nextWord(text, 0); start < len(text); start, end = nextWord(text, end) {
		words = append(words, name[start:end])
	}
	return words
}
