package check

import (
	"sort"
	"strings"
)

// text is a document's characters, and the offset at which each of its lines starts.
type text struct {
	string
	starts []int
}

func newText(s string) text {
	t, at := text{string: s}, 0
	for line := range strings.Lines(s) {
		t.starts = append(t.starts, at)
		at += len(line)
	}
	t.starts = append(t.starts, at)
	return t
}

// lineAt counts from 1.
func (t text) lineAt(offset int) int { return sort.SearchInts(t.starts, offset+1) }

// line returns a line with its end, or "" if the text has no such line.
func (t text) line(number int) string {
	if number < 1 || number >= len(t.starts) {
		return ""
	}
	return t.string[t.starts[number-1]:t.starts[number]]
}
