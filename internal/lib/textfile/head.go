package textfile

import (
	"bytes"
	"encoding/binary"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	utf16LE = "UTF-16LE"
	utf16BE = "UTF-16BE"

	// sniffSize is how much of a file decides whether it is text; git looks as far.
	sniffSize = 8000
)

// BinaryError says that a file is not text.
type BinaryError struct {
	Type string // a media type, such as image/png
}

func (e *BinaryError) Error() string { return "binary file (" + e.Type + ")" }

// sniff settles what the first bytes of a file can: a byte-order mark, which is skip bytes
// long, UTF-16 without one, or that it is binary. Otherwise it returns the zero Encoding.
func sniff(head []byte, setting Encoding) (found Encoding, skip int, err error) {
	if found, skip = byteOrderMark(head); skip > 0 {
		return found, skip, nil
	}
	head = head[:min(len(head), sniffSize)]
	hasNUL := bytes.IndexByte(head, 0) >= 0
	if setting.wide() && (hasNUL || !validUTF8Prefix(head)) {
		if units := countUnits(head, byteOrder(setting.Name)); units.impossible == 0 {
			return setting, 0, nil
		}
	}
	if hasNUL {
		if name := guessUTF16(head); name != "" {
			found, err = ParseSetting(name)
			found.Basis = Guessed
			return found, 0, err
		}
	}
	if hasNUL || bytes.HasPrefix(head, []byte("%PDF-")) || !validUTF8Prefix(head) && manyControls(head) {
		return Encoding{}, 0, &BinaryError{Type: mediaType(head)}
	}
	return Encoding{}, 0, nil
}

func (e Encoding) wide() bool { return e.Name == utf16LE || e.Name == utf16BE }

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
		return Encoding{utf16LE, Marked, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}, 2
	case starts("\xFE\xFF"):
		return Encoding{utf16BE, Marked, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}, 2
	}
	return Encoding{}, 0
}

// guessUTF16 names the byte order in which head is text, if only one clearly is.
func guessUTF16(head []byte) string {
	if len(head)%2 != 0 {
		return ""
	}
	little, big := countUnits(head, binary.LittleEndian), countUnits(head, binary.BigEndian)
	switch {
	case little.isText() && little.ascii > 2*big.ascii:
		return utf16LE
	case big.isText() && big.ascii > 2*little.ascii:
		return utf16BE
	}
	return ""
}

func byteOrder(name string) binary.ByteOrder {
	if name == utf16BE {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// units sorts the 16-bit units of what may be UTF-16.
type units struct{ all, ascii, newlines, impossible int }

// isText asks for mostly ASCII or for line ends, because NUL-separated ASCII words
// also decode without fault, as Chinese.
func (u units) isText() bool {
	return u.impossible == 0 && u.all >= 2 && (u.ascii*2 > u.all || u.newlines > 0 && u.newlines*1000 > u.all)
}

func countUnits(head []byte, order binary.ByteOrder) units {
	var count units
	afterHighSurrogate := false
	for ; len(head) >= 2 && count.impossible == 0; head = head[2:] {
		unit := order.Uint16(head)
		count.all++
		lowSurrogate := unit&0xFC00 == 0xDC00
		switch {
		case lowSurrogate != afterHighSurrogate, unit >= 0xFFFE, unit < 0xA0 && (unit >= 0x7F || isControl(byte(unit))):
			count.impossible++
		case unit == '\n' || unit == '\r':
			count.newlines++
			count.ascii++
		case unit < utf8.RuneSelf:
			count.ascii++
		}
		afterHighSurrogate = unit&0xFC00 == 0xD800
	}
	return count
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
