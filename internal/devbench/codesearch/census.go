package codesearch

import (
	"math"
	"math/bits"
	"sync"
)

// usage counts the lines that hold a term.
type usage struct {
	lines    int // anywhere, in any spelling
	same     int // as the word itself
	code     int // outside comments, tests and documents, or in a path
	mentions int // in comments and documents outside tests
}

// census is the first walk of a search by words: how rare each term is, and whether it occurs at all.
type census struct {
	matcher *matcher
	mu      sync.Mutex
	lines   int
	usage   [maxTerms]usage
}

func (c *census) visit(chunk Chunk) {
	var counts [maxTerms]usage
	f := fileOf(chunk)
	count := func(set termSet, isCode bool) {
		for rest := set.all(); rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros32(rest)
			counts[i].lines++
			counts[i].same += int(set.same >> i & 1)
			if isCode && f.weight >= sourceWeight {
				counts[i].code++
			} else if f.weight >= 0.5 {
				counts[i].mentions++
			}
		}
	}
	if chunk.FirstLine <= 1 {
		count(c.matcher.termsIn([]byte(chunk.Path)), true)
	}
	lines := 0
	for o := (outline{language: f.language, text: chunk.Text}); o.more(); lines++ {
		var line []byte
		line, o.next = lineAt(o.text, o.next)
		line = line[skipSpaces(line, 0):]
		role := o.roleOf(line)
		count(c.matcher.termsIn(line), role != comment && role != docstring)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lines += lines
	for i, u := range counts {
		c.usage[i].lines += u.lines
		c.usage[i].same += u.same
		c.usage[i].code += u.code
		c.usage[i].mentions += u.mentions
	}
}

// weights gives each term that occurs its share of 1, by rarity.
func (c *census) weights(terms []term) []float64 {
	weights := make([]float64, len(terms))
	sum := 0.0
	for i, t := range terms {
		if u := c.usage[i]; u.lines > 0 {
			// Rarity levels off: the rarest words of a question are often just its least technical.
			lines := float64(u.same) + 0.3*float64(u.lines-u.same)
			weights[i] = t.emphasis * math.Log(2+float64(c.lines)/(lines+float64(c.lines)/1000))
			sum += weights[i]
		}
	}
	for i := range weights {
		if sum > 0 {
			weights[i] /= sum
		}
	}
	return weights
}
