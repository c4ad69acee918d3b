package codesearch

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

const (
	maxLineBytes    = 4096
	windowBytes     = 400
	maxContextBytes = 160
	maxCommentLines = 2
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

// withContext adds to a declaration its comment, if that is short enough to show whole,
// or else the next line, if that holds the docstring or the value.
func withContext(hit Hit, text []byte, line sourceLine, lang language) Hit {
	if line.kind == statement {
		return hit
	}
	for offset := line.offset; offset > 0 && len(hit.Before) <= maxCommentLines; {
		offset = bytes.LastIndexByte(text[:offset-1], '\n') + 1
		above, _ := lineAt(text, offset)
		if len(above) > maxContextBytes || !startsComment(bytes.TrimSpace(above), lang) {
			break
		}
		hit.Before = slices.Insert(hit.Before, 0, Line{line.number - len(hit.Before) - 1, string(above)})
	}
	if len(hit.Before) > maxCommentLines {
		hit.Before = nil
	}
	_, next := lineAt(text, line.offset)
	below, _ := lineAt(text, next)
	valueFollows := line.kind != function && line.kind != typeName && hasAnySuffix(line.text, "=", "(", "[", "{", "\\")
	if body := bytes.TrimSpace(below); hit.Before == nil && len(body) > 3 && len(below) <= maxContextBytes &&
		(valueFollows || hasAnyPrefix(body, `"""`)) {
		hit.After = []Line{{line.number + 1, string(below)}}
	}
	return hit
}
