package textfile

import (
	"math"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// rareSurprise is that of a character which the encoding has and the language hardly uses.
const rareSurprise = 14.0

// tieredModel prices a character by the first tier that holds it.
type tieredModel []tier

// A tier is a set of characters that are taken to be equally likely.
type tier struct {
	members  *[1 << 16 / 64]uint64
	surprise float64
}

// newTier shares out that part of a language's text among characters.
func newTier(share float64, characters string) tier {
	t := tier{members: new([1 << 16 / 64]uint64)}
	count := 0.0
	for _, r := range characters {
		if r >= utf8.RuneSelf && r < utf8.RuneError && !t.has(r) {
			t.members[r/64] |= 1 << (r % 64)
			count++
		}
	}
	t.surprise = math.Log(count / share)
	return t
}

func (t tier) has(r rune) bool { return r < 1<<16 && t.members[r/64]&(1<<(r%64)) != 0 }

func (m tieredModel) surprise(word string) float64 {
	total := 0.0
	for _, r := range word {
		total += m.character(r)
	}
	return total
}

func (m tieredModel) character(r rune) float64 {
	switch {
	case r < utf8.RuneSelf:
		return asciiSurprise
	case r == utf8.RuneError:
		return impossibleSurprise
	}
	for _, t := range m {
		if t.has(r) {
			return t.surprise
		}
	}
	return rareSurprise
}

// codeRange decodes the two-byte codes from first to last. The national standards put their
// everyday characters in one such range, which saves a table.
func codeRange(codec encoding.Encoding, first, last int, lowestTrail byte) string {
	codes := make([]byte, 0, 2*(last-first+1))
	for code := first; code <= last; code++ {
		trail := byte(code)
		if trail >= lowestTrail && (trail < 0x7F || trail > 0xA0) && trail != 0xFF {
			codes = append(codes, byte(code>>8), trail)
		}
	}
	text, _ := codec.NewDecoder().Bytes(codes) // these decoders replace what they lack, and never fail
	return string(text)
}

func simplifiedModel() tieredModel {
	return tieredModel{
		newTier(0.08, chinesePunctuation),
		newTier(0.55, frequentInBoth+frequentSimplified),
		newTier(0.31, commonInBoth+commonSimplified),
		newTier(0.05, codeRange(simplifiedchinese.GBK, 0xB0A1, 0xD7F9, 0xA1)),
		newTier(0.01, frequentTraditional+commonTraditional),
	}
}

func traditionalModel() tieredModel {
	return tieredModel{
		newTier(0.08, chinesePunctuation),
		newTier(0.55, frequentInBoth+frequentTraditional),
		newTier(0.31, commonInBoth+commonTraditional),
		newTier(0.06, codeRange(traditionalchinese.Big5, 0xA440, 0xC67E, 0x40)),
	}
}

func japaneseModel() tieredModel {
	return tieredModel{
		newTier(0.05, "、。ー「」（）・　"),
		newTier(0.45, codeRange(japanese.EUCJP, 0xA4A1, 0xA5F6, 0xA1)),
		newTier(0.30, frequentInBoth+frequentTraditional+commonInBoth+commonTraditional),
		newTier(0.20, codeRange(japanese.EUCJP, 0xB0A1, 0xCFD3, 0xA1)),
	}
}

func koreanModel() tieredModel {
	return tieredModel{
		newTier(0.90, commonHangul),
		newTier(0.10, codeRange(korean.EUCKR, 0xB0A1, 0xC8FE, 0xA1)),
	}
}
