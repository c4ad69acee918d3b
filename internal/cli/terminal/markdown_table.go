package terminal

import (
	"fmt"
	"slices"
	"strings"
)

const (
	columnGap = 2
	// narrowestColumn is the least that a column is squeezed to. Below it, wrapped cells are hard to read.
	narrowestColumn = 16
)

// drawTable draws the held lines: in columns if they fit, else as one block for each row.
func (m *markdown) drawTable() {
	lines := m.table
	m.table = nil
	if len(lines) < 3 || strings.Trim(lines[1], "|:- \t") != "" {
		for _, line := range lines {
			m.row(margin, margin, m.spansOf(line, "")...)
		}
		return
	}
	rows := [][][]span{m.cellsOf(lines[0], Bold)}
	for _, line := range lines[2:] {
		rows = append(rows, m.cellsOf(line, ""))
	}
	widths := fitColumns(rows, m.columns-Width(margin)-1)
	if widths == nil {
		m.drawBlocks(rows[0], rows[1:])
		return
	}
	var rule [][]span
	for _, width := range widths {
		rule = append(rule, []span{{Dim, strings.Repeat("─", width)}})
	}
	for _, row := range slices.Insert(rows, 1, rule) {
		m.drawCells(row, widths)
	}
}

func (m *markdown) spansOf(text string, style Colour) []span {
	spans, _ := (&inline{paint: m.paint, style: style}).parse(text, true)
	return spans
}

// cellsOf splits a row at each bar that is neither escaped nor in a code span.
func (m *markdown) cellsOf(line string, style Colour) (cells [][]span) {
	add := func(cell string) {
		cells = append(cells, m.spansOf(strings.Join(strings.Fields(strings.ReplaceAll(cell, `\|`, "|")), " "), style))
	}
	line = strings.TrimSpace(line)
	start := 1
	for at := 1; at < len(line); at++ {
		switch {
		case line[at] == '`':
			marker := runOf(line[at:])
			at += max(closing(line[at:], marker), len(marker)) - 1
		case line[at] == '|' && line[at-1] != '\\':
			add(line[start:at])
			start = at + 1
		}
	}
	if start < len(line) {
		add(line[start:])
	}
	return cells
}

// fitColumns narrows the widest columns until the table fits. It returns nil if that would break a word.
func fitColumns(rows [][][]span, room int) []int {
	var widths, least []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths, least = append(widths, 1), append(least, narrowestColumn)
			}
			text := textOf(cell)
			widths[i] = max(widths[i], min(Width(text), room+1))
			for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' || runeWidth(r) == 2 }) {
				least[i] = max(least[i], Width(word))
			}
		}
	}
	excess := columnGap*(len(widths)-1) - room
	for _, width := range widths {
		excess += width
	}
	for ; excess > 0; excess-- {
		widest := -1
		for i, width := range widths {
			if width > least[i] && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return nil
		}
		widths[widest]--
	}
	return widths
}

func textOf(spans []span) string {
	var text strings.Builder
	for _, s := range spans {
		text.WriteString(s.text)
	}
	return text.String()
}

// drawCells draws one row of a table, on as many rows of the screen as its fullest cell needs.
func (m *markdown) drawCells(cells [][]span, widths []int) {
	var screen []string
	var used []int
	left := 0
	for i, cell := range cells {
		plain := wrap(cell, false, widths[i])
		for n, text := range wrap(cell, m.paint, widths[i]) {
			if n == len(screen) {
				screen, used = append(screen, ""), append(used, 0)
			}
			screen[n] += strings.Repeat(" ", max(left-used[n], 0)) + text
			used[n] = left + Width(plain[n])
		}
		left += widths[i] + columnGap
	}
	for _, row := range screen {
		fmt.Fprintln(m.w, m.paint.With(Dim, margin)+strings.TrimRight(row, " "))
	}
}

func wrap(spans []span, paint Paint, width int) []string {
	var out strings.Builder
	q := &quote{w: &out, paint: paint, room: width}
	q.writeSpans(spans)
	q.end()
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

// drawBlocks draws each cell on a line of its own, after its column's heading.
func (m *markdown) drawBlocks(headings [][]span, rows [][][]span) {
	for n, row := range rows {
		if n > 0 {
			m.row(margin, margin)
		}
		for i := range max(len(row), len(headings)) {
			var line []span
			if i < len(headings) && len(headings[i]) > 0 {
				line = append(slices.Clone(headings[i]), span{Bold, ": "})
			}
			if i < len(row) {
				line = append(line, row[i]...)
			}
			m.row(margin, margin+"  ", line...)
		}
	}
}
