package terminal

import (
	"strings"
)

// markdown draws a model's text behind the margin as it arrives: headings, lists, fences, tables and emphasis.
// It drops only markers, so no word is hidden. Links and HTML stay as they are written.
//
// It is not a CommonMark parser: those need the whole text first, and make __init__.py bold.
type markdown struct {
	screen

	// pending is the part of the current line that is not drawn yet.
	pending string
	// line is nil until the start of the current line has shown what kind it is.
	line   *quote
	inline inline
	fence  fence
	// table holds lines until the last one is known, since that may widen a column.
	table []string
}

func (m *markdown) write(text string) {
	for line := range strings.Lines(Safe(text)) {
		line, whole := strings.CutSuffix(line, "\n")
		m.pending += line
		m.draw(whole)
	}
}

// pause leaves the cursor on a clean line. The text may go on afterwards.
func (m *markdown) pause() {
	if m.line != nil {
		m.line.end()
	}
}

// end draws all that was held back.
func (m *markdown) end() {
	if m.pending != "" || m.line != nil {
		m.draw(true)
	}
	m.drawTable()
}

// holdsTable reports whether text is arriving while the cursor waits on a clean line.
func (m *markdown) holdsTable() bool { return len(m.table) > 0 }

// draw draws as much of the current line as is certain.
func (m *markdown) draw(whole bool) {
	if m.line == nil && !m.begin(whole) {
		return
	}
	spans, rest := []span{{Cyan, m.pending}}, ""
	if m.fence.marker == "" {
		spans, rest = m.inline.parse(m.pending, whole)
	}
	m.pending = rest
	m.line.writeSpans(spans)
	if whole {
		m.line.endLine()
		m.line = nil
	}
}

// begin opens a row for the current line. It returns false if the line needs none, or cannot tell yet.
func (m *markdown) begin(whole bool) bool {
	line := m.pending
	text := strings.TrimLeft(line, " \t")
	indent := line[:len(line)-len(text)]
	isTableRow := strings.HasPrefix(text, "|") && m.fence.marker == ""
	mayBeFence := strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~")
	onlyMarkers := strings.Trim(text, " \t#*+-_`~.)0123456789") == ""
	if !whole && (isTableRow || mayBeFence || onlyMarkers) {
		return false
	}
	if isTableRow {
		m.table, m.pending = append(m.table, text), ""
		return false
	}
	m.drawTable()
	m.inline = inline{paint: m.paint}
	inFence := m.fence.marker != ""
	switch marker, rest, _ := strings.Cut(text, " "); {
	case m.fence.crosses(line):
		m.pending = strings.TrimSpace(strings.TrimLeft(text, "`~"))
		if strings.Trim(m.pending, "abcdefghijklmnopqrstuvwxyz+#") == "" { // at most the name of a language
			m.pending = ""
			return false
		}
		m.open(indent, "")
	case inFence:
		m.pending = strings.TrimPrefix(line, m.fence.indent)
		m.open(m.fence.indent, "  ")
	case whole && isRule(text):
		m.open("", "")
		m.pending, m.inline.style = strings.Repeat("─", min(m.line.room, 20)), Dim
	case rest != "" && len(marker) <= 6 && strings.Trim(marker, "#") == "" && bool(m.paint):
		m.pending, m.inline.style = rest, Bold
		m.open(indent, "")
	case rest != "" && (marker == "-" || marker == "*"):
		m.pending = rest
		m.open(indent, "• ")
	case rest != "" && (marker == "+" || isOrdinal(marker)): // a plus may be a line of a diff
		m.pending = rest
		m.open(indent, marker+" ")
	default:
		m.pending = text
		m.open(indent, "")
	}
	return true
}

// open starts a line whose further rows hang under its text.
func (m *markdown) open(indent, bullet string) {
	depth := min(len(strings.ReplaceAll(indent, "\t", "    ")), m.columns/4)
	lead := margin + strings.Repeat(" ", depth)
	if Width(lead+bullet) > m.columns/2 { // a row that the terminal wraps would lose its margin
		lead, bullet, m.pending = margin, "", bullet+m.pending
	}
	m.line = newQuote(m.w, m.paint, m.columns, lead+bullet, lead+strings.Repeat(" ", Width(bullet)))
}

func isRule(text string) bool {
	text = strings.TrimRight(text, " \t")
	return len(text) >= 3 && runOf(text) == text && strings.ContainsAny(text, "-*_")
}

func isOrdinal(marker string) bool {
	end := strings.TrimLeft(marker, "0123456789")
	return end != marker && (end == "." || end == ")")
}

// fence follows the code fences of a text. Its marker is empty outside one.
type fence struct{ indent, marker string }

// crosses takes the next line, and reports whether that opens or closes a fence.
func (f *fence) crosses(line string) bool {
	text := strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return false
	}
	marker := runOf(text)
	switch info := strings.TrimSpace(text[len(marker):]); {
	case f.marker == "" && (marker[0] == '~' || !strings.Contains(info, "`")):
		*f = fence{line[:len(line)-len(text)], marker}
	case f.marker != "" && strings.HasPrefix(marker, f.marker) && info == "":
		*f = fence{}
	default:
		return false
	}
	return true
}
