// Package linediff compares two texts line by line.
package linediff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// The signs of a row.
const (
	Kept    = ' '
	Removed = '-'
	Added   = '+'
)

// Row is a changed line, or one of the three on each side of it.
type Row struct {
	Sign byte
	Text string
	// Old and New are its numbers in each text. In a text that lacks it, that is the number of the next line.
	Old, New int
}

// Compare returns the rows that lead from one text to the other. No line may hold a line break.
func Compare(before, after []string) []Row {
	var rows []Row
	var old, now int
	for line := range strings.Lines(string(diff.Diff("", join(before), "", join(after)))) {
		var count int
		if line[0] == '@' {
			_, _ = fmt.Sscanf(line, "@@ -%d,%d +%d", &old, &count, &now) // the library writes every header so
			old, now = max(old, 1), max(now, 1)
			continue
		}
		if old == 0 { // the names above the first hunk
			continue
		}
		rows = append(rows, Row{Sign: line[0], Text: strings.TrimSuffix(line[1:], "\n"), Old: old, New: now})
		if line[0] != Added {
			old++
		}
		if line[0] != Removed {
			now++
		}
	}
	return rows
}

func join(lines []string) []byte {
	if len(lines) == 0 {
		return nil
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

// Within returns the rows about the new text's lines from first to last. That includes the lines that they replaced.
func Within(rows []Row, first, last int) []Row {
	var kept []Row
	end := 0 // the last new line of the change that row i is in
	for i, row := range rows {
		if row.Sign != Removed {
			end = row.New
		} else if i == 0 || rows[i-1].Sign != Removed {
			end = row.New
			for j := i; j < len(rows) && rows[j].Sign != Kept; j++ {
				end = rows[j].New
			}
		}
		if row.New <= last && end >= first {
			kept = append(kept, row)
		}
	}
	return kept
}

// Before returns the old text's lines that the new text's from first to last are or replace.
// If they are all new and replace none, oldLast is less than oldFirst.
func Before(rows []Row, first, last int) (oldFirst, oldLast int) {
	oldFirst, oldLast = oldNumber(rows, first), oldNumber(rows, last+1)-1
	for _, row := range Within(rows, first, last) {
		if row.Sign == Removed {
			oldFirst = min(oldFirst, row.Old)
		}
	}
	// A line that is kept does not stand for those removed just above it.
	if at := slices.IndexFunc(rows, func(row Row) bool { return row.Sign == Kept && row.New == first }); at >= 0 {
		oldFirst = rows[at].Old
	}
	return oldFirst, oldLast
}

// oldNumber returns how many old lines are kept or removed above a line of the new text, plus one.
func oldNumber(rows []Row, line int) int {
	number := line
	for _, row := range rows {
		if row.New < line && row.Sign == Added {
			number--
		} else if row.New < line && row.Sign == Removed {
			number++
		}
	}
	return number
}
