package terminal

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestSpan bounds the search for a closing marker, and so how much of a streamed line is held back.
const longestSpan = 600

// span is a run of text in one style.
type span struct {
	style Colour
	text  string
}

// inline finds the code spans and the emphasis of one line, which may arrive in pieces.
type inline struct {
	// paint is false where styles cannot be shown. The asterisks then stay.
	paint Paint
	style Colour
	// codeOnly leaves emphasis alone.
	codeOnly bool
	// previous is the character before the text that is still to come, or 0.
	previous rune
}

// parse returns the spans of text, and the rest whose meaning depends on what follows. A whole text leaves no rest.
func (in *inline) parse(text string, whole bool) (spans []span, rest string) {
	for text != "" {
		length, next := in.next(text, whole)
		if length == 0 {
			break
		}
		spans = append(spans, next...)
		in.previous, _ = utf8.DecodeLastRuneInString(text[:length])
		text = text[length:]
	}
	return spans, text
}

// next reads one element from the start of text. Its length is 0 if more text is needed.
func (in *inline) next(text string, whole bool) (length int, spans []span) {
	plain := strings.IndexAny(text, "`*")
	if plain < 0 {
		plain = len(text)
	}
	if plain > 0 {
		return plain, []span{{in.style, text[:plain]}}
	}
	marker := runOf(text)
	end := -1
	switch {
	case len(marker) == len(text) && !whole:
		return 0, nil
	case in.previous == '\\':
	case marker[0] == '`' || !in.codeOnly && opensEmphasis(in.previous, marker, text[len(marker):]):
		if !whole && len(text) < longestSpan+utf8.UTFMax && !closedEarly(text, marker) {
			return 0, nil
		}
		end = closing(text, marker)
	}
	switch {
	case end < 0:
		return len(marker), []span{{in.style, marker}}
	case marker[0] == '`': // the backticks stay, since they bound what was checked
		return end, []span{{in.style.and(Cyan), text[:end]}}
	case !bool(in.paint):
		return end, []span{{in.style, text[:end]}}
	}
	within := inline{paint: in.paint, style: in.style.and([]Colour{Italic, Bold, Bold.and(Italic)}[len(marker)-1])}
	spans, _ = within.parse(text[len(marker):end-len(marker)], true)
	return end, spans
}

// closedEarly reports whether the span that text opens is closed whatever follows.
func closedEarly(text, marker string) bool {
	end := closing(text, marker)
	return end >= 0 && end < len(text)
}

// runOf returns the first byte of text with all its repeats.
func runOf(text string) string {
	end := 1
	for end < len(text) && text[end] == text[0] {
		end++
	}
	return text[:end]
}

// opensEmphasis is stricter than CommonMark, which would take the asterisks out of a*b*c and src/**/*.go.
func opensEmphasis(previous rune, marker, after string) bool {
	afterGap := previous == 0 || previous > unicode.MaxASCII || strings.ContainsRune(" \t(\"'[", previous)
	return afterGap && len(marker) <= 3 && after != "" && !strings.ContainsAny(after[:1], " \t./,)")
}

// closing returns the end of the marker that closes the one at the start of text, or -1.
func closing(text, marker string) int {
	inCode := false
	for at := len(marker); at < len(text); {
		run := runOf(text[at:])
		end := at + len(run)
		switch {
		case end > longestSpan:
			return -1
		case run == marker && (marker[0] == '`' || !inCode && closesEmphasis(text[at-1], text[end:])):
			return end
		case run[0] == '`':
			inCode = !inCode
		}
		at = end
	}
	return -1
}

func closesEmphasis(before byte, after string) bool {
	inWord := after != "" && after[0] <= unicode.MaxASCII && (unicode.IsLetter(rune(after[0])) || unicode.IsDigit(rune(after[0])))
	return !inWord && !strings.ContainsRune(" \t/\\", rune(before))
}
