package codesearch

import (
	"bytes"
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

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}
