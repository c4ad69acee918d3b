package devbench

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// showName percent-encodes whatever in a name could forge a row, pass for a separator or
// break UTF-8. The result opens the file too, since looseKey is applied to shown names.
func showName(name string) string {
	if !strings.ContainsFunc(name, unsafeToShow) {
		return name
	}
	var shown strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if unsafeToShow(r) {
			for _, b := range []byte(name[:size]) {
				fmt.Fprintf(&shown, "%%%02X", b)
			}
		} else {
			shown.WriteRune(r)
		}
		name = name[size:]
	}
	return shown.String()
}

func unsafeToShow(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7F || r == '\\'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// looseKey is the same for names that look the same: composed or not, with any kind of space.
// Spaces beside Chinese or Japanese do not count, since models put them around Latin letters and digits.
func looseKey(name string) string {
	if isASCII(name) {
		return name
	}
	runes := []rune(norm.NFC.String(name))
	unspaced := func(i int) bool {
		return i >= 0 && i < len(runes) && unicode.In(runes[i], unicode.Han, unicode.Hiragana, unicode.Katakana)
	}
	var key strings.Builder
	for i, r := range runes {
		if !unicode.Is(unicode.Zs, r) {
			key.WriteRune(r)
		} else if !unspaced(i-1) && !unspaced(i+1) {
			key.WriteByte(' ')
		}
	}
	return key.String()
}

// canonicalKey is the same for all spellings of a path that some file system takes for one file.
// Case is folded everywhere, macOS skips invisible characters, and Windows drops trailing dots
// and spaces and reads a colon as the start of a stream's name.
func canonicalKey(path string) string {
	if !isASCII(path) {
		path = strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Cf, r) {
				return -1
			}
			return unicode.ToUpper(r)
		}, norm.NFKC.String(path))
	}
	path = strings.ToLower(path)
	if !strings.ContainsAny(path, ": ") && !strings.Contains(path, "./") && !strings.HasSuffix(path, ".") {
		return path
	}
	names := strings.Split(path, "/")
	for i, name := range names {
		name, _, _ = strings.Cut(name, ":")
		names[i] = strings.TrimRight(name, ". ")
	}
	return strings.Join(names, "/")
}

// join is path.Join for a clean folder and one name.
func join(folder, name string) string {
	if folder == "." {
		return name
	}
	return folder + "/" + name
}

// within reports whether a clean relative path is folder or lies below it.
func within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return folder == "." || ok && (rest == "" || rest[0] == '/')
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
