// Package textfile turns files, as people save them, into numbered lines of UTF-8.
// It says how it chose an encoding, so that nothing is misread silently.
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
)

// Basis is the reason why a file is read in some encoding.
type Basis int

// The reasons, from the surest to the least sure.
const (
	ValidUTF8   Basis = iota // which includes ASCII
	Marked                   // by a byte-order mark
	Configured               // by the encoding setting
	Guessed                  // from the content, with confidence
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
		return "not UTF-8; encoding guessed as " + e.Name
	case DamagedUTF8:
		return "some bytes are not valid UTF-8 and show as \uFFFD; if the file is in another encoding, the user can name it in the `encoding` setting"
	case Unknown:
		return "not UTF-8, and cannot tell its encoding: unknown bytes show as \uFFFD; the user can name it in the `encoding` setting"
	default:
		return ""
	}
}

// CheckEncoding reports whether name can be the encoding setting. The empty name means no setting.
func CheckEncoding(name string) error {
	_, err := ParseSetting(name)
	return err
}

// ParseSetting returns the encoding that a setting names. For "" and UTF-8, which is
// always tried first, that is the zero Encoding.
func ParseSetting(name string) (Encoding, error) {
	key := settingKey(name)
	if key == "" || key == "utf8" || key == "utf8sig" {
		return Encoding{}, nil
	}
	for _, known := range settings() {
		for spelling := range strings.FieldsSeq(known.spellings) {
			if settingKey(spelling) == key {
				official, _, _ := strings.Cut(known.spellings, " ")
				return Encoding{Name: official, Basis: Configured, codec: known.codec}, nil
			}
		}
	}
	return Encoding{}, fmt.Errorf("unknown encoding %q: use a name such as big5, gbk, cp1251, koi8-r, shift_jis, euc-kr, latin-1 or utf-16le", name)
}

func settingKey(name string) string {
	key := strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
	return strings.Replace(key, "windows", "cp", 1)
}

type setting struct {
	spellings string // the first is the one shown
	codec     encoding.Encoding
}

func settings() []setting {
	return []setting{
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
		{utf16LE + " utf-16", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
		{utf16BE, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
	}
}
