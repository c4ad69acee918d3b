package codesearch

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNeedles = 16

// prefilter spares the slow regexp engine most lines: every match contains one of the needles.
// With no needles, every line is a candidate.
type prefilter struct {
	needles [][]byte
	folded  bool // look for the needles in text whose ASCII letters are lowered
}

func prefilterOf(tree *syntax.Regexp) prefilter {
	filter := required(tree)
	if filter.folded {
		for i, needle := range filter.needles {
			filter.needles[i] = lowerASCII(nil, needle)
		}
	}
	return filter
}

func required(tree *syntax.Regexp) prefilter {
	var filter prefilter
	switch tree.Op {
	case syntax.OpLiteral:
		return requiredOfLiteral(tree.Rune, tree.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(tree.Sub[0])
	case syntax.OpRepeat:
		if tree.Min > 0 {
			return required(tree.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range tree.Sub {
			if part := required(sub); part.shortest() > filter.shortest() {
				filter = part
			}
		}
	case syntax.OpAlternate:
		for _, sub := range tree.Sub {
			part := required(sub)
			if len(part.needles) == 0 || len(filter.needles)+len(part.needles) > maxNeedles {
				return prefilter{}
			}
			filter.needles = append(filter.needles, part.needles...)
			filter.folded = filter.folded || part.folded
		}
	}
	return filter
}

// requiredOfLiteral keeps the longest run that a byte search can find. U+FFFD also matches invalid bytes,
// and only ASCII letters are folded.
func requiredOfLiteral(runes []rune, fold bool) prefilter {
	var run, longest []byte
	for _, r := range runes {
		if r == utf8.RuneError || fold && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r {
			run = nil
			continue
		}
		if run = utf8.AppendRune(run, r); len(run) > len(longest) {
			longest = run
		}
	}
	if longest == nil {
		return prefilter{}
	}
	return prefilter{needles: [][]byte{longest}, folded: fold}
}

func (f prefilter) shortest() int {
	if len(f.needles) == 0 {
		return 0
	}
	return len(slices.MinFunc(f.needles, func(a, b []byte) int { return len(a) - len(b) }))
}

// needleScan remembers where each needle occurs next, so that a rare one is not sought again for every line.
type needleScan struct {
	text    []byte
	needles [][]byte
	ahead   [maxNeedles]int // offset+1 of the next occurrence; 0 before the first look
}

func (f prefilter) scan(text []byte, buffer *[]byte) needleScan {
	if !f.folded {
		return needleScan{text: text, needles: f.needles}
	}
	// The Kelvin sign and the long s fold to ASCII letters, which lowering would miss.
	if bytes.Contains(text, []byte("\u212a")) || bytes.Contains(text, []byte("\u017f")) {
		return needleScan{text: text}
	}
	*buffer = lowerASCII(*buffer, text)
	return needleScan{text: *buffer, needles: f.needles}
}

// next returns the first offset from from on that may belong to a match, or -1.
func (s *needleScan) next(from int) int {
	if len(s.needles) == 0 {
		return from
	}
	first := len(s.text)
	for i, needle := range s.needles {
		if s.ahead[i] <= from {
			s.ahead[i] = len(s.text) + 1
			if at := indexByRarest(s.text[from:], needle); at >= 0 {
				s.ahead[i] = from + at + 1
			}
		}
		first = min(first, s.ahead[i]-1)
	}
	if first == len(s.text) {
		return -1
	}
	return first
}

// commonBytes are those of source code, the most frequent first.
const commonBytes = " \te\ntrnsaio0,lcdu)(fp.m/xg1h=_b\"v2{}:y"

// indexByRarest is bytes.Index, which hops between occurrences of the first byte, started at the needle's rarest byte.
func indexByRarest(text, needle []byte) int {
	rarest, rarity := 0, -1
	for i, b := range needle[:max(1, len(needle)-1)] {
		r := strings.IndexByte(commonBytes, b)
		if r < 0 {
			r = len(commonBytes)
		}
		if r > rarity {
			rarest, rarity = i, r
		}
	}
	for start := 0; start+len(needle) <= len(text); start++ {
		distance := bytes.Index(text[start+rarest:], needle[rarest:])
		if distance < 0 {
			break
		}
		if start += distance; bytes.HasPrefix(text[start:], needle[:rarest]) {
			return start
		}
	}
	return -1
}

// lowerASCII copies text into buffer with A-Z lowered, eight bytes at a time. Offsets stay the same.
func lowerASCII(buffer, text []byte) []byte {
	const ones = 0x0101010101010101
	buffer = slices.Grow(buffer[:0], len(text))[:len(text)]
	i := 0
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		low := word & (0x7f * ones)
		upper := (low + (0x80-'A')*ones) &^ (low + (0x7f-'Z')*ones) &^ word & (0x80 * ones)
		binary.LittleEndian.PutUint64(buffer[i:], word|upper>>2)
	}
	for ; i < len(text); i++ {
		buffer[i] = lower(text[i])
	}
	return buffer
}
