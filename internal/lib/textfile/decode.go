package textfile

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode is for the files that users write for Spoor. It drops a byte-order mark, and turns UTF-16 that has one into
// UTF-8. Other bytes pass unchanged, so that the caller can say where they are not UTF-8.
func Decode(raw []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // bad UTF-16 becomes U+FFFD, not an error
	return text
}
