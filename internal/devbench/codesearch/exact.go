package codesearch

import (
	"bytes"
	"sync/atomic"
)

const (
	maxExactHits = 20

	// How well a line suits a match, before the weight of its file.
	wholeNameScore = 1.0
	partNameScore  = 0.55
	useScore       = 0.4
	commentScore   = 0.25

	// definitionScore is reached only by the declaration of the whole name, outside functions and tests.
	definitionScore = 0.6
	// codeScore is reached only by code outside tests and documents.
	codeScore = 0.3
)

// exactSearch counts and ranks the lines that match a pattern.
type exactSearch struct {
	pattern pattern
	total   atomic.Int64
	defined atomic.Bool // some line has reached definitionScore
	inCode  atomic.Bool // some line has reached codeScore
	best    best[Hit]
}

func newExactSearch(p pattern) *exactSearch {
	return &exactSearch{pattern: p, best: best[Hit]{limit: maxExactHits}}
}

func (s *exactSearch) visit(chunk Chunk) {
	var (
		f              file
		lines          outline
		total, counted int
	)
	number := chunk.FirstLine
	for m := range s.pattern.matches(chunk.Text) {
		if total++; total == 1 {
			f = fileOf(chunk)
			lines = newOutline(chunk, f.language)
		}
		number += bytes.Count(chunk.Text[counted:m.offset], []byte{'\n'})
		counted = m.offset
		// The outline is slower than the search, so it is read only up to lines that may be kept.
		if !s.best.wants(rank{f.weight * wholeNameScore, chunk.Path, number}) {
			continue
		}
		ceiling := f.weight * exactCeiling(m, f.language)
		if !s.best.wants(rank{ceiling, chunk.Path, number}) {
			continue
		}
		line := lines.read()
		for line.offset < m.offset {
			line = lines.read()
		}
		m = s.onName(m, line.declaration)
		score := min(ceiling, f.weight*exactScore(m, line))
		if m.end < len(m.line) && m.line[m.end] == ' ' && bytes.IndexByte(m.line[:m.start], '"') >= 0 {
			score *= 0.99 // a message that ends with the match comes before a longer one
		}
		if score >= definitionScore {
			s.defined.Store(true)
		}
		if score >= codeScore {
			s.inCode.Store(true)
		}
		s.best.offer(rank{score, chunk.Path, number}, func() Hit {
			hit := newHit(chunk.Path, number, m.line, m.start)
			if score < definitionScore {
				return hit
			}
			return withContext(hit, chunk.Text, line)
		})
	}
	s.total.Add(int64(total))
}

// onName moves a match to the declared name if that matches too, as in "func (c *Cookie) Cookie()".
func (s *exactSearch) onName(m match, d declaration) match {
	if d.kind != statement && m.end <= d.start {
		if start, end := s.pattern.find(m.line[d.start:d.end]); start >= 0 {
			m.start, m.end = d.start+start, d.start+end
		}
	}
	return m
}

// exactCeiling is the most that a line can score, judged without the lines around it.
func exactCeiling(m match, lang language) float64 {
	if startsComment(m.line[skipSpaces(m.line, 0):], lang) {
		return commentScore
	}
	for _, within := range []scope{inGroup, inType} {
		d := declarationOf(m.line, lang, within)
		if d.kind != statement && (m.start < d.end || d.assigned > 0) {
			return wholeNameScore
		}
	}
	return useScore * wordFit(m)
}

func exactScore(m match, line sourceLine) float64 {
	fit := wordFit(m)
	if len(m.line) > maxLineBytes {
		fit /= 2
	}
	switch {
	case line.role == comment || line.role == docstring:
		return commentScore * fit
	case line.kind == statement:
		if hasAnyPrefix(bytes.TrimSpace(m.line), "import ", "from ", "use ", "#include") {
			return commentScore * fit
		}
		return useScore * fit
	case m.start >= line.end || m.end <= line.start:
		if line.kind == value && m.start >= line.assigned {
			return (useScore + 0.02) * fit // var ErrClosed = errors.New("the match")
		}
		return useScore * fit
	case m.start <= line.start+bytes.IndexFunc(m.line[line.start:], func(r rune) bool { return r != '_' }) && m.end >= line.end:
		if line.end-line.start < m.end-m.start || m.start == line.start {
			return max(useScore+0.03, wholeNameScore*exactKindWeight(line)) * fit
		}
		return 0.9 * exactKindWeight(line) // a private twin: _name
	}
	share := float64(min(m.end, line.end)-max(m.start, line.start)) / float64(line.end-line.start)
	return max(useScore*fit, (partNameScore-0.1+0.1*share)*exactKindWeight(line)*(1+fit)/2)
}

func exactKindWeight(line sourceLine) float64 {
	switch {
	case line.kind == local:
		return 0.5
	case line.kind != field:
		if line.depth > 0 && line.kind == function {
			return 0.96
		}
		if line.kind == function && hasAnyPrefix(line.text, "func (") {
			return 0.96
		}
		if line.kind == function {
			return bodyFit(&line)
		}
		return 1
	case line.assigned == 0:
		return 0.9
	case holdsLiteral(line.text[line.assigned:]):
		return 0.85
	}
	return 0.7
}

// wordFit is 1 for a whole word, less for a word inside a name, and least for a piece of a word.
func wordFit(m match) float64 {
	return min(edgeFit(m.line, m.start), edgeFit(m.line, m.end))
}

func edgeFit(line []byte, at int) float64 {
	if at == 0 || at == len(line) || !isNameByte(line[at-1]) || !isNameByte(line[at]) {
		return 1
	}
	if line[at-1] == '_' || line[at] == '_' || isUpper(line[at]) && !isUpper(line[at-1]) {
		return 0.8
	}
	return 0.5
}

func (s *exactSearch) topScore() float64 {
	if len(s.best.kept) == 0 {
		return 0
	}
	return s.best.kept[0].score
}

func (s *exactSearch) result(note string) Result {
	result := Result{Total: int(s.total.Load()), Note: note}
	for i, kept := range s.best.kept {
		if i >= hitsWithContext {
			kept.value.After = nil
		}
		result.Hits = append(result.Hits, kept.value)
	}
	return result
}
