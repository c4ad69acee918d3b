package textfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	utf16LE = "UTF-16LE"
	utf16BE = "UTF-16BE"

	// sniffSize is how much of a file decides whether it is text; git looks as far.
	sniffSize = 8000
)

var (
	littleEndian = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	bigEndian    = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	replacement  = []byte("\uFFFD")
)

// BinaryError says that a file is not text.
type BinaryError struct {
	Type string // a media type, such as image/png
}

func (e *BinaryError) Error() string { return "binary file (" + e.Type + ")" }

// ErrUndecodable says that a file may be text, but has NUL bytes that neither the setting nor a guess explains.
var ErrUndecodable = errors.New("it has NUL bytes; if it is UTF-16 text, the user can name that in the `encoding` setting")

// sniff decides what the first bytes of a file can: a byte-order mark, which is skip bytes
// long, UTF-16 without one, or that it is binary. Otherwise it returns the zero Encoding.
func sniff(head []byte, setting Encoding) (found Encoding, skip int, err error) {
	if found, skip = byteOrderMark(head); skip > 0 {
		return found, skip, nil
	}
	head = head[:min(len(head), sniffSize)]
	hasNUL := bytes.IndexByte(head, 0) >= 0
	switch {
	case setting.isUTF16() && (hasNUL || !validUTF8Prefix(head)) && isUTF16Text(head, setting.codec):
		return setting, 0, nil
	case hasNUL && (isUTF16Text(head, littleEndian) || isUTF16Text(head, bigEndian)):
		if found = guess(head); found.isUTF16() {
			return found, 0, nil
		}
		// Short binary files are often valid UTF-16, but rarely have a line end in it.
		if bytes.Contains(head, []byte("\n\x00")) || bytes.Contains(head, []byte("\x00\n")) {
			return Encoding{}, 0, ErrUndecodable
		}
		fallthrough
	case hasNUL || bytes.HasPrefix(head, []byte("%PDF-")) || !validUTF8Prefix(head) && manyControls(head):
		return Encoding{}, 0, &BinaryError{Type: mediaType(head)}
	}
	return Encoding{}, 0, nil
}

func (e Encoding) isUTF16() bool { return e.Name == utf16LE || e.Name == utf16BE }

func byteOrderMark(head []byte) (Encoding, int) {
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case starts("\xEF\xBB\xBF"):
		return Encoding{"UTF-8", Marked, nil}, 3
	case starts("\xFF\xFE\x00\x00"):
		return Encoding{"UTF-32LE", Marked, utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)}, 4
	case starts("\x00\x00\xFE\xFF"):
		return Encoding{"UTF-32BE", Marked, utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)}, 4
	case starts("\xFF\xFE"):
		return Encoding{utf16LE, Marked, littleEndian}, 2
	case starts("\xFE\xFF"):
		return Encoding{utf16BE, Marked, bigEndian}, 2
	}
	return Encoding{}, 0
}

// isUTF16Text tells UTF-16 from a binary file: it decodes, and has no control characters.
func isUTF16Text(head []byte, codec encoding.Encoding) bool {
	if bytes.Contains(head, []byte{0, 0, 0}) { // most binaries have this, and need no decoding
		return false
	}
	decoder, decoded := codec.NewDecoder(), make([]byte, 128) // most binaries fail in the first piece
	for len(head) > 3 {
		size, used, _ := decoder.Transform(decoded, head, false)
		if bytes.Contains(decoded[:size], replacement) || slices.ContainsFunc(decoded[:size], isControl) {
			return false
		}
		head = head[max(used, 1):]
	}
	return true
}

// isControl is true of the control characters that text does not use.
func isControl(b byte) bool {
	return b < ' ' && (b < '\t' || b > '\r') && b != 0x1A && b != 0x1B
}

func manyControls(head []byte) bool {
	controls := 0
	for _, b := range head {
		if isControl(b) {
			controls++
		}
	}
	return controls*25 > len(head)
}

func mediaType(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("\x7FELF")):
		return "application/x-elf"
	case bytes.HasPrefix(head, []byte("SQLite format 3\x00")):
		return "application/vnd.sqlite3"
	}
	if detected := http.DetectContentType(head); !strings.HasPrefix(detected, "text/") {
		return detected
	}
	return "application/octet-stream"
}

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

// isASCII runs over every byte that is searched, hence the wide steps.
func isASCII(data []byte) bool {
	const highBits = 0x8080808080808080
	for ; len(data) >= 64; data = data[64:] {
		if (word(data)|word(data[8:])|word(data[16:])|word(data[24:])|
			word(data[32:])|word(data[40:])|word(data[48:])|word(data[56:]))&highBits != 0 {
			return false
		}
	}
	for _, b := range data {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func word(data []byte) uint64 { return binary.LittleEndian.Uint64(data) }

// wholeRunes is the length of data without a character that its end cuts short.
func wholeRunes(data []byte) int {
	for start := len(data) - 1; start >= 0 && start > len(data)-utf8.UTFMax; start-- {
		if utf8.RuneStart(data[start]) {
			if utf8.FullRune(data[start:]) {
				break
			}
			return start
		}
	}
	return len(data)
}

func validUTF8Prefix(data []byte) bool { return utf8.Valid(data[:wholeRunes(data)]) }
