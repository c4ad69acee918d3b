package textfile

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"strings"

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
	text, _ := codec.NewDecoder().Bytes(head[:min(len(head), 1024)]) // compressed data fails well within that
	text = bytes.TrimSuffix(text, replacement)                       // head may end inside a character
	return !bytes.Contains(text, replacement) && !slices.ContainsFunc(text, isControl)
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
