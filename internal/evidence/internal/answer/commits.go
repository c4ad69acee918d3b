package answer

import (
	"slices"
	"strings"
)

// minHashDigits is the fewest that git abbreviates a hash to.
const minHashDigits = 7

// readCommits takes each hash in plain words for the citation of a commit.
func (r *prose) readCommits() {
	for c := (cursor{r.text, 0}); c.at < len(r.text); c.at++ {
		if m, end := r.commitAt(c); m != nil {
			r.add(m, c.at, end.at)
		}
	}
}

// readCommitSpan reads a span that is a hash, or a hash and then a quote.
func (r *prose) readCommitSpan(content string, start, end int) bool {
	c, _ := cursor{r.text[:end], start}.take("commit")
	m, after := r.commitAt(c.skipSpace())
	if m == nil || r.inFile(content) {
		return false
	}
	if text := strings.TrimLeft(string(r.original[after.at:end]), ":： "); text != "" {
		r.add(&mention{quote: &Quote{Text: text}}, after.at, end)
	}
	r.add(m, start, after.at)
	return true
}

// commitAt reads a shown commit's hash, or one that was made up: it has that shape, and nothing showed it.
func (p *parser) commitAt(c cursor) (*mention, cursor) {
	if !p.history || inPath(c.peek(-1)) || c.move(-1).on("=#") {
		return nil, c
	}
	end := c.wordEnd()
	hash := strings.ToLower(string(c.text[c.at:end.at]))
	if len(hash) < minHashDigits || strings.Trim(hash, "0123456789abcdef") != "" {
		return nil, c
	}
	if p.record.Commit(hash) == nil {
		before := words(c.text[max(c.at-maxGap, 0):c.at])
		mixed := strings.ContainsAny(hash, "abcdef") && strings.ContainsAny(hash, "0123456789") && hash != "ed25519"
		p.lookups++
		if !mixed && !slices.Equal(before[max(len(before)-1, 0):], []string{"commit"}) ||
			p.lookups <= maxLookups && p.record.Matches(func(text string) bool { return strings.Contains(strings.ToLower(text), hash) }) {
			return nil, c
		}
	}
	return &mention{path: hash, ranges: []Range{{}}, commit: true}, end
}
