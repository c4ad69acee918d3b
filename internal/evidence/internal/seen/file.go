package seen

import (
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	"spoor/internal/evidence/internal/token"
)

// File is the observed lines of one file.
type File struct {
	// Path is spelled as the tool gave it.
	Path           string
	relative, full string
	lines          map[int]line
	stale          map[int]bool
	numbers        []int
	tokens         []token.Token
	runs           map[*token.Pattern][]Run
	parents        map[int]int
}

type line struct{ text, call string }

// Run is a place where a quote stands.
type Run struct {
	// First and Last are line numbers.
	First, Last int
	// start and end index the file's tokens.
	start, end int
}

func newFile(root, name string) *File {
	f := &File{Path: name, relative: normalize(name), lines: map[int]line{}, stale: map[int]bool{}}
	f.full = f.relative
	if root != "" {
		f.full = normalize(root + "/" + name)
	}
	return f
}

// Add records that call showed a line. It replaces an earlier sight of the same line.
func (f *File) Add(number int, text, call string) { f.lines[number] = line{text, call} }

// AddStale records a line that was shown once and no longer counts.
func (f *File) AddStale(number int) { f.stale[number] = true }

// IsStale reports whether the line was shown once.
func (f *File) IsStale(number int) bool { return f.stale[number] }

// Line returns a fresh line and the call that showed it.
func (f *File) Line(number int) (text, call string, ok bool) {
	l, ok := f.lines[number]
	return l.text, l.call, ok
}

// FirstMissing returns the first line from start to end that is not fresh.
func (f *File) FirstMissing(start, end int) (number int, missing bool) {
	for n := start; n <= end; n++ {
		if _, ok := f.lines[n]; !ok {
			return n, true
		}
	}
	return 0, false
}

// SameAs reports whether two servers showed one file: the same absolute path, and no line that differs.
func (f *File) SameAs(other *File) bool {
	if f.full != other.full || f.full == f.relative && !path.IsAbs(f.full) {
		return false
	}
	for n, l := range f.lines {
		if o, ok := other.lines[n]; ok && o.text != l.text {
			return false
		}
	}
	return true
}

// Find returns the runs of p, in order. No run crosses lines that were not shown.
func (f *File) Find(p *token.Pattern) []Run {
	f.index()
	runs, known := f.runs[p]
	if !known {
		for start := range p.Starts(f.tokens) {
			end := start + len(p.Tokens)
			runs = append(runs, Run{f.tokens[start].Line, f.tokens[end-1].Line, start, end})
		}
		f.runs[p] = runs
	}
	return runs
}

// FindWithin returns the runs of p that lie wholly on the lines from first to last.
func (f *File) FindWithin(p *token.Pattern, first, last int) []Run {
	runs := f.Find(p)
	runs = runs[sort.Search(len(runs), func(i int) bool { return runs[i].First >= first }):]
	return runs[:sort.Search(len(runs), func(i int) bool { return runs[i].Last > last })]
}

// Tokens returns the tokens of the lines from first to last.
func (f *File) Tokens(first, last int) []token.Token {
	f.index()
	tokens := f.tokens[sort.Search(len(f.tokens), func(i int) bool { return f.tokens[i].Line >= first }):]
	return tokens[:sort.Search(len(tokens), func(i int) bool { return tokens[i].Line > last })]
}

func (f *File) index() {
	if f.runs != nil {
		return
	}
	f.runs = map[*token.Pattern][]Run{}
	f.numbers = slices.Sorted(maps.Keys(f.lines))
	const usualTokensPerLine = 8
	f.tokens = make([]token.Token, 0, usualTokensPerLine*len(f.numbers))
	for i, n := range f.numbers {
		if i > 0 && f.numbers[i-1] != n-1 {
			f.tokens = append(f.tokens, token.Token{Line: n - 1}) // an empty token matches nothing
		}
		f.tokens = token.Append(f.tokens, f.lines[n].text, n)
	}
}

// inModule reports whether word is the file's stem or one of its folders.
func (f *File) inModule(word string) bool {
	return strings.Contains("/"+strings.TrimSuffix(f.relative, path.Ext(f.relative))+"/", "/"+word+"/")
}
