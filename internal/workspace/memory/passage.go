package memory

import (
	"strings"
	"unicode/utf8"

	"spoor/internal/lib/clip"
)

const maxPassageBytes = 1200

// passage is what a search returns: a paragraph or a list item, with the heading right above it.
type passage struct {
	line int
	text string
}

func passages(text string) []passage {
	var all []passage
	start, at, first, number, onlyHeadings := 0, 0, 1, 1, true
	flush := func() {
		if piece := strings.TrimSpace(text[start:at]); piece != "" {
			all = append(all, passage{first, piece})
		}
		start, first, onlyHeadings = at, number, true
	}
	for line := range strings.Lines(text) {
		blank, heading := strings.TrimSpace(line) == "", strings.HasPrefix(line, "#")
		item := strings.HasPrefix(line, "- ") || strings.HasPrefix(line, "* ")
		if (blank || heading || item) && !onlyHeadings || at-start+len(line) > maxPassageBytes {
			flush()
		}
		for len(line) > maxPassageBytes {
			end := breakAt(line)
			at, line = at+end, line[end:]
			flush()
		}
		if blank && start == at {
			start, first = at+len(line), number+1
		}
		at, number, onlyHeadings = at+len(line), number+1, onlyHeadings && (blank || heading)
	}
	flush()
	return all
}

// breakAt finds where to split a long line of valid UTF-8: after a space or punctuation if it can.
func breakAt(line string) int {
	start := clip.Bytes(line, maxPassageBytes)
	if gap := strings.LastIndexAny(start, " 。，；"); gap > maxPassageBytes/2 {
		_, size := utf8.DecodeRuneInString(line[gap:])
		return gap + size
	}
	return len(start)
}
