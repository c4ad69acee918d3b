// Package words cuts text into the terms that a search compares, for code, tools and memory alike.
package words

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
	"github.com/kljensen/snowball/russian"
)

type class uint8

const (
	other class = iota
	small
	capital
	digit
	unspaced
)

func classAt(text []byte, at int) (class, int) {
	switch b := text[at]; {
	case b-'a' < 26:
		return small, 1
	case b-'A' < 26:
		return capital, 1
	case b-'0' < 10:
		return digit, 1
	case b < utf8.RuneSelf:
		return other, 1
	}
	return wideClassAt(text, at)
}

func wideClassAt(text []byte, at int) (class, int) {
	switch r, size := utf8.DecodeRune(text[at:]); {
	case IsUnspaced(r):
		return unspaced, size
	case unicode.IsUpper(r):
		return capital, size
	case unicode.IsLetter(r), unicode.IsMark(r):
		return small, size
	default:
		return other, size
	}
}

// IsUnspaced reports whether r is of a script whose words have no spaces between them.
func IsUnspaced(r rune) bool {
	return r >= 0x0e00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// All yields the start and end of each word. Names come apart at underscores, digits and changes of case:
// parseHTTP2Frame is parse, HTTP, 2, Frame. A script without spaces gives each character and each pair.
func All(text []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		previous, previousEnd := 0, -1 // the last character of such a script
		for at := 0; at < len(text); {
			kind, size := classAt(text, at)
			end := at + size
			switch kind {
			case other:
				at = end
				continue
			case unspaced:
				if previousEnd == at && !yield(previous, end) {
					return
				}
				previous, previousEnd = at, end
			case capital:
				end = capitalisedEnd(text, at)
			default:
				end, _ = skip(text, end, kind)
			}
			if !yield(at, end) {
				return
			}
			at = end
		}
	}
}

// skip returns the end of a run of one class, and where its last character begins.
func skip(text []byte, at int, kind class) (end, last int) {
	for last = at; at < len(text); {
		if kind == small && text[at]-'a' < 26 { // most of any text
			last, at = at, at+1
			continue
		}
		next, size := classAt(text, at)
		if next != kind {
			break
		}
		last, at = at, at+size
	}
	return at, last
}

func capitalisedEnd(text []byte, start int) int {
	capitals, last := skip(text, start, capital)
	end, _ := skip(text, capitals, small)
	if last > start && end > capitals && string(text[capitals:end]) != "s" { // but URLs is one word
		return last
	}
	return end
}

// Split returns the words of text as they are written.
func Split(text string) []string {
	var all []string
	for start, end := range All([]byte(text)) {
		all = append(all, text[start:end])
	}
	return all
}

// stemLetters is how much of a stem is compared, so that config meets configuration.
const stemLetters = 6

// Stem returns the term of a word: the same for its inflections, in English and Russian.
func Stem(word string) string { return stem(word, stemLetters) }

// WholeStem is Stem for a search that must not match other words that begin alike.
func WholeStem(word string) string { return stem(word, 2*len(word)) }

func stem(word string, most int) string {
	word = strings.ToLower(word)
	switch first, _ := utf8.DecodeRuneInString(word); {
	case unicode.Is(unicode.Cyrillic, first):
		word = russian.Stem(strings.ReplaceAll(word, "ё", "е"), true)
	case unicode.Is(unicode.Latin, first):
		word = english.Stem(word, true)
	default:
		return word
	}
	letters := []rune(word)
	return string(letters[:min(len(letters), most)])
}

// Terms returns the term of each word of text.
func Terms(text string) []string { return stems(Split(text)) }

// Sought returns the distinct terms of a query's Keywords.
func Sought(query string) []string {
	return slices.Compact(slices.Sorted(slices.Values(stems(Keywords(query)))))
}

func stems(words []string) []string {
	for i, word := range words {
		words[i] = Stem(word)
	}
	return words
}

// Keywords returns a query's words less the stop words, such forms as "doesn't", and the single characters that are part of a pair.
// A query of stop words alone keeps them.
func Keywords(query string) []string {
	var kept []string
	all := Split(query)
	for i, word := range all {
		first, size := utf8.DecodeRuneInString(word)
		inPair := func(other string) bool { return len(other) > size && strings.Contains(other, word) }
		paired := IsUnspaced(first) && size == len(word) && slices.ContainsFunc(all[max(i-1, 0):min(i+2, len(all))], inPair)
		if !paired && !IsStopWord(word) && !isMeasure(all, i) && !strings.Contains(query, word+"'t") {
			kept = append(kept, word)
		}
	}
	if kept == nil {
		return all
	}
	return kept
}

// IsStopWord reports whether a word is too common in English or Russian to search for.
func IsStopWord(word string) bool {
	word = strings.ToLower(word)
	return english.IsStopWord(word) || russian.IsStopWord(word)
}

// AsksAmount reports whether a question asks how long, how many or the like.
func AsksAmount(question string) bool {
	all := Split(question)
	for i := range all {
		if isMeasure(all, i) {
			return true
		}
	}
	return false
}

// isMeasure reports whether a word only says what sort of amount is asked for.
func isMeasure(all []string, i int) bool {
	return i > 0 && strings.EqualFold(all[i-1], "how") && slices.Contains([]string{"long", "many", "much", "big", "large", "often"}, strings.ToLower(all[i]))
}
