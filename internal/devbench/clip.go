package devbench

import (
	"strings"
	"unicode/utf8"

	"spoor/internal/lib/excerpt"
)

const clipMark = "[…]"

// clipped is the part of a line that a row shows.
type clipped struct {
	text                string
	cutBefore, cutAfter bool
}

// clipLine keeps at most limit bytes of a line, around the byte at focus.
func clipLine[Text string | []byte](line Text, focus, limit int) clipped {
	start := max(0, min(focus-limit/3, len(line)-limit))
	end := min(len(line), start+limit)
	start, end = boundary(line, start, 1), boundary(line, end, -1)
	return clipped{strings.ToValidUTF8(string(line[start:end]), "\uFFFD"), start > 0, end < len(line)}
}

// boundary moves a cut by steps until it is between characters, and between tokens if that is
// near: a row that ended in "limit = 30" would support that quote, though the file says "limit = 3000".
func boundary[Text string | []byte](line Text, at, step int) int {
	if at == 0 || at == len(line) {
		return at
	}
	const reach = 40
	for moved := at; moved > 0 && moved < len(line) && (moved-at)*step <= reach; moved += step {
		if isSeparator(line[moved]) || isSeparator(line[moved-1]) {
			return moved
		}
	}
	for at > 0 && at < len(line) && !utf8.RuneStart(line[at]) {
		at += step
	}
	return at
}

func isSeparator(b byte) bool { return strings.IndexByte(" \t,;()[]{}", b) >= 0 }

// write ends a row. The marks stay outside the span, since they are not in the file.
func (c clipped) write(out *excerpt.Builder, path, version string, number int) {
	if c.cutBefore {
		out.WriteString(clipMark)
	}
	out.WriteLine(path, version, number, c.text)
	if c.cutAfter {
		out.WriteString(clipMark)
	}
	out.WriteByte('\n')
}
