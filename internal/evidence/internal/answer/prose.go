package answer

import (
	"slices"
	"strings"

	"spoor/internal/evidence/internal/token"
)

// prose is one block's text while it is read. Whatever has been understood is overwritten in place,
// so that later passes skip it and every position stays valid.
type prose struct {
	*parser
	original, text []rune
	mentions       []*mention
	inRow          bool
}

// taken overwrites text that has been read. Unlike a space, it keeps its neighbours apart.
const taken = '\ufffc'

func (p *parser) readProse(b *Block) []*Sentence {
	text := strings.Join(b.lines, "\n")
	r := &prose{parser: p, original: []rune(text), text: fold(text), inRow: b.Kind == Row}
	r.readSpans()
	r.dropEmphasis()
	links := r.readLinkTargets()
	r.readCommits()
	r.readLineCells(b.lineColumn)
	r.mentions = append(r.mentions, p.scan(r.text, 0)...)
	r.readStrings()
	slices.SortStableFunc(r.mentions, func(a, b *mention) int { return a.start - b.start })
	r.mergeLinks(links)
	b.locate(r.mentions)
	return r.sentences()
}

func fold(text string) []rune { return []rune(token.FoldString(text)) }

func (r *prose) fill(start, end int, with rune) {
	for i := start; i < end; i++ {
		r.text[i] = with
	}
}

func (r *prose) add(m *mention, start, end int) {
	m.start, m.end = start, end
	r.mentions = append(r.mentions, m)
	r.fill(start, end, taken)
}

// dropEmphasis blanks asterisks, HTML tags, and underscores that come in pairs around words.
func (r *prose) dropEmphasis() {
	opener, width := -1, 0
	for c := (cursor{r.text, 0}); c.at < len(r.text); c.at++ {
		if end, ok := c.take("* <b> </b> <strong> </strong> <em> </em> <br> <br/>"); ok {
			r.fill(c.at, end.at, ' ')
		}
		if c.peek(0) != '_' {
			continue
		}
		end := c.skip("_")
		switch {
		case !inPath(c.peek(-1)) && token.InWord(end.peek(0)):
			opener, width = c.at, end.at-c.at
		case token.InWord(end.peek(0)):
		case opener >= 0 && end.at-c.at == width && (!inPath(end.peek(0)) || !token.InWord(end.peek(1))):
			r.fill(opener, opener+width, ' ')
			r.fill(c.at, end.at, ' ')
			fallthrough
		default:
			opener = -1
		}
		c.at = end.at - 1
	}
}

// readLineCells reads the bare numbers in a table's line columns.
func (r *prose) readLineCells(lineColumn []bool) {
	c := cursor{r.text, 0}
	for _, isLines := range lineColumn {
		if start := c.skipSpace(); isLines {
			r.releaseNumbers(start.at)
			if end, ranges, ok := start.ranges(plural); ok && !inPath(end.peek(0)) && !end.sees(":") {
				r.add(&mention{ranges: ranges}, start.at, end.at)
			}
		}
		next := slices.Index(r.text[c.at:], '|')
		if next < 0 {
			return
		}
		c.at += next + 1
	}
}

// releaseNumbers gives back a code span that starts at a position, if it holds only line numbers.
func (r *prose) releaseNumbers(at int) {
	r.mentions = slices.DeleteFunc(r.mentions, func(m *mention) bool {
		if m.start != at || m.quote == nil {
			return false
		}
		text := fold(string(r.original[m.start:m.end]))
		end, _, ok := cursor{text, 0}.ranges(plural)
		ok = ok && end.at == len(text)
		if ok {
			copy(r.text[m.start:], text)
		}
		return ok
	})
}

// readStrings notes each single word in quotation marks, in case it is given as a value.
func (r *prose) readStrings() {
	const marks = `"“”「」«»'`
	for c := (cursor{r.text, 0}); c.at < len(r.text); c.at++ {
		if !c.on(marks) || token.InWord(c.peek(-1)) {
			continue
		}
		end := c.move(1)
		for inPath(end.peek(0)) || end.peek(0) == ':' {
			end.at++
		}
		if word := string(r.text[c.at+1 : end.at]); end.on(marks) && token.HasWord(word) {
			r.mentions = append(r.mentions, &mention{start: c.at, end: end.at + 1, literal: word})
			c = end
		}
	}
}

// sentences cuts the text at full stops outside any mention, and numbers the clauses.
func (r *prose) sentences() []*Sentence {
	current := &Sentence{text: r.text, end: len(r.text)}
	all := []*Sentence{current}
	c, clause := cursor{r.text, 0}, 0
	var previous *mention
	for _, m := range append(r.mentions, &mention{start: len(r.text)}) {
		// "a.py:7 and a.py:8" is one list, not two clauses.
		listed := previous != nil && previous.ranges != nil && m.ranges != nil &&
			onlyWords(r.text[min(c.at, m.start):m.start], listWords)
		for ; c.at < m.start; c.at++ {
			if !r.inRow && c.endsSentence() {
				current.end = c.at
				current = &Sentence{text: r.text, start: c.at + 1, end: len(r.text)}
				all = append(all, current)
			} else if !listed && c.endsClause() {
				clause++
			}
		}
		if m.end == 0 {
			break
		}
		m.clause, previous = clause, m
		current.mentions = append(current.mentions, m)
		c.at = max(c.at, m.end)
	}
	if len(all) > 1 && len(current.mentions) == 0 && !token.HasWord(string(r.text[current.start:])) {
		all = all[:len(all)-1]
	}
	return all
}

func (c cursor) endsSentence() bool {
	if c.peek(0) == '。' {
		return true
	}
	next := c.peek(1)
	if !c.on(".!?") || next != ' ' && next != '\n' && next != 0 && !token.IsCJK(next) {
		return false
	}
	word := c
	for word.at > c.at-5 && (isLetter(word.peek(-1)) || word.peek(-1) == '.') {
		word.at--
	}
	return !word.sees("e.g. i.e. cf. vs. см. т.е. т.к. напр.")
}

func (c cursor) endsClause() bool {
	return c.on(",;\n、而") || !token.InWord(c.peek(-1)) && c.sees("and but while whereas и а но")
}
