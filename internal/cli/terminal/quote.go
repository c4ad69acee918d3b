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

// hanging stands before the further rows of a line of Spoor's that holds a model's words, such as a warning.
const hanging = "  " + margin

// screen is a terminal to draw on.
type screen struct {
	w       io.Writer
	paint   Paint
	columns int
}

func screenOf(w io.Writer) screen { return screen{w, PaintFor(w), Columns(w)} }

// row draws one line. The rows that it wraps onto begin with rest.
func (s screen) row(first, rest string, spans ...span) {
	q := newQuote(s.w, s.paint, s.columns, first, rest)
	q.writeSpans(spans)
	q.endLine()
}

// quote writes text behind a margin as it arrives. It wraps rows itself, because a row that the
// terminal wrapped would have no margin, and could be made to look like a verdict.
type quote struct {
	w     io.Writer
	paint Paint
	// margin begins the next row, and rest all after it.
	margin, rest string
	// room is the width of a row's text, without the margin.
	room int

	open bool
	used int
	// word is held until its end shows whether it fits the row.
	word      []span
	wordWidth int
}

func newQuote(w io.Writer, paint Paint, columns int, first, rest string) *quote {
	return &quote{w: w, paint: paint, margin: first, rest: rest, room: max(columns-max(Width(first), Width(rest))-1, 2)}
}

func (q *quote) write(text string) { q.writeSpans([]span{{text: text}}) }

func (q *quote) writeSpans(spans []span) {
	for _, s := range spans {
		for _, r := range Safe(s.text) {
			q.writeRune(s.style, r)
		}
	}
}

func (q *quote) writeRune(style Colour, r rune) {
	switch r {
	case '\n':
		q.endLine()
	case ' ', '\t':
		q.putWord()
		spaces := 1
		if r == '\t' {
			spaces = min(4-q.used%4, q.room)
		}
		if q.used+spaces > q.room+1 { // the spare column takes one space, and no space is dropped
			q.endRow()
		}
		q.put(strings.Repeat(" ", spaces), spaces)
	default:
		width := runeWidth(r)
		breaksBefore := width == 2 && !strings.ContainsRune("，。、；：！？）」』", r) // as Chinese does
		if breaksBefore || q.wordWidth+width > q.room {
			q.putWord()
		}
		if len(q.word) == 0 || q.word[len(q.word)-1].style != style {
			q.word = append(q.word, span{style: style})
		}
		q.word[len(q.word)-1].text += string(r)
		q.wordWidth += width
	}
}

func (q *quote) putWord() {
	if len(q.word) == 0 {
		return
	}
	if q.used+q.wordWidth > q.room {
		q.endRow()
	}
	for _, s := range q.word {
		q.put(q.paint.With(s.style, s.text), Width(s.text))
	}
	q.word, q.wordWidth = q.word[:0], 0
}

func (q *quote) put(text string, width int) {
	if !q.open {
		text, q.margin, q.open = q.paint.With(Dim, q.margin)+text, q.rest, true
	}
	fmt.Fprint(q.w, text)
	q.used += width
}

// endLine ends a line of the text. An empty one gets a row too.
func (q *quote) endLine() {
	q.putWord()
	q.put("", 0)
	q.endRow()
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
	return slices.ContainsFunc(strings.Fields("verified: unverified: observed: not_found: stopped: warning: failed: onestep: searched:"),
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
