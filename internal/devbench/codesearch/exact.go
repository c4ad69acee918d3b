package codesearch

import (
	"bytes"
	"path"
	"strings"
	"sync/atomic"
)

const (
	maxExactHits = 50
	fewMatches   = 10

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
	offset  int
	// used is the name whose uses are sought, if any.
	used string
	// qualifier is what stood before the name in the query, such as its class, in lower case.
	qualifier string

	total   atomic.Int64
	defined atomic.Bool  // some line has reached definitionScore
	inCode  atomic.Int64 // lines that have reached codeScore, among those that were ranked
	best    best[Hit]
}

func newExactSearch(p pattern, offset int) *exactSearch {
	return &exactSearch{pattern: p, offset: offset, best: best[Hit]{limit: offset + maxExactHits}}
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
			f.weight *= s.fileFit(chunk, m)
			lines = newOutline(chunk, f.language)
		}
		number += bytes.Count(chunk.Text[counted:m.offset], []byte{'\n'})
		counted = m.offset
		// The outline is slower than the search, so it is read only up to lines that may be kept.
		ceiling := f.weight * wholeNameScore
		if s.used == "" && s.best.wants(place{ceiling, chunk.Path, number}) {
			ceiling = f.weight * exactCeiling(m, f.language)
		}
		if !s.best.wants(place{ceiling, chunk.Path, number}) {
			continue
		}
		line := lines.read()
		for line.offset < m.offset {
			line = lines.read()
		}
		if s.used != "" {
			s.offerUse(chunk, f, m, line, &lines)
		} else {
			s.offer(chunk, s.onName(m, line.declaration), line, f.weight, ceiling)
		}
	}
	s.total.Add(int64(total))
}

// fileFit favours a file that is named after the match, or that has the query's qualifier.
func (s *exactSearch) fileFit(chunk Chunk, m match) float64 {
	fit := 1.0
	if base, _, _ := strings.Cut(path.Base(chunk.Path), "."); s.used == "" && squash(base) == squash(string(m.line[m.start:m.end])) {
		fit = 1.05
	}
	if s.qualifier != "" && !strings.Contains(strings.ToLower(chunk.Path+string(chunk.Text)), s.qualifier) {
		fit /= 2
	}
	return fit
}

func (s *exactSearch) offer(chunk Chunk, m match, line sourceLine, weight, ceiling float64) {
	score := min(ceiling, weight*exactScore(m, line))
	if m.end < len(m.line) && m.line[m.end] == ' ' && bytes.IndexByte(m.line[:m.start], '"') >= 0 {
		score *= 0.99 // a message that ends with the match comes before a longer one
	}
	if score >= codeScore {
		s.inCode.Add(1)
	}
	if score >= definitionScore {
		s.defined.Store(true)
	}
	s.best.offer(place{score, chunk.Path, line.number}, func() Hit {
		hit := Hit{Path: chunk.Path, Rows: []Row{newRow(line.number, m.line, m.start)}}
		if score >= definitionScore {
			hit.Rows = append(hit.Rows, continuation(chunk.Text, line)...)
		}
		return hit
	})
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
		if isImport(bytes.TrimSpace(m.line)) || line.imported {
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
	case line.kind == local, isAlias(line):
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

// bodyFit ranks a function's prototype below its body, and a private function below a public one.
func bodyFit(line *sourceLine) float64 {
	if hasAnySuffix(line.text, ");") || line.text[line.start] == '_' {
		return 0.92
	}
	return 1
}

// isAlias reports whether a line only passes on what has this name elsewhere, as in "exports.load = load".
func isAlias(line sourceLine) bool {
	if line.assigned == 0 || line.kind == function || line.kind == typeName {
		return false
	}
	given := bytes.TrimRight(withoutComment(line.text[line.assigned:]), " ,;")
	return bytes.Equal(given[bytes.LastIndexAny(given, ".:")+1:], line.text[line.start:line.end])
}

func isImport(body []byte) bool {
	return hasAnyPrefix(body, "import ", "from ", "use ", "pub use ", "#include", "export {", "export * ", "autoload ") ||
		bytes.Contains(body, []byte("= require("))
}

func (s *exactSearch) hits() []Hit {
	hits := make([]Hit, len(s.best.kept))
	for i, kept := range s.best.kept {
		hits[i] = kept.value
	}
	return hits
}

func (s *exactSearch) result(note string) Result { return s.page(s.hits(), 0, note) }

// ledBy puts a line before the matches.
func (s *exactSearch) ledBy(leader Hit, note string) Result {
	hits := s.hits()
	if s.offset > 0 {
		note = ""
	}
	if start, _ := s.pattern.find([]byte(leader.Rows[0].Text)); start >= 0 {
		return s.page(hits, 0, "")
	}
	return s.page(append([]Hit{leader}, hits...), 1, note)
}

func (s *exactSearch) page(hits []Hit, extra int, note string) Result {
	total := int(s.total.Load())
	for i := range hits {
		// In a list that may take several pages each row is one match, so that counting rows gives the next offset.
		if s.used == "" && total > fewMatches {
			hits[i].Rows = hits[i].Rows[:1]
		}
	}
	return Result{Hits: hits[min(s.offset, len(hits)):], Listed: total + extra, Matches: total, Note: note}
}
