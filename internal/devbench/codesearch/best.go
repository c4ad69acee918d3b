package codesearch

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// place orders lines totally, so that the result does not depend on the order of visits.
type place struct {
	score float64
	path  string
	line  int
}

func (r place) compare(other place) int {
	if r.score != other.score {
		return cmp.Compare(other.score, r.score)
	}
	return cmp.Or(strings.Compare(r.path, other.path), cmp.Compare(r.line, other.line))
}

type ranked[T any] struct {
	place
	value T
}

// best keeps the limit highest-ranked values that several goroutines offer.
type best[T any] struct {
	limit int
	mu    sync.Mutex
	kept  []ranked[T]
}

// offer calls build only for a value that is kept, as most are not.
func (b *best[T]) offer(r place, build func() T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.kept) == b.limit {
		if r.compare(b.kept[b.limit-1].place) >= 0 {
			return
		}
		b.kept = b.kept[:b.limit-1]
	}
	at, _ := slices.BinarySearchFunc(b.kept, r, func(kept ranked[T], r place) int { return kept.compare(r) })
	b.kept = slices.Insert(b.kept, at, ranked[T]{r, build()})
}

// wants reports whether offer would keep r now, to spare the work of scoring it exactly.
func (b *best[T]) wants(r place) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.kept) < b.limit || r.compare(b.kept[b.limit-1].place) < 0
}
