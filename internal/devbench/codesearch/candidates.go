package codesearch

import (
	"cmp"
	"slices"
	"strings"

	"spoor/internal/lib/rank"
	"spoor/internal/lib/words"
)

// The best files are read again and cut into passages, up to this many, and past the first few up to this much text.
const (
	maxCandidates     = 40
	minCandidates     = 8
	maxCandidateBytes = 3 << 20
)

// candidate is a file that has some word of the query.
type candidate struct {
	*Document
	weight float64
	// The scores of the file's fields. Each is a share of the best file's.
	text, inPath, names float64
	pathHas             termSet // the terms in its path
	whole               bool    // it has every word as typed
}

func (c *candidate) score() float64 { return c.weight * (c.text + candidatePathWeight*c.inPath) }

// ranking is the first stage of a search by words: the files in order, and how rare each term is among them.
type ranking struct {
	terms  []term
	rarity []float64
	absent termSet // the terms that no file has
	files  []*candidate
}

func rankFiles(text string, documents []*Document) ranking {
	r := ranking{terms: termsOf(text)}
	n, total := len(r.terms), float64(len(documents))
	inText, inPath := make([]float64, n*len(documents)), make([]float64, n*len(documents))
	textHolders, pathHolders := make([]float64, n), make([]float64, n)
	var length, pathLength int
	for i, d := range documents {
		length, pathLength = length+d.length, pathLength+len(d.pathTerms)
		for j := range r.terms {
			inText[i*n+j] = r.terms[j].countIn(d.count)
			inPath[i*n+j] = r.terms[j].countIn(d.countInPath)
			textHolders[j] += float64(int(min(inText[i*n+j], 1)))
			pathHolders[j] += float64(int(min(inPath[i*n+j], 1)))
		}
	}
	pathRarity := make([]float64, n)
	for j := range r.terms {
		if textHolders[j]+pathHolders[j] == 0 {
			r.absent |= 1 << j
			textHolders[j] = total / 10 // only its beginning can match, which says little
		}
		r.rarity, pathRarity[j] = append(r.rarity, rank.Rarity(textHolders[j], total)), rank.Rarity(max(pathHolders[j], textHolders[j]/4), total)
	}
	wantsTests := slices.Contains(words.Sought(text), "test")
	for i, d := range documents {
		c, found := candidate{Document: d, weight: d.file.weight, whole: true}, false
		for j := range r.terms {
			c.text += r.rarity[j] * rank.Frequency(inText[i*n+j], max(float64(d.length)*total/float64(max(length, 1)), leastFileLength))
			c.inPath += pathRarity[j] * rank.Frequency(inPath[i*n+j], float64(len(d.pathTerms))*total/float64(max(pathLength, 1)))
			if inPath[i*n+j] >= 1 {
				c.pathHas |= 1 << j
			}
			c.whole, found = c.whole && inText[i*n+j] >= 1, found || inText[i*n+j] >= 1 || inPath[i*n+j] >= 1
		}
		if wantsTests && d.file.test {
			c.weight = max(c.weight, wantedTestWeight)
		}
		if found {
			r.files = append(r.files, new(c))
		}
	}
	normalise(r.files, func(c *candidate) *float64 { return &c.text })
	normalise(r.files, func(c *candidate) *float64 { return &c.inPath })
	slices.SortFunc(r.files, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.score(), a.score()), strings.Compare(a.path, b.path))
	})
	return r
}

func (d *Document) countInPath(id termID) float64 {
	if slices.Contains(d.pathTerms, id) {
		return 1
	}
	return 0
}

// normalise makes a score of each item a share of the best, so that scores of different fields can be added.
func normalise[T any](items []T, score func(T) *float64) {
	top := 0.0
	for _, item := range items {
		top = max(top, *score(item))
	}
	for _, item := range items {
		if top > 0 {
			*score(item) /= top
		}
	}
}

// candidates returns the files that are worth cutting into passages.
func (r *ranking) candidates() []*candidate {
	size := 0
	for i, c := range r.files {
		if size += c.size; i == maxCandidates || i >= minCandidates && size > maxCandidateBytes {
			return r.files[:i]
		}
	}
	return r.files
}

// holdingAll returns the paths of the files that have every word, which alone can have the query as it is written.
func (r *ranking) holdingAll() (paths []string) {
	for _, c := range r.files {
		if c.whole {
			paths = append(paths, c.path)
		}
	}
	return paths
}
