package seen

import (
	"slices"
	"strings"
)

// addCommit adds rows after those that other calls showed of the commit, with a gap that no quote can cross.
// A commit is kept as a File but apart from the files, so that nothing in it counts as a line of today.
func (r *Record) addCommit(call string, rows []Line) {
	f := r.Commit(rows[0].Path)
	if f == nil {
		f = newFile(rows[0].Server, "", rows[0].Path)
		r.commits = append(r.commits, f)
	}
	rows, first := slices.Clone(rows), f.LastRow()+2
	for i := range rows {
		rows[i].Number = first + i
	}
	f.fresh = append(f.fresh, sight{call, rows})
}

// LastRow returns the number of a commit's last row. The first is 1.
func (f *File) LastRow() int {
	if len(f.fresh) == 0 {
		return -1
	}
	rows := f.fresh[len(f.fresh)-1].lines
	return rows[len(rows)-1].Number
}

// Commits returns the commits that were shown. The Path of each is its whole hash.
func (r *Record) Commits() []*File { return r.commits }

// Commit returns the first commit whose hash begins so, or nil.
func (r *Record) Commit(hash string) *File {
	for _, f := range r.commits {
		if strings.HasPrefix(f.Path, hash) {
			return f
		}
	}
	return nil
}

// CommitWith returns a commit in which quote stands, or nil.
func (r *Record) CommitWith(quote string) *File {
	for _, f := range r.commits {
		if f.holds(r.Pattern(quote)) {
			return f
		}
	}
	return nil
}
