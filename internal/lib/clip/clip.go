// Package clip shortens text without splitting a character.
package clip

import "strings"

// Bytes returns the start of text in at most limit bytes. Bytes that are not UTF-8 are dropped from it.
func Bytes(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), max(limit, 0))], "")
}

// Marked is Bytes with mark added if text is longer than limit.
func Marked(text string, limit int, mark string) string {
	if len(text) <= limit {
		return text
	}
	return Bytes(text, limit) + mark
}
