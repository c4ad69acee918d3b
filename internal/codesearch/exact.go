package codesearch

import (
	"bytes"
	"sync/atomic"
)

const maxExactHits = 20

// exactSearch counts and ranks the lines that match a pattern.
type exactSearch struct {
	pattern pattern
	total   atomic.Int64
	best    best[Hit]
}

func newExactSearch(p pattern) *exactSearch {
	return &exactSearch{pattern: p, best: best[Hit]{limit: maxExactHits}}
}

func (s *exactSearch) visit(chunk Chunk) {
	number, counted := chunk.FirstLine, 0
	for m := range s.pattern.matches(chunk.Text) {
		number += bytes.Count(chunk.Text[counted:m.offset], []byte{'\n'})
		counted = m.offset
		s.total.Add(1)
		s.best.offer(rank{-float64(m.start), chunk.Path, number}, func() Hit { return newHit(chunk.Path, number, m.line, m.start) })
	}
}

func (s *exactSearch) result() Result {
	result := Result{Total: int(s.total.Load())}
	for _, kept := range s.best.kept {
		result.Hits = append(result.Hits, kept.value)
	}
	return result
}
