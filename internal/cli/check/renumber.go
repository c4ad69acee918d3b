package check

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/width"
)

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	digits = pattern(`[0-9０-９]+`)
	// pathLike leaves out L, for the sake of L3..L5.
	pathLike = pattern(`[\w./\\+~-]*(?:[./\\][A-KM-Za-z_]|%[[:xdigit:]]{2})[\w./\\%+~-]*`)
	// otherWord is a word before a number, as in a link's text "a.py for Python 3". lineWord is one that makes it a line.
	otherWord = pattern(`[\p{Latin}\p{Cyrillic}] +$`)
	lineWord  = pattern(`(?i)(?:lines?|ln|строк\pL*|стр) +$`)
	rangeMark = pattern(`^(?:C\d+|:\d+)?[-–~]L?$`)
	// numberedRow is "12: text", "12 | text", "12 text" or "a.py:12: text".
	numberedRow = pattern(`^[\s>]*(?:\S*[^\s\d]\S*?:)??(\d+)(?:\s*[:：|│→]|\s|$)\s*(.*?)\s*$`)
)

// number is a run of digits in a document's text.
type number struct{ start, end, value int }

func numberAt(t text, start, end int) number {
	value, _ := strconv.Atoi(width.Fold.String(t.string[start:end])) // one that overflows is no line
	return number{start, end, value}
}

// renumber returns the edits that take a citation to the one place of its quote, or nil if the shift is not certain.
func renumber(t text, c Citation) []edit {
	place, numbers := c.Places[0], numberedRows(t, c)
	quoted := Range{c.Start, c.Start + place.End - place.Start}
	if numbers != nil {
		quoted = Range{numbers[0].value, numbers[0].value + place.End - place.Start}
	}
	// Lines that the quote does not show may have been added or removed.
	if c.Start < quoted.Start || c.End > quoted.End || numbers == nil && c.End != c.Start && c.End != quoted.End {
		return nil
	}
	for i, span := range c.mention.Spans {
		lines := c.Range
		if len(c.mention.Spans) > 1 { // one for each row of a fence
			lines = Range{c.Start + i, c.Start + i}
		}
		found := lineNumbers(t, span, c.mention.Written, lines)
		if found == nil {
			return nil
		}
		numbers = append(numbers, found...)
	}
	slices.SortFunc(numbers, func(a, b number) int { return a.start - b.start })
	var edits []edit
	for _, n := range slices.Compact(numbers) {
		with := strconv.Itoa(n.value + place.Start - quoted.Start)
		if t.string[n.start] >= utf8.RuneSelf {
			with = width.Widen.String(with)
		}
		edits = append(edits, edit{n.start, n.end, with})
	}
	return edits
}

// lineNumbers returns the numbers in a span that say the given lines. A link says them in its text and in its target.
func lineNumbers(t text, span [2]int, written string, lines Range) []number {
	masked := maskPaths(t.string[span[0]:span[1]], written)
	label, target, isLink := strings.Cut(masked, "](")
	if !isLink {
		return rangeIn(t, span[0], masked, lines)
	}
	numbers := rangeIn(t, span[0], label, lines)
	if numbers != nil {
		before := label[:numbers[0].start-span[0]]
		if otherWord().MatchString(before) && !lineWord().MatchString(before) {
			numbers = nil
		}
	}
	target = target[strings.Index(target, "#")+1:]
	return append(numbers, rangeIn(t, span[1]-len(target), target, lines)...)
}

// maskPaths overwrites the paths in a span, whose digits are no lines.
func maskPaths(span, written string) string {
	mask := func(name string) string { return strings.Repeat("_", len(name)) }
	masked := []byte(pathLike().ReplaceAllStringFunc(span, mask))
	for _, name := range []string{written, path.Base(slashed(written))} {
		for i, b := range []byte(strings.ReplaceAll(span, name, mask(name))) {
			if b == '_' {
				masked[i] = b
			}
		}
	}
	return string(masked)
}

// rangeIn returns the first number that is the start of lines, and the one that ends its range. part is the text at offset.
func rangeIn(t text, offset int, part string, lines Range) []number {
	var found []number
	previous := -1
	for _, at := range digits().FindAllStringIndex(part, -1) {
		n := numberAt(t, offset+at[0], offset+at[1])
		isColumn := previous >= 0 && previous+1 == at[0] && strings.ContainsRune(":C", rune(part[previous]))
		endsCaption := found != nil && found[0].start == offset && strings.HasPrefix(part[at[1]:], ":") // 12:14:a.py
		previous = at[1]
		switch {
		case isColumn && !endsCaption:
		case found == nil && n.value == lines.Start:
			found = []number{n}
		case found == nil:
		case endsCaption, n.value == lines.End && lines.End != lines.Start, rangeMark().MatchString(part[found[0].end-offset : at[0]]):
			return append(found, n)
		default:
			return found
		}
	}
	return found
}

// numberedRows returns the numbers before the lines of a citation's fence, and those of its empty rows.
func numberedRows(t text, c Citation) []number {
	const (
		maxLead     = 6 // lines from a citation to its fence's first row
		maxRowBytes = 2000
	)
	var numbers []number
	wanted := strings.Split(c.Quote, "\n")
	for at := c.Line; at < len(t.starts) && (numbers != nil || at <= c.Line+maxLead); at++ {
		line := t.line(at)
		if len(line) > maxRowBytes {
			return nil
		}
		row := numberedRow().FindStringSubmatchIndex(line)
		switch {
		case row != nil && len(wanted) > 0 && line[row[4]:row[5]] == wanted[0]:
			wanted = wanted[1:]
		case row != nil && numbers != nil && row[4] == row[5]:
		case numbers == nil && !strings.Contains(line, wanted[0]):
			continue
		case len(wanted) > 0:
			return nil
		default:
			return numbers
		}
		numbers = append(numbers, numberAt(t, t.starts[at-1]+row[2], t.starts[at-1]+row[3]))
	}
	return numbers
}
