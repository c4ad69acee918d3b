package textfile

import (
	"math"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// confidence is how much likelier than every other reading a guess must be, as a natural
// logarithm: about 400 times.
const confidence = 6

// A reading explains bytes as some language in some encoding. Those without a name are never
// chosen: they are there so that Korean, say, does not pass for Chinese.
type reading struct {
	name  string
	codec encoding.Encoding
	// surprise is minus the logarithm of the chance of a decoded word.
	surprise func(word string) float64
}

// readings has the cheap ones first, since a reading is dropped as soon as it is too far behind.
var readings = sync.OnceValue(func() []reading {
	russian, japaneseText := newRussian().surprise, japaneseModel().surprise
	return []reading{
		{"", charmap.ISO8859_1, accentedLatin},
		{"", charmap.ISO8859_1, smallAlphabet},
		{"", charmap.ISO8859_1, largeAlphabet},
		{"GBK", simplifiedchinese.GB18030, simplifiedModel().surprise},
		{"Big5", traditionalchinese.Big5, traditionalModel().surprise},
		{"CP1251", charmap.Windows1251, russian},
		{"", charmap.KOI8U, russian},
		{"", charmap.CodePage866, russian},
		{"", charmap.ISO8859_5, russian},
		{"", japanese.ShiftJIS, japaneseText},
		{"", japanese.EUCJP, japaneseText},
		{"", korean.EUCKR, koreanModel().surprise},
	}
})

// guess names the encoding of words if one of ours explains them far better than anything else.
func guess(words [][]byte) (Encoding, bool) {
	var best reading
	least, secondLeast := math.Inf(1), math.Inf(1)
	for _, candidate := range readings() {
		switch total := candidate.total(words, least+confidence); {
		case total < least:
			best, least, secondLeast = candidate, total, least
		case total < secondLeast:
			secondLeast = total
		}
	}
	if best.name == "" || secondLeast-least < confidence {
		return Encoding{}, false
	}
	return Encoding{Name: best.name, Basis: Guessed, codec: best.codec}, true
}

// total is the surprise of all words, or infinity once that is past limit.
func (r reading) total(words [][]byte, limit float64) float64 {
	decoder := r.codec.NewDecoder()
	text := make([]byte, 3*sampleSize) // no byte decodes to more than three
	total := 0.0
	for _, word := range words {
		n, _, err := decoder.Transform(text, word, true)
		if total += r.surprise(string(text[:n])); err != nil || total > limit {
			return math.Inf(1)
		}
	}
	return total
}

// Surprises that the models share. Each model prices every byte of a word, ASCII too,
// because a double-byte encoding takes some ASCII bytes as part of its characters.
const (
	asciiSurprise      = 3.2
	impossibleSurprise = 25.0
)

// accentedLatin stands for the Western and Central European code pages: few high bytes, among letters.
func accentedLatin(word string) float64 {
	total, run := 0.0, 0
	for _, r := range word {
		if r < utf8.RuneSelf {
			total, run = total+asciiSurprise, 0
			continue
		}
		total += 2.8 + 1.5*float64(min(run, 3))
		run++
	}
	return total
}

// smallAlphabet stands for Greek, Hebrew and the like, whose letters of one case share 32 codes.
func smallAlphabet(word string) float64 {
	total, block := 0.0, rune(0)
	for _, r := range word {
		total += math.Log(32)
		if block != 0 && r/32 != block {
			total += 2
		}
		block = r / 32
	}
	return total
}

// largeAlphabet stands for Thai, Arabic and anything else that spreads over the high bytes.
func largeAlphabet(word string) float64 {
	return float64(utf8.RuneCountInString(word)) * math.Log(64)
}
