package textfile

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
)

const (
	// sampleSize bounds the work of a guess. chardet needs over 1,024 pairs of letters to be sure of an alphabet.
	sampleSize = 4096
	maxGuesses = 100_000
)

// guesses caches chardet's answers by the hash of the sample. A call takes over a millisecond, as it builds its
// tables anew, and every search reads every file. Its detector cannot be reused: after Reset it misses Shift_JIS.
var guesses = struct {
	sync.Mutex
	names map[[sha256.Size]byte]string
}{names: map[[sha256.Size]byte]string{}}

// guess returns the encoding that chardet names. One that we have no decoder for is Unknown.
func guess(sample []byte) Encoding {
	key := sha256.Sum256(sample)
	guesses.Lock()
	name, cached := guesses.names[key]
	guesses.Unlock()
	if !cached {
		name = chardet.Detect(sample).Encoding
		guesses.Lock()
		if len(guesses.names) >= maxGuesses {
			clear(guesses.names)
		}
		guesses.names[key] = name
		guesses.Unlock()
	}
	found, _ := ParseSetting(name)
	if found.codec == nil {
		return Encoding{Basis: Unknown}
	}
	found.Basis = Guessed
	return found
}

// sampleOf returns the first lines that are not ASCII. The others read the same in every encoding.
func sampleOf(text []byte) []byte {
	const maxLead = 100 // or the ASCII start of a long line would fill the sample
	var sample []byte
	for line := range bytes.Lines(text) {
		first := slices.IndexFunc(line, func(b byte) bool { return b >= utf8.RuneSelf })
		if first < 0 {
			continue
		}
		sample = append(sample, line[max(0, first-maxLead):]...)
		if len(sample) >= sampleSize {
			return sample[:sampleSize]
		}
	}
	return sample
}
