package codesearch

import (
	"hash/maphash"
	"math"
	"slices"
	"sync"

	"spoor/internal/lib/words"
)

const (
	// Longer words and numbers are hashes and data, which would fill the index.
	maxWordBytes   = 48
	maxNumberBytes = 7

	termCacheSize = 1 << 17
)

// termID stands for a stem. Two stems rarely share one, and then only a ranking suffers.
type termID uint32

// idOf is FNV-1a, so that a ranking is the same in every process.
func idOf(stem string) termID {
	id := termID(2166136261)
	for i := range len(stem) {
		id = (id ^ termID(stem[i])) * 16777619
	}
	return id
}

func isIndexed(word []byte) bool {
	return len(word) <= maxNumberBytes || len(word) <= maxWordBytes && !isDigit(word[0])
}

// Document is what the index keeps of one file: how often it has each term.
type Document struct {
	path      string
	file      file
	terms     []termID // sorted
	counts    []uint8
	pathTerms []termID
	length    int // in words
	size      int // in bytes
}

func (d *Document) count(id termID) float64 {
	if at, found := slices.BinarySearch(d.terms, id); found {
		return float64(d.counts[at])
	}
	return 0
}

// termCache spares the stemmer, which is a hundred times slower than a look-up.
type termCache [termCacheSize]cachedTerm

type cachedTerm struct {
	word uint64
	id   termID
	at   uint32 // where an Indexer last put the term; stale unless that place still has it
}

var (
	termCaches = sync.Pool{New: func() any { return new(termCache) }}
	wordSeed   = maphash.MakeSeed()
)

func (c *termCache) of(word []byte) *cachedTerm {
	hash := maphash.Bytes(wordSeed, word)
	slot := &c[hash%termCacheSize]
	if slot.word != hash {
		*slot = cachedTerm{word: hash, id: idOf(words.Stem(string(word)))}
	}
	return slot
}

// Indexer makes the documents of one file after another. Its zero value is ready, and it must be closed.
type Indexer struct {
	cache   *termCache
	next    Document
	tallies []uint64 // a term's id in the upper half, so that they sort by it, and its count in the lower
}

// Add counts the words of the next chunk of a file.
func (x *Indexer) Add(chunk Chunk) {
	if x.cache == nil {
		x.cache = termCaches.Get().(*termCache)
	}
	if x.next.path == "" {
		x.next.path, x.next.file = chunk.Path, fileOf(chunk)
		for start, end := range words.All([]byte(chunk.Path)) {
			x.next.pathTerms = append(x.next.pathTerms, x.cache.of([]byte(chunk.Path[start:end])).id)
		}
	}
	x.next.size += len(chunk.Text)
	for start, end := range words.All(chunk.Text) {
		word := chunk.Text[start:end]
		if x.next.length++; !isIndexed(word) {
			continue
		}
		term := x.cache.of(word)
		if int(term.at) >= len(x.tallies) || termID(x.tallies[term.at]>>32) != term.id {
			term.at, x.tallies = uint32(len(x.tallies)), append(x.tallies, uint64(term.id)<<32)
		}
		x.tallies[term.at]++
	}
}

// Finish returns the document of the chunks that were added since the last call, or nil if there were none.
func (x *Indexer) Finish() *Document {
	d := x.next
	if d.path == "" {
		return nil
	}
	slices.Sort(x.tallies)
	merged := x.tallies[:0]
	for _, tally := range x.tallies {
		if last := len(merged) - 1; last >= 0 && merged[last]>>32 == tally>>32 {
			merged[last] += tally & math.MaxUint32
		} else {
			merged = append(merged, tally)
		}
	}
	d.terms, d.counts = make([]termID, len(merged)), make([]uint8, len(merged))
	for i, tally := range merged {
		d.terms[i], d.counts[i] = termID(tally>>32), uint8(min(tally&math.MaxUint32, math.MaxUint8))
	}
	x.next, x.tallies = Document{}, x.tallies[:0]
	return &d
}

// Close gives the Indexer's memory back for the next search.
func (x *Indexer) Close() {
	if x.cache != nil {
		termCaches.Put(x.cache)
	}
}
