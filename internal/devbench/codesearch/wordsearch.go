package codesearch

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"spoor/internal/lib/excerpt"
)

const (
	maxWordHits = 10
	// The first hits get more lines than the rest.
	longHits     = 4
	longHitRows  = 7
	shortHitRows = 2
)

// wordSearch ranks the passages of a project for a query in plain words.
type wordSearch struct {
	project Project
	query   Query
	ranking
}

func newWordSearch(ctx context.Context, project Project, q Query) (*wordSearch, error) {
	documents, err := project.Index(ctx)
	return &wordSearch{project, q, rankFiles(q.Text, documents)}, err
}

func byWords(ctx context.Context, project Project, q Query) (Result, error) {
	search, err := newWordSearch(ctx, project, q)
	if err != nil {
		return Result{}, err
	}
	return search.run(ctx)
}

func (w *wordSearch) run(ctx context.Context) (Result, error) {
	files := w.candidates()
	passages, err := w.passages(ctx, files)
	if err != nil {
		return Result{}, err
	}
	scorer := newScorer(&w.ranking, w.query.Text, passages)
	scorer.score(files, passages)
	passages = bestPassages(passages)
	result := w.note(len(passages) > 0)
	result.Listed, result.Matches, result.Passages, result.ByWords = len(passages), len(passages), true, true
	if len(passages) > 0 && w.query.Offset == 0 && passages[0].message > 0 && mayHoldMessage(w.query.Text) {
		result.Found = excerpt.FoundMessage
	}
	for i, p := range passages[min(w.query.Offset, len(passages)):] {
		rows := shortHitRows
		if i < longHits {
			rows = longHitRows
		}
		result.Hits = append(result.Hits, scorer.hit(p, rows))
	}
	return result, nil
}

// passages reads the files again, so that a hit is never older than its search.
func (w *wordSearch) passages(ctx context.Context, files []*candidate) ([]*passage, error) {
	var (
		mu       sync.Mutex
		passages []*passage
		paths    []string
	)
	byPath, cutter := map[string]*candidate{}, newCutter(w.query.Text, w.terms)
	for _, c := range files {
		byPath[c.path], paths = c, append(paths, c.path)
	}
	err := w.project.Read(ctx, paths, func(chunk Chunk) {
		cut := cutter.cut(chunk, byPath[chunk.Path])
		mu.Lock()
		defer mu.Unlock()
		passages = append(passages, cut...)
	})
	slices.SortFunc(passages, func(a, b *passage) int { // sums must not depend on the order of reading
		return cmp.Or(strings.Compare(a.file.path, b.file.path), a.lines[0].number-b.lines[0].number)
	})
	return passages, err
}

func bestPassages(passages []*passage) []*passage {
	passages = slices.DeleteFunc(passages, func(p *passage) bool { return p.length == 0 || p.text == 0 && p.file.inPath == 0 })
	byTotal := func(a, b *passage) int { return cmp.Compare(b.total, a.total) }
	slices.SortStableFunc(passages, byTotal)
	taken := map[*candidate]float64{}
	passages = slices.DeleteFunc(passages, func(p *passage) bool {
		p.total *= math.Pow(sameFileShare, taken[p.file])
		taken[p.file]++
		return p.text == 0 && taken[p.file] > 1
	})
	slices.SortStableFunc(passages, byTotal)
	return passages[:min(len(passages), maxWordHits)]
}

// note names the words that occur nowhere, so that a reader can tell a weak hit from an answer.
func (w *wordSearch) note(found bool) Result {
	var absent []string
	foreign := false
	for i := range w.absent.each {
		if word := w.terms[i].typed; isLetter(word[0]) {
			absent = append(absent, word)
		} else if !isDigit(word[0]) {
			foreign = true
		}
	}
	var result Result
	var notes []string
	if found {
		notes = append(notes, "Matched by words, best first.")
	}
	if absent != nil {
		result.Echo = fmt.Sprintf("%.120q", strings.Join(absent, ", "))
		notes = append(notes, "No file that was searched has: "+result.Echo+".")
	}
	if foreign {
		notes = append(notes, "The files lack some words of this language: search in English too, as the code would name the thing.")
	}
	result.Note = strings.Join(notes, " ")
	return result
}
