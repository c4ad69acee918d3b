package codesearch

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"spoor/internal/lib/words"
)

// A passage ends at the next declaration, at a blank line once it is long, and in any case at its longest.
const (
	longPassage    = 20
	longestPassage = 36
)

// passageLine is a line, and what it has of the query.
type passageLine struct {
	sourceLine
	terms   termSet // as typed
	akin    termSet // in any form
	name    termSet // in the name that it declares
	others  int     // the words of that name that the query lacks
	column  int     // of the first term
	pairs   termSet // the terms that stand beside a neighbour of theirs in the query
	message int     // how many bytes of the query a string on it spells out
	words   int
	named   bool // it declares a name that the query spells exactly
}

// passage is a run of lines on one subject, such as a function with its comment.
type passage struct {
	file  *candidate
	lines []passageLine
	// owner is the declaration that encloses the passage, if that stands above it.
	owner  *passageLine
	counts []float64 // of each term
	length int       // in words
	scores
}

// cutter cuts chunks into passages.
type cutter struct {
	terms   int
	forms   map[termID][]formOf
	message message
	names   []string // those in the query that have several words
}

type formOf struct {
	term  int
	share float64
}

func newCutter(text string, terms []term) *cutter {
	c := &cutter{terms: len(terms), forms: map[termID][]formOf{}, message: newMessage(text)}
	c.names = slices.DeleteFunc(strings.FieldsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || !isNameByte(byte(r)) }),
		func(name string) bool { return len(words.Split(name)) < 2 })
	for i, t := range terms {
		for _, f := range t.forms {
			c.forms[f.id] = append(c.forms[f.id], formOf{i, f.share})
		}
	}
	return c
}

// cut returns all passages of a chunk. They keep a copy of its text.
func (c *cutter) cut(chunk Chunk, file *candidate) []*passage {
	cache := termCaches.Get().(*termCache)
	defer termCaches.Put(cache)
	chunk.Text = bytes.Clone(chunk.Text)
	lines, owners := make([]passageLine, 0, bytes.Count(chunk.Text, []byte{'\n'})+1), []int(nil)
	for o := newOutline(chunk, file.file.language); o.more(); {
		line := o.read()
		owner, _ := o.enclosing(line)
		lines, owners = append(lines, passageLine{sourceLine: line}), append(owners, owner.number-chunk.FirstLine)
	}
	var passages []*passage
	for start := 0; start < len(lines); {
		end := passageEnd(lines, start, file.file.language)
		p := &passage{file: file, lines: lines[start:end], counts: make([]float64, c.terms)}
		for i := range p.lines {
			c.match(&p.lines[i], p.counts, cache)
			p.length += p.lines[i].words
		}
		if first := start + firstCode(p.lines); owners[first] >= 0 && owners[first] < start {
			p.owner = &lines[owners[first]]
		}
		passages, start = append(passages, p), end
	}
	return passages
}

// firstCode is the index of the first line of code, or 0 if there is none.
func firstCode(lines []passageLine) int {
	for i := range lines {
		if lines[i].role == code {
			return i
		}
	}
	return 0
}

// passageEnd returns where the next passage begins. A comment goes with the code below it.
func passageEnd(lines []passageLine, start int, lang language) int {
	content := 0 // lines so far that are neither blank nor lead up to code
	for at := start; at < len(lines); at++ {
		line, lead := &lines[at], leadStart(lines, start, at)
		afterBlank := lead > start && lines[lead-1].role == blank
		switch {
		case at-start == longestPassage:
			return at
		case line.role == blank || isLead(line):
			continue
		case lead == start || content == 0:
		case lang == prose && isTitle(lines, at),
			line.kind == function || line.kind == typeName,
			line.kind == value && (afterBlank || lead < at),
			line.kind == field && lead < at && lines[lead].role == comment,
			afterBlank && at-start >= longPassage:
			return lead
		}
		content++
	}
	return len(lines)
}

// leadStart returns the first of the comments and decorators right above a line.
func leadStart(lines []passageLine, start, at int) int {
	for at > start && isLead(&lines[at-1]) {
		at--
	}
	return at
}

func isLead(line *passageLine) bool {
	return line.role == comment || line.role == aside && hasAnyPrefix(line.text[skipSpaces(line.text, 0):], "@", "#[")
}

func isTitle(lines []passageLine, at int) bool {
	return hasAnyPrefix(lines[at].text, "# ", "## ", "### ", "#### ") || at+1 < len(lines) && hasAnyPrefix(lines[at+1].text, "===", "---", "~~~")
}

// match notes which terms a line has, and adds them to counts.
func (c *cutter) match(line *passageLine, counts []float64, cache *termCache) {
	var previous termSet
	if line.imported || line.role == code && isImport(line.text[skipSpaces(line.text, 0):]) {
		return // it names what is elsewhere
	}
	for start, end := range words.All(line.text) {
		var typed, akin termSet
		if line.words++; isIndexed(line.text[start:end]) {
			for _, f := range c.forms[cache.of(line.text[start:end]).id] {
				counts[f.term] += f.share
				if akin |= 1 << f.term; f.share == 1 {
					typed |= 1 << f.term
				}
			}
		}
		if line.terms == 0 && typed != 0 {
			line.column = start
		}
		if line.kind != statement && start >= line.start && end <= line.end {
			if line.name |= akin; akin == 0 {
				line.others++
			}
		}
		line.pairs |= akin&(previous<<1) | previous&(akin>>1) | akin&(previous>>1) | previous&(akin<<1)
		line.terms, line.akin, previous = line.terms|typed, line.akin|akin, akin
	}
	if line.kind == function || line.kind == typeName || line.kind == value {
		line.named = slices.Contains(c.names, string(line.text[line.start:line.end])) && !isAlias(line.sourceLine)
	}
	if line.terms != 0 && line.role != comment && len(line.text) <= maxDeclarationBytes {
		line.message = c.message.spelledBy(line.text)
	}
}
