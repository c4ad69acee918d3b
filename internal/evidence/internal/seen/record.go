// Package seen indexes what the model was shown: which files a path can mean, and where a quote stands.
// Text is split into tokens only when a search needs it.
package seen

import (
	"path"
	"slices"
	"strings"

	"spoor/internal/evidence/internal/token"
)

// Record is everything that a quote may come from.
type Record struct {
	files, commits   []*File
	byKey            map[fileKey]*File
	byBase           map[string][]*File
	texts            []text
	patterns         map[string]*token.Pattern
	inFiles, inTexts map[*token.Pattern]bool
}

type text struct {
	raw      string
	numbered bool
	tokens   tokens
}

type fileKey struct{ server, root, path string }

// NewRecord returns an empty record. Fill it before the first search.
func NewRecord() *Record {
	return &Record{
		byKey: map[fileKey]*File{}, byBase: map[string][]*File{},
		patterns: map[string]*token.Pattern{},
		inFiles:  map[*token.Pattern]bool{}, inTexts: map[*token.Pattern]bool{},
	}
}

// AddText adds text that may be quoted but has no lines to cite. If it is numbered, no number alone may be quoted from it.
func (r *Record) AddText(raw string, numbered bool) {
	r.texts = append(r.texts, text{raw: raw, numbered: numbered})
}

// AddLines adds the lines that a call showed. They are neither copied nor read until a search needs them.
func (r *Record) AddLines(call string, lines []Line) {
	for len(lines) > 0 {
		first, n := &lines[0], 1
		for ; n < len(lines); n++ {
			if l := &lines[n]; first.Number < 1 || l.Number != first.Number+n || l.Stale != first.Stale || l.Commit != first.Commit ||
				l.Path != first.Path || l.Root != first.Root || l.Server != first.Server {
				break
			}
		}
		if first.Commit {
			r.addCommit(call, lines[:n])
		} else if f := r.file(first.Server, first.Root, first.Path); first.Stale {
			f.stale = append(f.stale, sight{call, lines[:n]})
		} else if first.Number > 0 {
			f.fresh = append(f.fresh, sight{call, lines[:n]})
		}
		lines = lines[n:]
	}
}

func (r *Record) file(server, root, name string) *File {
	key := fileKey{server, root, name}
	f := r.byKey[key]
	if f == nil {
		f = newFile(server, root, name)
		r.byKey[key] = f
		r.files = append(r.files, f)
		base := path.Base(f.full)
		r.byBase[base] = append(r.byBase[base], f)
	}
	return f
}

// Files returns the files in the order of their first appearance.
func (r *Record) Files() []*File { return r.files }

// Resolve returns the files that a written path can mean. A whole path beats SERVER/path, and that a trailing part.
func (r *Record) Resolve(written string) []*File {
	files := r.resolve(normalize(written))
	if len(files) == 0 && strings.Contains(written, `\_`) { // Markdown's escape, not a separator
		files = r.resolve(normalize(strings.ReplaceAll(written, `\_`, "_")))
	}
	return files
}

func (r *Record) resolve(name string) []*File {
	var whole, onServer, trailing []*File
	for _, f := range r.byBase[path.Base(name)] {
		switch {
		case name == f.relative || name == f.full:
			whole = append(whole, f)
		case name == f.Server+"/"+f.relative:
			onServer = append(onServer, f)
		case strings.HasSuffix(f.full, "/"+name):
			trailing = append(trailing, f)
		}
	}
	for _, files := range [][]*File{whole, onServer} {
		if files != nil {
			return files
		}
	}
	return trailing
}

// IsFile reports whether written can mean an observed file.
func (r *Record) IsFile(written string) bool { return len(r.Resolve(written)) > 0 }

// IsFolder reports whether written is a folder above an observed file.
func (r *Record) IsFolder(written string) bool {
	folder := "/" + strings.Trim(normalize(written), "/") + "/"
	return slices.ContainsFunc(r.files, func(f *File) bool { return strings.Contains("/"+f.full, folder) })
}

// Paths returns the fullest known path of each file.
func (r *Record) Paths() []string {
	paths := make([]string, len(r.files))
	for i, f := range r.files {
		paths[i] = f.full
	}
	return paths
}

// Pattern returns the one pattern for quote, so that searches for it can be remembered.
func (r *Record) Pattern(quote string) *token.Pattern {
	p := r.patterns[quote]
	if p == nil {
		p = token.NewPattern(quote)
		r.patterns[quote] = p
	}
	return p
}

// InFile reports whether quote stands on fresh lines of any file.
func (r *Record) InFile(quote string) bool {
	p := r.Pattern(quote)
	found, known := r.inFiles[p]
	// What an answer quotes is most often in what was read last.
	for i := len(r.files) - 1; i >= 0 && !known && !found; i-- {
		found = r.files[i].holds(p)
	}
	r.inFiles[p] = found
	return found
}

// Shows reports whether quote is one run of tokens anywhere in the record.
func (r *Record) Shows(quote string) bool { return r.InFile(quote) || r.inText(r.Pattern(quote)) }

// Matches reports whether any text, path, fresh line or row of a commit matches.
func (r *Record) Matches(matches func(string) bool) bool {
	return slices.ContainsFunc(r.texts, func(t text) bool { return matches(t.raw) }) || slices.ContainsFunc(slices.Concat(r.files, r.commits), func(f *File) bool {
		return matches(f.Path) || slices.ContainsFunc(f.lines(), func(l Line) bool { return matches(l.Text) })
	})
}

func (r *Record) inText(p *token.Pattern) bool {
	found, known := r.inTexts[p]
	isNumber := len(p.Tokens) == 1 && p.Tokens[0].IsNumber()
	for i := 0; i < len(r.texts) && !known && !found; i++ {
		if t := &r.texts[i]; (!isNumber || !t.numbered) && p.MayBeIn(t.raw) {
			if t.tokens == nil {
				t.tokens = token.Split(t.raw)
			}
			found = p.In(t.tokens)
		}
	}
	r.inTexts[p] = found
	return found
}

func normalize(name string) string {
	return path.Clean(strings.ReplaceAll(token.FoldString(name), `\`, "/"))
}
