package answer

import (
	"strings"

	"spoor/internal/evidence/internal/token"
)

// mention is a file, some lines, both, or a quote, at text[start:end] of its sentence.
type mention struct {
	start, end int
	clause     int

	path       string
	likelihood likelihood
	ranges     []Range
	// labelled is set for "Line: 12", whose file may be in the next list item.
	labelled     bool
	contradicted bool
	// commit is set when path is a hash, and no file.
	commit bool
	// cited is set for a file that a line reference has claimed.
	cited bool

	// quote may be set beside path, until it is known which of the two a span is.
	quote *Quote
	// literal is text that is no quote, but is checked when it is given as a value.
	literal string
	// folder is set for the path of a folder above an observed file.
	folder string
	spans  [][2]int
}

func (m *mention) isFile() bool { return m.path != "" && m.likelihood > notFile }

// scan returns the files and line references in text[from:], which holds no code spans.
func (p *parser) scan(text []rune, from int) []*mention {
	var found []*mention
	listUntil := 0
	for c := (cursor{text, from}); c.at < len(text); {
		m, end := p.mentionAt(c)
		// "lines 3-4 in a.py and 8-9 in b.py"
		if c.at < listUntil && isDigit(c.peek(0)) && (c.move(-4).sees("and") || c.previous() == ',') {
			if after, ranges, _ := c.ranges(plural); after.skipSpace().sees("in of") {
				m, end = &mention{ranges: ranges}, after
			}
		}
		if m != nil && m.ranges != nil && m.path == "" && end.skipSpace().sees("in of") {
			listUntil = end.at + 3*maxGap
		}
		if m != nil {
			m.start, m.end = c.at, end.at
			found = append(found, m)
		}
		c.at = max(end.at, c.at+1)
	}
	return found
}

func (p *parser) mentionAt(c cursor) (*mention, cursor) {
	if end, ok := p.oddPaths.match(c); ok {
		return p.fileAt(c, end)
	}
	r := c.peek(0)
	if r == ':' && c.move(-1).on(" (") && !token.InWord(c.previous()) || r == ':' && c.move(-4).sees("and") {
		// "a.py:12 and :13"
		if end, ranges, ok := c.move(1).ranges(singular); ok && ranges[0].Start < 1024 {
			return &mention{ranges: ranges}, end
		}
	}
	if !c.startsWord() && r != '第' && r != '行' {
		return nil, c
	}
	if after, ok := c.take("file://"); ok {
		return p.fileAt(after, after.wordEnd())
	}
	end := c.wordEnd()
	if end.sees("://") {
		return nil, end.urlEnd()
	}
	word := string(c.text[c.at:end.at])
	if p.likelihood(word) != surelyFile {
		after, ranges, ok := c.lineReference()
		if ok {
			labelled := strings.ContainsAny(string(c.text[c.at:after.at]), ":|")
			return &mention{ranges: ranges, labelled: labelled}, after
		}
		if len(ranges) > maxGap { // a long list of other numbers must not be read again from each one
			return nil, after
		}
	}
	if isDigit(r) && strings.Trim(word, "0123456789.") == "" && c.peek(-1) != ':' && (end.peek(0) != ':' || !isDigit(end.peek(1))) {
		return nil, end
	}
	return p.fileAt(c, end)
}

// startsWord accepts the dots of .env and ../a.py, but no other leading punctuation.
func (c cursor) startsWord() bool {
	for range 2 {
		if c.peek(0) == '.' {
			c.at++
		}
	}
	return inPath(c.peek(0)) && !c.on(".-+")
}

func (c cursor) urlEnd() cursor {
	for c.peek(0) > ' ' && c.peek(0) < 0x7f && !c.on(`)>]|"`) && (!c.on(",;") || !token.IsCJK(c.peek(1))) {
		c.at++
	}
	for c.move(-1).on(".,;!?") {
		c.at--
	}
	return c
}

// fileAt reads the word from start to end as a file, with any lines attached to it.
func (p *parser) fileAt(start, end cursor) (*mention, cursor) {
	// An extension alone is the end of a Chinese name that was not observed.
	if start.peek(0) == '.' && !p.record.IsFile(string(start.text[start.at:end.at])) {
		for limit := start.at - maxGap; start.at > limit && token.IsCJK(start.peek(-1)); {
			start.at--
		}
	}
	word := string(start.text[start.at:end.at])
	m := &mention{path: word, likelihood: p.likelihood(word)}
	if strings.HasSuffix(word, "/") && p.record.IsFolder(word) {
		return &mention{folder: word}, end
	}
	if m.likelihood == notFile {
		if _, ranges, _ := end.linesAfterPath(false); ranges == nil || !end.sees("#l") && !strings.HasSuffix(word, "file") {
			return nil, end
		}
	}
	after, ranges, plain := end.linesAfterPath(m.likelihood == surelyFile)
	switch {
	case ranges == nil && m.likelihood != surelyFile && end.peek(0) == ':' && isDigit(end.peek(1)):
		return nil, end // a tag such as ollama/qwen3:8b
	case ranges == nil:
		return m, end
	case plain && m.likelihood != surelyFile && p.isAddress(word, ranges[0].Start, string(start.text[start.at:after.at])):
		return nil, after
	}
	m.ranges, m.likelihood = ranges, surelyFile
	return m, after
}
