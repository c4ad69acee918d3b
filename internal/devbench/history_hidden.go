package devbench

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"

	"spoor/internal/lib/git"
	"spoor/internal/lib/textfile"
)

// maxBlobSize is the largest version of a file whose lines are compared.
const maxBlobSize = 1 << 20

// blob is one version of a file, read as read_file would read it.
type blob struct {
	lines []string
	// lack says why it has no lines to show.
	lack  string
	isKey bool
}

func (q *inquiry) read(ctx context.Context, name string) (blob, error) {
	if known, ok := q.blobs[name]; ok {
		return known, nil
	}
	content, whole, err := q.repo.Read(ctx, name, maxBlobSize)
	if err != nil {
		return blob{}, err
	}
	scanner := q.bench.scanners.Get().(*textfile.Scanner)
	defer q.bench.scanners.Put(scanner)
	scanner.Reset(bytes.NewReader(content), int64(len(content)), nil)
	var file blob
	for first := true; scanner.Scan(); first = false {
		block := scanner.Block()
		file.isKey = file.isKey || first && isPrivateKey(block.Text)
		if block.Resumes || !whole {
			continue
		}
		for _, line := range masked(block).Lines() {
			file.lines = append(file.lines, string(line))
		}
	}
	if !whole {
		file.lack = "over 1 MiB"
	} else if scanner.Err() != nil {
		file.lack = "binary or in an unknown encoding"
	}
	q.blobs[name] = file
	return file, nil
}

// relative places a path of the repository under the root.
func (q *inquiry) relative(inRepository string) (string, bool) {
	relative, err := filepath.Rel(q.bench.realRoot, filepath.Join(string(q.repo), filepath.FromSlash(inRepository)))
	relative = filepath.ToSlash(relative)
	return relative, err == nil && !within(relative, "..")
}

// hasHiddenName holds outside the root too, since a file may be moved in from there.
func (q *inquiry) hasHiddenName(file git.File) bool {
	if file.Path == "" {
		return false
	}
	relative, inside := q.relative(file.Path)
	if !inside {
		relative = path.Clean("outside/" + file.Path)
	}
	return q.bench.hidesAnyPart(relative)
}

func (q *inquiry) isKeyToday(ctx context.Context, relative string) bool {
	found, err := q.bench.locate(relative)
	if err != nil {
		return false
	}
	defer found.release()
	return !q.bench.mayShow(ctx, found)
}

// load returns commits, newest first, and notes which of the files that they may show were later moved to a hidden name.
func (q *inquiry) load(ctx context.Context, hashes []string) ([]git.Commit, error) {
	commits, err := q.repo.Commits(ctx, hashes)
	if len(commits) == 0 {
		return nil, err
	}
	// No move that leads to the oldest commit follows any of them.
	q.since = commits[len(commits)-1].Hash
	var paths []string
	for _, commit := range commits {
		changes := q.named(commit, []string{q.path})
		for _, change := range changes[:min(len(changes), max(filesPerCommit/len(commits), 1))] {
			paths = append(paths, change.New.Path, change.Old.Path)
		}
	}
	return commits, q.followMoves(ctx, paths)
}

// followMoves fills hiddenBy for some paths, through any number of renames. One walk of the history serves them all.
func (q *inquiry) followMoves(ctx context.Context, paths []string) error {
	paths = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool {
		_, known := q.hiddenBy[path]
		return known || path == ""
	})
	if len(paths) == 0 {
		return nil
	}
	for _, path := range paths {
		q.hiddenBy[path] = nil
	}
	hashes, err := q.repo.Removing(ctx, git.Span{After: q.since, Until: q.head}, paths)
	if err != nil {
		return err
	}
	commits, err := q.repo.Commits(ctx, hashes)
	if err != nil {
		return err
	}
	type move struct {
		commit string
		git.Change
	}
	var moves []move
	var targets []string
	for _, commit := range commits {
		for _, change := range commit.Changes {
			if change.New.Path != "" && change.New.Path != change.Old.Path && slices.Contains(paths, change.Old.Path) {
				moves, targets = append(moves, move{commit.Hash, change}), append(targets, change.New.Path)
			}
		}
	}
	if err := q.followMoves(ctx, targets); err != nil {
		return err
	}
	for _, m := range moves { // newest first, so a target among these paths is settled before its source
		if q.hasHiddenName(m.New) || len(q.hiddenBy[m.New.Path]) > 0 {
			q.hiddenBy[m.Old.Path] = append(q.hiddenBy[m.Old.Path], m.commit)
		}
	}
	return nil
}

// named returns a commit's changes at or below some paths, less those with a hidden name on either side.
// A file that crosses the edge of the root seems to be added or deleted.
func (q *inquiry) named(commit git.Commit, paths []string) (changes []git.Change) {
	for _, change := range commit.Changes {
		isWanted := func(path string) bool { return within(change.Old.Path, path) || within(change.New.Path, path) }
		if !slices.ContainsFunc(paths, isWanted) || q.hasHiddenName(change.Old) || q.hasHiddenName(change.New) {
			continue
		}
		for _, side := range []*git.File{&change.Old, &change.New} {
			if _, inside := q.relative(side.Path); !inside {
				*side = git.File{}
			}
		}
		if change != (git.Change{}) {
			changes = append(changes, change)
		}
	}
	return changes
}

// showable returns up to limit of a commit's changes at or below some paths, and whether it has more.
// Nothing of a commit is shown, not even its message, unless it has such a change.
func (q *inquiry) showable(ctx context.Context, commit git.Commit, paths []string, limit int) (changes []git.Change, more bool, err error) {
	for _, change := range q.named(commit, paths) {
		switch secret, err := q.isSecret(ctx, commit, change); {
		case err != nil:
			return nil, false, err
		case secret:
		case len(changes) == limit:
			return changes, true, nil
		default:
			if changes = append(changes, change); limit == 1 {
				return changes, false, nil
			}
		}
	}
	return changes, false, nil
}

// isSecret reports whether a file is a private key before the commit, after it or today, or gets a hidden name later.
func (q *inquiry) isSecret(ctx context.Context, commit git.Commit, change git.Change) (bool, error) {
	for _, side := range []git.File{change.Old, change.New} {
		if side.IsRegular() {
			if file, err := q.read(ctx, side.Blob); err != nil || file.isKey {
				return true, err
			}
		}
	}
	path := cmp.Or(change.New.Path, change.Old.Path)
	relative, _ := q.relative(path)
	if err := q.followMoves(ctx, []string{path}); err != nil || q.isKeyToday(ctx, relative) {
		return true, err
	}
	// A new file may have taken the name since the move.
	return slices.ContainsFunc(q.hiddenBy[path], func(move string) bool { return !q.repo.IsAncestor(ctx, move, commit.Hash) }), nil
}
