package codesearch

import (
	"bytes"
	"unicode/utf8"
)

const (
	maxLineBytes    = 4096
	windowBytes     = 400
	maxContextBytes = 160
	hitsWithContext = 3
)

// newHit copies the line, or a window around column if the line is very long.
func newHit(path string, number int, line []byte, column int) Hit {
	hit := Hit{Path: path, Column: column}
	if len(line) > maxLineBytes {
		start := max(0, column-windowBytes/4)
		end := min(len(line), start+windowBytes)
		for start < column && !utf8.RuneStart(line[start]) {
			start++
		}
		for end > column && end < len(line) && !utf8.RuneStart(line[end]) {
			end--
		}
		line, hit.Column, hit.Clipped = line[start:end], column-start, true
	}
	hit.Line = Line{Number: number, Text: string(line)}
	return hit
}

// withContext adds the next line when a value begins there. Comments are left out: a small model would cite them instead.
func withContext(hit Hit, text []byte, line sourceLine) Hit {
	if line.kind == statement {
		return hit
	}
	_, next := lineAt(text, line.offset)
	below, _ := lineAt(text, next)
	valueFollows := line.kind != function && line.kind != typeName && hasAnySuffix(line.text, "=", "(", "[", "{", "\\")
	if body := bytes.TrimSpace(below); valueFollows && len(body) > 3 && len(below) <= maxContextBytes {
		hit.After = []Line{{line.number + 1, string(below)}}
	}
	return hit
}
