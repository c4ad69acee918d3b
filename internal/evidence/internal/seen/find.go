package seen

import (
	"math"
	"slices"
	"sort"

	"spoor/internal/evidence/internal/token"
)

type tokens = []token.Token

// Run is a place where a quote stands.
type Run struct {
	// First and Last are line numbers.
	First, Last int
	// start is its first token, and next the one after its last, which may be an empty one.
	start, next token.Token
}

type search struct {
	pattern     *token.Pattern
	first, last int
}

// Find returns the runs of p, in order. No run crosses lines that were not shown.
func (f *File) Find(p *token.Pattern) []Run { return f.search(search{p, 1, math.MaxInt}) }

// shortSearch is the most lines that are searched by themselves. Longer ranges share one search of the file.
const shortSearch = 50

// FindWithin returns the runs of p that lie wholly on the lines from first to last.
func (f *File) FindWithin(p *token.Pattern, first, last int) []Run {
	if last-first < shortSearch {
		return f.search(search{p, first, last})
	}
	runs := f.Find(p)
	runs = runs[sort.Search(len(runs), func(i int) bool { return runs[i].First >= first }):]
	return runs[:sort.Search(len(runs), func(i int) bool { return runs[i].Last > last })]
}

func (f *File) search(s search) []Run {
	runs, known := f.runs[s]
	if known {
		return runs
	}
	text := f.tokensNear(s.pattern, f.Lines(s.first, s.last))
	for start := range s.pattern.Starts(text) {
		end := start + len(s.pattern.Tokens)
		runs = append(runs, Run{text[start].Line, text[end-1].Line, text[start], text[end]})
	}
	if f.runs == nil {
		f.runs = map[search][]Run{}
	}
	f.runs[s] = runs
	return runs
}

// tokensNear returns the tokens of the lines that may hold p, with enough around them for a run
// that is wrapped. An empty token, which matches nothing, ends each stretch of consecutive lines.
func (f *File) tokensNear(p *token.Pattern, lines []Line) tokens {
	var text tokens
	taken, owed := 0, 0 // lines[:taken] are dealt with; owed tokens must still follow
	for i := range lines {
		from := i
		if p.MayBeIn(f.textOf(lines[i])) {
			for before := 0; from > taken && before < len(p.Tokens); from-- {
				before += len(f.tokensOf(lines[from-1]))
			}
			owed = len(p.Tokens) + len(f.tokensOf(lines[i]))
		} else if owed <= 0 {
			continue
		}
		for ; from <= i; from++ {
			if taken > 0 && lines[taken-1].Number+1 != lines[from].Number {
				text = append(text, token.Token{Line: lines[taken-1].Number + 1})
			}
			text, taken = append(text, f.tokensOf(lines[from])...), from+1
		}
		owed -= len(f.tokensOf(lines[i]))
	}
	if taken == 0 {
		return nil
	}
	return append(text, token.Token{Line: lines[taken-1].Number + 1})
}

func (f *File) tokensOf(l Line) tokens {
	found, known := f.tokens[l.Number]
	if !known {
		if f.tokens == nil {
			f.tokens = map[int]tokens{}
		}
		found = token.SplitLine(f.textOf(l), l.Number)
		f.tokens[l.Number] = found
	}
	return found
}

// Tokens returns the tokens of the lines from first to last.
func (f *File) Tokens(first, last int) []token.Token {
	var all tokens
	for _, l := range f.Lines(first, last) {
		if first == last {
			return f.tokensOf(l)
		}
		all = append(all, f.tokensOf(l)...)
	}
	return all
}

// holds reports whether p stands anywhere in the file. Most files are ruled out without being indexed.
func (f *File) holds(p *token.Pattern) bool {
	return slices.ContainsFunc(f.fresh, func(s sight) bool {
		for i := range s.lines {
			if p.MayBeIn(f.textOf(s.lines[i])) {
				return true
			}
		}
		return false
	}) && len(f.Find(p)) > 0
}

// HasLike reports whether a line of about the pattern's length is it, or an altered copy of it.
func (f *File) HasLike(p *token.Pattern) bool {
	return slices.ContainsFunc(f.lines(), func(l Line) bool {
		return p.MayBeIn(l.Text) && 2*len(f.tokensOf(l)) <= 3*len(p.Tokens) && p.Resembles(f.tokensOf(l))
	})
}
