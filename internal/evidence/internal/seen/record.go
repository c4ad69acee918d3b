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
	files    []*File
	byKey    map[fileKey]*File
	byBase   map[string][]*File
	texts    []string
	tokens   []token.Token
	patterns map[string]*token.Pattern
	inTexts  map[*token.Pattern]bool
}

type fileKey struct{ server, root, path string }

// NewRecord returns an empty record. Fill it before the first search.
func NewRecord() *Record {
	return &Record{
		byKey: map[fileKey]*File{}, byBase: map[string][]*File{},
		patterns: map[string]*token.Pattern{}, inTexts: map[*token.Pattern]bool{},
	}
}

// AddText adds text that may be quoted but has no lines to cite.
func (r *Record) AddText(text string) { r.texts = append(r.texts, text) }

// File returns the file with this identity, adding it if it is new.
func (r *Record) File(server, root, name string) *File {
	key := fileKey{server, root, name}
	f := r.byKey[key]
	if f == nil {
		f = newFile(root, name)
		r.byKey[key] = f
		r.files = append(r.files, f)
		base := path.Base(f.full)
		r.byBase[base] = append(r.byBase[base], f)
	}
	return f
}

// Files returns the files in the order of their first appearance.
func (r *Record) Files() []*File { return r.files }

// Resolve returns the files that a written path can mean. A whole path beats a trailing part.
func (r *Record) Resolve(written string) []*File {
	files := r.resolve(normalize(written))
	if len(files) == 0 && strings.Contains(written, `\_`) { // Markdown's escape, not a separator
		files = r.resolve(normalize(strings.ReplaceAll(written, `\_`, "_")))
	}
	return files
}

func (r *Record) resolve(name string) []*File {
	var whole, trailing []*File
	for _, f := range r.byBase[path.Base(name)] {
		switch {
		case name == f.relative || name == f.full:
			whole = append(whole, f)
		case strings.HasSuffix(f.full, "/"+name):
			trailing = append(trailing, f)
		}
	}
	if len(whole) > 0 {
		return whole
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
	return slices.ContainsFunc(r.files, func(f *File) bool { return len(f.Find(p)) > 0 })
}

// Shows reports whether quote is one run of tokens anywhere in the record,
// or a dotted name whose parts all are.
func (r *Record) Shows(quote string) bool {
	if r.InFile(quote) || r.inText(r.Pattern(quote)) {
		return true
	}
	parts := r.Pattern(quote).Name()
	return len(parts) > 1 && len(parts) <= maxNameParts &&
		!slices.ContainsFunc(parts, func(part string) bool { return !r.Shows(part) && !r.namesFile(part) })
}

// maxNameParts bounds the searches that one name can cause.
const maxNameParts = 8

func (r *Record) namesFile(word string) bool {
	return slices.ContainsFunc(r.files, func(f *File) bool { return f.inModule(word) })
}

func (r *Record) inText(p *token.Pattern) bool {
	for _, text := range r.texts {
		r.tokens = append(token.Append(r.tokens, text, 0), token.Token{})
	}
	r.texts = nil
	found, known := r.inTexts[p]
	if !known {
		found = p.In(r.tokens)
		r.inTexts[p] = found
	}
	return found
}

func normalize(name string) string {
	return path.Clean(strings.ReplaceAll(token.FoldString(name), `\`, "/"))
}
