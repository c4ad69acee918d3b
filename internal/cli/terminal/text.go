// Package terminal shows turns to a person.
//
// While a turn runs, a [Progress] prints its tool calls and a status line; a [Stream] also prints the reply as it
// arrives. [Approver] asks at the keyboard whether a call may run. [PrintTurn] prints the finished turn: the answer,
// the cited lines and the verdict. [WriteMarkdown] writes the same for a page.
//
// Text from models, tools and files is untrusted. [Safe] and [Line] escape its control characters, and it is
// printed behind a margin wherever it could be mistaken for Spoor's own output.
package terminal

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"spoor/internal/lib/plainjson"
)

// isControl reports whether a character moves the cursor, reorders text or otherwise acts on a terminal.
func isControl(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029')
}

// Safe escapes control characters. Newlines and tabs stay.
func Safe(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case !isControl(r):
			out.WriteRune(r)
		case r < 0x100:
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// Line makes text one safe line of at most the given columns. 0 is no limit.
func Line(text string, columns int) string {
	return clip(strings.Join(strings.Fields(Safe(text)), " "), columns)
}

// clip cuts a line to the given columns. 0 is no limit.
func clip(line string, columns int) string {
	// Counting bytes first spares most runs the library's 2 MB table.
	if columns <= 0 || len(line) <= columns || Width(line) <= columns {
		return line
	}
	used := 0
	for at, r := range line {
		used += runeWidth(r)
		if used >= columns {
			return line[:at] + "…"
		}
	}
	return line
}

// Width returns how many columns text takes.
func Width(text string) int {
	columns := 0
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

// runeWidth ignores the locale: the library's default makes │ and Cyrillic wide in a Chinese one, and few terminals do.
func runeWidth(r rune) int {
	if r == '\u00ad' { // terminals draw a soft hyphen, and a row that is counted short wraps without its margin
		return 1
	}
	return (&runewidth.Condition{StrictEmojiNeutral: true}).RuneWidth(r)
}

// WriteJSON writes indented JSON, with control characters escaped.
func WriteJSON(w io.Writer, value any) error {
	var document strings.Builder
	encoder := plainjson.NewEncoder(&document)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(w, escape(document.String(), isControl))
	return err
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Columns returns a terminal's width, or 120 if it is unknown.
func Columns(stream any) int {
	return cmp.Or(measure(stream), 120)
}

// HasSize reports whether a stream is a terminal that knows its width. One in a container may not.
func HasSize(stream any) bool { return measure(stream) > 0 }

func measure(stream any) int {
	if file, ok := stream.(*os.File); ok {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil {
			return columns
		}
	}
	return 0
}

// Colour is a style, as an ANSI parameter.
type Colour string

// The styles in use.
const (
	Bold   Colour = "1"
	Dim    Colour = "2"
	Italic Colour = "3"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
	Cyan   Colour = "36"
)

// and returns both styles at once.
func (c Colour) and(other Colour) Colour {
	if c == "" {
		return other
	}
	return c + ";" + other
}

// Paint colours text. It is true only for a terminal that wants colour.
type Paint bool

// PaintFor returns the Paint for a stream.
func PaintFor(stream any) Paint {
	return Paint(IsTerminal(stream) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// With returns text in a colour.
func (p Paint) With(colour Colour, text string) string {
	if !p || colour == "" || text == "" {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// Complain writes the message of an error.
func Complain(w io.Writer, message string) {
	fmt.Fprintln(w, PaintFor(w).With(Red, "spoor:"), Safe(strings.TrimSpace(message)))
}

// Table writes rows in columns that line up, wide characters included. Cells must be safe lines.
func Table(w io.Writer, rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], Width(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-Width(cell)+2))
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}
