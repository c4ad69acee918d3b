package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// margin stands before each row of text that is not Spoor's own.
const margin = "│ "

// quote writes text behind a margin as it arrives. It wraps rows itself, because a row that the
// terminal wrapped would have no margin, and could be made to look like a verdict.
type quote struct {
	w io.Writer
	// margin begins the next row, and rest all after it. They are painted already.
	margin, rest string
	// room is the width of a row's text, without the margin.
	room int

	open bool
	used int
	// word is held until its end shows whether it fits the row.
	word      strings.Builder
	wordWidth int
}

func newQuote(w io.Writer, paint Paint, columns int, first, rest string) *quote {
	return &quote{w: w, margin: paint.With(Dim, first), rest: paint.With(Dim, rest), room: max(columns-Width(first)-1, 2)}
}

func (q *quote) write(text string) {
	for _, r := range Safe(text) {
		switch r {
		case '\n':
			q.putWord()
			q.put("", 0)
			q.endRow()
		case ' ', '\t':
			q.putWord()
			spaces := 1
			if r == '\t' {
				spaces = 4 - q.used%4
			}
			if q.used+spaces > q.room+1 { // the spare column takes one space, and no space is dropped
				q.endRow()
			}
			q.put(strings.Repeat(" ", spaces), spaces)
		default:
			width := runeWidth(r)
			if width == 2 || q.wordWidth+width > q.room { // Chinese breaks anywhere
				q.putWord()
			}
			q.word.WriteRune(r)
			q.wordWidth += width
		}
	}
}

func (q *quote) putWord() {
	if q.used+q.wordWidth > q.room {
		q.endRow()
	}
	if q.word.Len() > 0 {
		q.put(q.word.String(), q.wordWidth)
	}
	q.word.Reset()
	q.wordWidth = 0
}

func (q *quote) put(text string, width int) {
	if !q.open {
		text, q.margin, q.open = q.margin+text, q.rest, true
	}
	fmt.Fprint(q.w, text)
	q.used += width
}

func (q *quote) endRow() {
	if q.open {
		fmt.Fprintln(q.w)
	}
	q.open, q.used = false, 0
}

// end leaves the cursor on a clean line. More may be written afterwards.
func (q *quote) end() {
	q.putWord()
	q.endRow()
}

// printQuoted writes the words of a model or a tool. A pipe gets them as they are, after indent,
// unless one of their lines could be taken for Spoor's own.
func printQuoted(w io.Writer, indent, text string) {
	if IsTerminal(w) {
		q := newQuote(w, PaintFor(w), Columns(w), indent+margin, indent+margin)
		q.write(text)
		q.end()
		return
	}
	lines := strings.Split(Safe(text), "\n")
	if slices.ContainsFunc(lines, imitatesSpoor) {
		indent += margin
	}
	fmt.Fprintln(w, indent+strings.Join(lines, "\n"+indent))
}

// imitatesSpoor reports whether a line resembles a verdict, a warning or a cited line.
func imitatesSpoor(line string) bool {
	line = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || isInvisible(r) || unicode.IsMark(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(line))
	if afterNumber := strings.TrimLeft(line, "0123456789"); afterNumber != line && strings.IndexAny(afterNumber, "|│∣ǀ") == 0 {
		return true
	}
	return slices.ContainsFunc(strings.Fields("verified: unverified: observed: not_found: stopped: warning: failed: onestep:"),
		func(label string) bool { return beginsLike(line, label) })
}

// beginsLike is a prefix test in which a non-ASCII character matches any letter, so look-alikes need no table.
func beginsLike(line, label string) bool {
	at, same := 0, 0
	for _, r := range line {
		if r == rune(label[at]) {
			same++
		} else if r <= unicode.MaxASCII {
			return false
		}
		at++
		if at == len(label) {
			return same > 1
		}
	}
	return false
}

// isInvisible reports whether a character leaves no mark on the screen, or none that tells it from a space.
func isInvisible(r rune) bool {
	return !unicode.IsPrint(r) || r == '\u2800' || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
