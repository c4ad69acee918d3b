package answer

import (
	"strings"

	"spoor/internal/evidence/internal/token"
)

const (
	oneLineWords   = "line ln. ln lineno line_number строка строке строку строкой стр. стр 行號 行号 行數 行数"
	manyLinesWords = "line(s) lines строки строках строк строками строкам"
	rangeWords     = "through thru to до по 至 到 ..."
	listWords      = "and or & и или 和 與 与 及 或 、"
	dashes         = "-–—‐‑‒―−~〜"
	// unitWords show that a number after a line number is a quantity: "line 7, 45 seconds".
	unitWords = "s ms sec secs second seconds minute minutes hour hours day days times steps retries attempts " +
		"bytes characters tokens items lines more other % 秒 次 個 个 步 分 毫 секунд секунды сек минут раз раза шагов попыток"
)

// listStyle says how readily a further number joins a list of lines.
type listStyle int

const (
	singular listStyle = iota // "line 7, 45 is the limit" cites one line
	plural
	chinese // closed by 行, so anything goes
)

// lineReference reads a reference that needs no file beside it: "lines 3-5", "L12", "第 12 行", "12-й строке".
func (c cursor) lineReference() (cursor, []Range, bool) {
	switch r := c.peek(0); {
	case r == '第':
		return c.move(1).skipSpace().closedByHang()
	case isDigit(r):
		return c.numberFirst()
	case r == 'L' && isDigit(c.peek(1)):
		end, ranges, ok := c.ranges(singular)
		// L2 cache and L1 norm are no lines.
		term := ok && ranges[0].End <= 4 && len(ranges) == 1 && isLetter(end.skipSpace().peek(0)) && !end.skipSpace().sees("of in")
		return end, ranges, ok && !term && !token.InWord(end.peek(0))
	case r == '行' && !token.IsCJK(c.peek(-1)) && c.move(1).skipSpace().on(":0123456789"):
		return c.move(1).afterLineWord(singular)
	}
	if after, ok := c.take(manyLinesWords); ok {
		return after.afterLineWord(plural)
	}
	if after, ok := c.take(oneLineWords); ok {
		return after.afterLineWord(singular)
	}
	return c, nil, false
}

func (c cursor) afterLineWord(style listStyle) (cursor, []Range, bool) {
	c = c.skip(" \t\n")
	if after, ok := c.take("number(s) numbers range"); ok {
		c, style = after, plural
	}
	c, _ = c.take("number no. no num номер номером")
	c, _ = c.skip(" \t:=#№|(\"").take("is are from between с со от 是 為 为")
	c = c.skip(" \t~")
	if c.peek(0) == '第' {
		return c.lineReference()
	}
	if end, n, ok := c.englishNumber(); ok {
		return end, []Range{{n, n}}, true
	}
	end, ranges, ok := c.ranges(style)
	if !ok || end.skipSpace().sees("% lines") {
		return c, nil, false
	}
	end, _ = end.skipSpace().take("行")
	return end.backOverSpace(), ranges, true
}

func (c cursor) backOverSpace() cursor {
	for c.peek(-1) == ' ' {
		c.at--
	}
	return c
}

func (c cursor) closedByHang() (cursor, []Range, bool) {
	end, ranges, ok := c.ranges(chinese)
	end, closed := end.skipSpace().take("行")
	return end, ranges, ok && closed
}

// numberFirst reads "12 至 14 行", "the 12th line" and "в 12 строке", but no count such as "共 23 行".
func (c cursor) numberFirst() (cursor, []Range, bool) {
	if end, ranges, ok := c.closedByHang(); ok {
		before := c.previous()
		counts := token.IsCJK(before) && !strings.ContainsRune("在於于的見见是從从中和與与及", before)
		return end, ranges, !counts
	}
	end, ranges, _ := c.ranges(plural)
	end, ordinal := end.take("st nd rd th -й -ой -ей -я -ая -ю -ую")
	if after, ok := end.skipSpace().take("line строка строку"); ok && ordinal {
		return after, ranges, true
	}
	after, ok := end.skipSpace().take("строке")
	return after, ranges, ok
}

// ranges reads "12", "12-14", "12, 13 and 20" and the like.
func (c cursor) ranges(style listStyle) (cursor, []Range, bool) {
	c, first, ok := c.oneRange(style)
	if !ok {
		return c, nil, false
	}
	ranges := []Range{first}
	for {
		next, comma := c.skipSpace().take(", /")
		spaced := next.peek(0) == ' '
		next, joined := next.skipSpace().take(listWords)
		end, r, ok := next.skipSpace().oneRange(style)
		if !ok || !comma && !joined || style != chinese && end.endsQuantity() {
			break
		}
		word := end.skipSpace()
		if style == singular && spaced && !joined && r.Start == r.End && isLetter(word.peek(0)) && !word.sees(listWords+" of in") {
			break
		}
		c, ranges = end, append(ranges, r)
	}
	return c, ranges, true
}

func (c cursor) endsQuantity() bool {
	return isLetter(c.peek(0)) || c.peek(0) == '.' && isDigit(c.peek(1)) || c.skipSpace().sees(unitWords)
}

func (c cursor) oneRange(style listStyle) (cursor, Range, bool) {
	c, start, ok := c.lineNumber(style)
	if !ok {
		return c, Range{}, false
	}
	next := c.skipSpace()
	if style == chinese {
		next, _ = next.take("行")
		next = next.skipSpace()
	}
	next, joined := next.take(rangeWords + " ..")
	// A spaced long dash is punctuation, above all in Russian: "в строке 7 — 45".
	punctuation := style == singular && next.at > c.at && next.peek(0) == '—'
	if !joined && next.on(dashes) && !punctuation {
		next, joined = next.skip(dashes), true
	}
	next, _ = next.skipSpace().take("line строку строки")
	end, last, ok := next.skipSpace().lineNumber(style)
	if !joined || !ok || c.peek(0) == ' ' && style != chinese && end.endsQuantity() {
		return c, Range{start, start}, true
	}
	return end, Range{start, last}, true
}

// lineNumber reads one number, with the L before it or the column after it.
func (c cursor) lineNumber(style listStyle) (cursor, int, bool) {
	if style == chinese {
		c, _ = c.take("第")
		if end, n, ok := c.skipSpace().chineseNumber(); ok {
			return end, n, true
		}
		c = c.skipSpace()
	}
	if c.on("Ll") {
		c = c.move(1)
	}
	c, n, ok := c.number()
	if ok && c.on(":C") && isDigit(c.peek(1)) {
		c, _, _ = c.move(1).number()
	}
	return c, n, ok
}

// linesAfterPath reads what is attached to a path: ":12", "#L12-L14", "(12)".
// plain is set for ":12" alone, the one form that a port or a tag shares.
func (c cursor) linesAfterPath(surelyFile bool) (end cursor, ranges []Range, plain bool) {
	if surelyFile {
		c = c.skipSpace()
	}
	opener, start := c.peek(0), c.move(1)
	if opener != ':' && opener != '#' && (!surelyFile || !c.on("([@")) {
		return c, nil, false
	}
	if surelyFile {
		start = start.skipSpace()
	}
	if surelyFile && start.peek(0) == '-' && isDigit(start.peek(1)) {
		end, _, _ = start.move(1).number()
		return end, []Range{{}}, false // no file has a negative line
	}
	end, ranges, ok := start.ranges(singular)
	switch {
	case !ok, (opener == '(' || opener == '[') && !end.on(")]"):
		return c, nil, false
	case start.at > c.at+1 && (end.endsQuantity() || end.skipSpace().sees("行")):
		return c, nil, false
	case !surelyFile && (token.InWord(end.peek(0)) || end.peek(0) == '.' && isDigit(end.peek(1))):
		return c, nil, false
	}
	return end, ranges, opener == ':' && isDigit(start.peek(0)) && ranges[0].Start == ranges[0].End
}
