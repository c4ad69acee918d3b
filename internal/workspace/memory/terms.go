package memory

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/russian"

	"spoor/internal/lib/clip"
)

const maxPassageBytes = 1200

// passage is what a search returns: a paragraph or a list item, with the heading right above it.
type passage struct {
	line int
	text string
}

func passages(text string) []passage {
	var all []passage
	start, at, first, number, onlyHeadings := 0, 0, 1, 1, true
	flush := func() {
		if piece := strings.TrimSpace(text[start:at]); piece != "" {
			all = append(all, passage{first, piece})
		}
		start, first, onlyHeadings = at, number, true
	}
	for line := range strings.Lines(text) {
		blank, heading := strings.TrimSpace(line) == "", strings.HasPrefix(line, "#")
		item := strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ")
		if (blank || heading || item) && !onlyHeadings || at-start+len(line) > maxPassageBytes {
			flush()
		}
		for len(line) > maxPassageBytes {
			end := breakAt(line)
			at, line = at+end, line[end:]
			flush()
		}
		if blank && start == at {
			start, first = at+len(line), number+1
		}
		at, number, onlyHeadings = at+len(line), number+1, onlyHeadings && (blank || heading)
	}
	flush()
	return all
}

// breakAt finds where to split a long line of valid UTF-8: after a space or punctuation if it can.
func breakAt(line string) int {
	start := clip.Bytes(line, maxPassageBytes)
	if gap := strings.LastIndexAny(start, " 。，；"); gap > maxPassageBytes/2 {
		_, size := utf8.DecodeRuneInString(line[gap:])
		return gap + size
	}
	return len(start)
}

func isUnspaced(r rune) bool {
	return r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// terms splits text for FTS5, whose tokenizer stems only English and takes a Chinese sentence for one word.
// Scripts without spaces give pairs of characters. A note also gives single ones, to match a one-character query.
func terms(text string, isQuery bool) []string {
	var all []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		for runes := []rune(word); len(runes) > 0; {
			size, unspaced := 1, isUnspaced(runes[0])
			for size < len(runes) && isUnspaced(runes[size]) == unspaced {
				size++
			}
			switch run := runes[:size]; {
			case unspaced:
				all = appendPairs(all, run, !isQuery || size == 1)
			case unicode.Is(unicode.Cyrillic, run[0]):
				all = append(all, russian.Stem(strings.ReplaceAll(string(run), "ё", "е"), true))
			default:
				all = append(all, string(run))
			}
			runes = runes[size:]
		}
	}
	return all
}

func appendPairs(all []string, run []rune, singlesToo bool) []string {
	for i := range run {
		if singlesToo {
			all = append(all, string(run[i]))
		}
		if i > 0 {
			all = append(all, string(run[i-1:i+1]))
		}
	}
	return all
}
