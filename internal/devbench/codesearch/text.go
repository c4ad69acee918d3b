package codesearch

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isUpper(b byte) bool  { return 'A' <= b && b <= 'Z' }
func isLower(b byte) bool  { return 'a' <= b && b <= 'z' }
func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return isLower(b | 0x20) }

func isNameByte(b byte) bool { return isLetter(b) || isDigit(b) || b == '_' || b >= utf8.RuneSelf }

func lower(b byte) byte {
	if isUpper(b) {
		return b | 0x20
	}
	return b
}

// lineAt returns the line that starts at offset, without its end, and the offset of the next line.
func lineAt(text []byte, offset int) (line []byte, next int) {
	line, next = text[offset:], len(text)
	if end := bytes.IndexByte(line, '\n'); end >= 0 {
		line, next = line[:end], offset+end+1
	}
	if n := len(line); n > 0 && line[n-1] == '\r' {
		line = line[:n-1]
	}
	return line, next
}

func hasAnyPrefix[T string | []byte](text T, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

func hasAnySuffix[T string | []byte](text T, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// listed reports whether word is in list, whose words are each between two spaces.
func listed(list, word string) bool { return strings.Contains(list, " "+word+" ") }

func skipSpaces(text []byte, at int) int {
	for at < len(text) && (text[at] == ' ' || text[at] == '\t') {
		at++
	}
	return at
}

func skipName(text []byte, at int) int {
	for at < len(text) && isNameByte(text[at]) {
		at++
	}
	return at
}

// squash makes max_retries, MaxRetries and MAX-RETRIES the same.
func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
