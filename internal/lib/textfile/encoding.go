// Package textfile turns files, as people save them, into UTF-8.
//
// A [Scanner] reads a project's file as numbered lines. It chooses the [Encoding] by a byte-order mark, then valid
// UTF-8, then the `encoding` setting, then a guess, and says which, so that nothing is misread silently.
// [Decode] reads the files that users write for Spoor itself, and never guesses.
package textfile

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Basis is the reason why a file is read in some encoding.
type Basis int

// The reasons, from the surest to the least sure.
const (
	ValidUTF8   Basis = iota // which includes ASCII
	Marked                   // by a byte-order mark
	Configured               // by the encoding setting
	Guessed                  // from the content
	DamagedUTF8              // UTF-8 with some bytes that are not
	Unknown                  // only the ASCII parts are readable
)

// Encoding is how one file is read.
type Encoding struct {
	Name  string // empty when Basis is Unknown
	Basis Basis
	codec encoding.Encoding // nil when the bytes are passed on as they are
}

// Note is what a reader of the text must be told, or "" when there is no doubt.
func (e Encoding) Note() string {
	switch e.Basis {
	case Configured:
		return "read as " + e.Name + ", by the `encoding` setting"
	case Guessed:
		return "not UTF-8; encoding guessed as " + e.Name + "; if that is wrong, the user can name it in the `encoding` setting"
	case DamagedUTF8:
		return "some bytes are not valid UTF-8 and show as \uFFFD; if the file is in another encoding, the user can name it in the `encoding` setting"
	case Unknown:
		return "not UTF-8, and cannot tell its encoding: unknown bytes show as \uFFFD; the user can name it in the `encoding` setting"
	default:
		return ""
	}
}

// ParseSetting returns the encoding that a setting names. For "" that is the zero Encoding.
func ParseSetting(name string) (Encoding, error) {
	key := settingKey(name)
	if key == "" {
		return Encoding{}, nil
	}
	for _, known := range settings() {
		for spelling := range strings.FieldsSeq(known.spellings) {
			if settingKey(spelling) == key {
				return known.encoding(), nil
			}
		}
	}
	return Encoding{}, fmt.Errorf("unknown encoding %q: use a name such as big5, gbk, cp1251, koi8-r, shift_jis, euc-kr, latin-1 or utf-16le", name)
}

// Settings returns every encoding that the setting can name.
func Settings() []Encoding {
	var all []Encoding
	for _, known := range settings() {
		all = append(all, known.encoding())
	}
	return all
}

var keySpelling = strings.NewReplacer("-", "", "_", "", " ", "", "windows", "cp")

func settingKey(name string) string { return keySpelling.Replace(strings.ToLower(name)) }

type setting struct {
	spellings string // the first is the one shown
	codec     encoding.Encoding
}

func (s setting) encoding() Encoding {
	name, _, _ := strings.Cut(s.spellings, " ")
	return Encoding{Name: name, Basis: Configured, codec: s.codec}
}

func settings() []setting {
	return []setting{
		{"UTF-8 utf-8-sig", unicode.UTF8},
		{"Big5 cp950 big5-hkscs", traditionalchinese.Big5},
		{"GBK gb2312 cp936 euc-cn", simplifiedchinese.GB18030},
		{"GB18030", simplifiedchinese.GB18030},
		{"Shift_JIS sjis cp932 windows-31j", japanese.ShiftJIS},
		{"EUC-JP", japanese.EUCJP},
		{"EUC-KR cp949 uhc", korean.EUCKR},
		{"KOI8-R", charmap.KOI8R},
		{"KOI8-U", charmap.KOI8U},
		{"CP437 ibm437", charmap.CodePage437},
		{"CP850 ibm850", charmap.CodePage850},
		{"CP866 ibm866", charmap.CodePage866},
		{"CP874 tis-620", charmap.Windows874},
		{"CP1250", charmap.Windows1250},
		{"CP1251", charmap.Windows1251},
		{"CP1252 latin-1 iso-8859-1", charmap.Windows1252},
		{"CP1253", charmap.Windows1253},
		{"CP1254 iso-8859-9", charmap.Windows1254},
		{"CP1255", charmap.Windows1255},
		{"CP1256", charmap.Windows1256},
		{"CP1257", charmap.Windows1257},
		{"CP1258", charmap.Windows1258},
		{"ISO-8859-2 latin-2", charmap.ISO8859_2},
		{"ISO-8859-5", charmap.ISO8859_5},
		{"ISO-8859-7", charmap.ISO8859_7},
		{"ISO-8859-15 latin-9", charmap.ISO8859_15},
		{"MacRoman macintosh", charmap.Macintosh},
		{"MacCyrillic", charmap.MacintoshCyrillic},
		{utf16LE + " utf-16", littleEndian},
		{utf16BE, bigEndian},
	}
}

// Decode is for the files that users write for Spoor. It drops a byte-order mark, and turns UTF-16 that has one into
// UTF-8. Other bytes pass unchanged, so that the caller can say where they are not UTF-8.
func Decode(raw []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // bad UTF-16 becomes U+FFFD, not an error
	return text
}
