package codesearch

import (
	"bytes"
	"unicode/utf8"
)

const (
	maxLineBytes    = 4096
	windowBytes     = 400
	maxContextBytes = 160
)

// newRow copies the line, or a window around column if the line is very long.
func newRow(number int, line []byte, column int) Row {
	row := Row{Number: number, Column: column}
	if len(line) > maxLineBytes {
		start := max(0, column-windowBytes/4)
		end := min(len(line), start+windowBytes)
		for start < column && !utf8.RuneStart(line[start]) {
			start++
		}
		for end > column && end < len(line) && !utf8.RuneStart(line[end]) {
			end--
		}
		line, row.Column, row.Clipped = line[start:end], column-start, true
	}
	row.Text = string(line)
	return row
}

// valueFollows reports whether a declaration's value begins on the next line.
func valueFollows(line sourceLine) bool {
	return line.kind != statement && line.kind != function && line.kind != typeName && hasAnySuffix(line.text, "=", "(", "[", "{", "\\")
}

// continuation returns the next line if a value begins there.
func continuation(text []byte, line sourceLine) []Row {
	_, next := lineAt(text, line.offset)
	if below, _ := lineAt(text, next); valueFollows(line) && len(bytes.TrimSpace(below)) > 3 && len(below) <= maxContextBytes {
		return []Row{newRow(line.number+1, below, 0)}
	}
	return nil
}
