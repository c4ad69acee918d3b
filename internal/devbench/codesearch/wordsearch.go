package codesearch

import (
	"bytes"
)

const (
	maxWordHits = 5
	// summaryLines of a comment say what a thing is; the rest is detail.
	summaryLines = 2
)

// candidate is a line with the terms found in and around it.
type candidate struct {
	line       sourceLine
	name       nameMatch
	own        termSet // anywhere on the line
	summary    termSet // the start of its comment or docstring
	detail     termSet // the rest of it
	owner      termSet // the names of the declarations around it
	body       termSet
	docLines   int
	bodyLines  int
	inFunction bool
}

func (c *candidate) document(set termSet, text []byte) {
	if c.docLines < summaryLines {
		c.summary.add(set)
	} else {
		c.detail.add(set)
	}
	if len(bytes.TrimSpace(text)) > len(`"""`) {
		c.docLines++
	}
}

// wordHit is a hit with what is needed to judge whether it answers the question.
type wordHit struct {
	Hit
	terms uint32 // found in or around the line
	close uint32 // found in the name, line, comment, owner or path
}

// wordSearch is the second walk of a search by words: it scores every declaration, and other lines less.
type wordSearch struct {
	scorer
	matcher *matcher
	best    best[wordHit]
}

// wordVisit is the state of a wordSearch in one chunk.
type wordVisit struct {
	*wordSearch
	chunk   Chunk
	file    file
	path    termSet
	open    []candidate // the lines that enclose the current one; each is scored when its body ends
	pending candidate   // holds the comment that waits for its line of code
}

func (s *wordSearch) visit(chunk Chunk) {
	v := wordVisit{wordSearch: s, chunk: chunk, file: fileOf(chunk), path: s.matcher.termsIn([]byte(chunk.Path))}
	for lines := newOutline(chunk, v.file.language); lines.more(); {
		v.read(lines.read())
	}
	v.closeTo(0)
}

func (v *wordVisit) read(line sourceLine) {
	if line.role == blank {
		v.pending = candidate{}
		return
	}
	own := v.matcher.termsIn(line.text)
	if line.role == code {
		v.enter(line, own)
		return
	}
	switch {
	case line.role == comment:
		v.pending.document(own, line.text)
	case len(v.open) == 0:
	case line.role == docstring:
		v.open[len(v.open)-1].document(own, line.text)
	default:
		v.open[len(v.open)-1].body.add(own)
	}
	if own.all() != 0 {
		v.consider(&candidate{line: line, own: own})
	}
}

func (v *wordVisit) enter(line sourceLine, own termSet) {
	v.closeTo(line.depth)
	v.open = append(v.open, v.pending)
	v.pending = candidate{}
	c := &v.open[line.depth]
	c.line, c.own = line, own
	if line.kind != statement && own.all() != 0 {
		c.name = v.matcher.matchName(line.text[line.start:line.end])
		if line.kind == function && hasAnyPrefix(line.text, "func (") {
			c.owner = v.matcher.termsIn(line.text[len("func ("):line.start])
		}
	}
	if line.depth > 0 {
		parent := &v.open[line.depth-1]
		c.owner.add(parent.owner)
		c.owner.add(parent.name.terms)
		if key := line.text[line.start:line.end]; line.kind == field && bytes.EqualFold(key, []byte("default")) {
			c.name.terms.add(parent.name.terms) // it is the value of the option around it
			c.name.covered = parent.name.covered
		}
		c.inFunction = parent.inFunction || parent.line.kind == function
	}
}

func (v *wordVisit) closeTo(depth int) {
	for n := len(v.open); n > depth; n-- {
		c := &v.open[n-1]
		if n > 1 {
			parent := &v.open[n-2]
			parent.body.add(c.body)
			parent.body.add(c.own)
			parent.body.add(c.summary)
			parent.bodyLines += c.bodyLines + 1
		}
		// A setting such as "default: 10" may have the question's words only in the keys around it.
		inherits := c.line.kind == field && c.line.assigned > 0 && !c.inFunction && c.owner.all() != 0
		if inherits || c.own.all()|c.summary.all()|c.detail.all() != 0 {
			v.consider(c)
		}
		v.open = v.open[:n-1]
	}
}

func (v *wordVisit) consider(c *candidate) {
	score := v.score(c, v.path) * v.file.weight
	v.best.offer(rank{score, v.chunk.Path, c.line.number}, func() wordHit {
		column := c.line.start
		for at := 0; c.line.kind == statement && at < len(c.line.text); {
			var set termSet
			if set, column, at = v.matcher.next(c.line.text, at); set.all() != 0 {
				break
			}
			column = 0
		}
		hit := newHit(v.chunk.Path, c.line.number, c.line.text, column)
		near := c.own.all() | c.summary.all() | c.detail.all() | c.owner.all() | v.path.all()
		return wordHit{
			Hit:   withContext(hit, v.chunk.Text, c.line),
			terms: near | c.body.all(),
			close: near,
		}
	})
}
