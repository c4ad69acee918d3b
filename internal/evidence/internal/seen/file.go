package seen

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"sort"
	"strings"
)

// Line is one line of a file, as it was shown to the model.
type Line struct {
	Server string
	// Root is absolute, or empty when it is unknown.
	Root string
	// Path is relative to Root, with forward slashes. It may be absolute when Root is empty.
	Path   string
	Number int
	Text   string
	// Stale marks a line from an earlier turn whose file has changed or cannot be checked.
	Stale bool
	// Commit marks a row of a commit, whose whole hash is the Path. The first row that a call shows of it names it.
	Commit bool
}

// File is the observed lines of one file.
type File struct {
	// Path is spelled as the tool gave it.
	Server, Path   string
	relative, full string
	// fresh and stale are oldest first.
	fresh, stale []sight

	// The rest is filled when a search needs it.
	merged  []Line
	tokens  map[int]tokens
	runs    map[search][]Run
	parents map[int]int
}

// sight is consecutive lines that one call showed.
type sight struct {
	call  string
	lines []Line
}

func (s sight) holds(number int) bool {
	return s.lines[0].Number <= number && number <= s.lines[len(s.lines)-1].Number
}

func newFile(server, root, name string) *File {
	f := &File{Server: server, Path: name, relative: normalize(name)}
	f.full = f.relative
	if root != "" {
		f.full = normalize(root + "/" + name)
	}
	return f
}

// lines returns the latest fresh sight of each line, in order.
func (f *File) lines() []Line {
	if len(f.fresh) == 1 {
		return f.fresh[0].lines
	}
	if f.merged == nil {
		for _, s := range slices.Backward(f.fresh) {
			f.merged = append(f.merged, s.lines...)
		}
		slices.SortStableFunc(f.merged, func(a, b Line) int { return cmp.Compare(a.Number, b.Number) })
		for i := len(f.merged) - 1; i > 0; i-- {
			if older, newer := f.merged[i], &f.merged[i-1]; older.Number == newer.Number && isClipOf(newer.Text, older.Text) {
				*newer = older
			}
		}
		f.merged = slices.CompactFunc(f.merged, func(a, b Line) bool { return a.Number == b.Number })
	}
	return f.merged
}

// minClipBytes is less than any tool clips a line to. A shorter text that differs is an edit.
const minClipBytes = 150

// isClipOf keeps a search hit from hiding the rest of a long line that was read before.
func isClipOf(part, whole string) bool {
	return len(part) >= minClipBytes && strings.Contains(whole, part)
}

// Lines returns the fresh lines from first to last.
func (f *File) Lines(first, last int) []Line {
	lines := f.lines()
	lines = lines[sort.Search(len(lines), func(i int) bool { return lines[i].Number >= first }):]
	return lines[:sort.Search(len(lines), func(i int) bool { return lines[i].Number > last })]
}

// IsStale reports whether the line was shown once and no longer counts.
func (f *File) IsStale(number int) bool {
	return slices.ContainsFunc(f.stale, func(s sight) bool { return s.holds(number) })
}

// Call returns the latest call that showed a fresh line.
func (f *File) Call(number int) string {
	for _, s := range slices.Backward(f.fresh) {
		if s.holds(number) && s.lines[number-s.lines[0].Number].Text == f.Lines(number, number)[0].Text {
			return s.call
		}
	}
	return ""
}

// FirstMissing returns the first line from start to end that is not fresh.
func (f *File) FirstMissing(start, end int) (number int, missing bool) {
	lines := f.Lines(start, end)
	number = start + sort.Search(len(lines), func(i int) bool { return lines[i].Number != start+i })
	return number, number <= end
}

// SameAs reports whether two servers showed one file: the same absolute path, and no line that differs.
func (f *File) SameAs(other *File) bool {
	if f.full != other.full || f.full == f.relative && !path.IsAbs(f.full) {
		return false
	}
	return !slices.ContainsFunc(f.lines(), func(l Line) bool {
		same := other.Lines(l.Number, l.Number)
		return len(same) > 0 && same[0].Text != l.Text
	})
}

// textOf returns a line as it may be quoted. A notebook keeps each line of code as a JSON string, and either form will do.
func (f *File) textOf(l Line) string {
	var code string
	if strings.HasSuffix(f.Path, ".ipynb") && json.Unmarshal([]byte(strings.TrimSuffix(l.Text, ",")), &code) == nil {
		return code + " " + l.Text
	}
	return l.Text
}

// inModule reports whether word is the file's stem or one of its folders.
func (f *File) inModule(word string) bool {
	return strings.Contains("/"+strings.TrimSuffix(f.relative, path.Ext(f.relative))+"/", "/"+word+"/")
}
