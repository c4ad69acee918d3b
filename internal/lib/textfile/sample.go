package textfile

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// sampleSize bounds the work of a guess; far less than this settles one.
const sampleSize = 1024

// sample holds the distinct words of a file that have a non-ASCII byte. Source code is nearly
// all ASCII, which says nothing, and a word that is repeated is no new evidence.
type sample struct {
	words [][]byte
	seen  map[string]bool
	size  int
}

func (s *sample) add(text []byte) {
	for at := 0; at < len(text) && s.size < sampleSize; at++ {
		if text[at] < utf8.RuneSelf {
			continue
		}
		start := at
		if at > 0 && isLetter(rune(text[at-1])) {
			start--
		}
		at = wordEnd(text, at)
		s.keep(text[start:at])
	}
}

// wordEnd takes in the ASCII byte after a high one, which may be the rest of its character.
func wordEnd(text []byte, at int) int {
	for at++; at < len(text); at++ {
		b := text[at]
		mayTrail := b >= '@' || b >= '0' && b <= '9'
		if b < utf8.RuneSelf && (!mayTrail || text[at-1] < utf8.RuneSelf) {
			break
		}
	}
	return at
}

func (s *sample) keep(word []byte) {
	word = word[:min(len(word), sampleSize)]
	if s.seen[string(word)] || isRule(word) {
		return
	}
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	s.seen[string(word)] = true
	s.words = append(s.words, bytes.Clone(word))
	s.size += len(word)
}

// isRule finds lines drawn with one byte, which some double-byte encoding reads as a common character.
func isRule(word []byte) bool {
	for i := 3; i < len(word); i++ {
		if bytes.Count(word[i-3:i], word[i:i+1]) == 3 {
			return true
		}
	}
	return false
}

// decodesIn is true when the sample has no sequence that codec lacks.
func (s *sample) decodesIn(codec encoding.Encoding) bool {
	decoder := codec.NewDecoder()
	for _, word := range s.words {
		text, err := decoder.Bytes(word)
		if len(word) < sampleSize && (err != nil || bytes.ContainsRune(text, utf8.RuneError)) {
			return false
		}
	}
	return true
}

func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }
