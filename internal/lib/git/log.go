package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Repository is the absolute path of a folder with a .git. Paths in it are relative to that, with forward slashes.
type Repository string

// Commit is a commit and how it differs from its first parent.
type Commit struct {
	Hash, Date, Author, Message string
	Changes                     []Change
}

// Change is one file's part in a commit. A side on which the file does not exist is zero.
type Change struct{ Old, New File }

// File is a file in a commit.
type File struct{ Path, Mode, Blob string }

// IsRegular is false for a link and a submodule.
func (f File) IsRegular() bool { return strings.HasPrefix(f.Mode, "100") }

// log overrides the settings that would change what git log prints, or have it run a program.
func (r Repository) log(ctx context.Context, args ...string) (string, error) {
	return Run(ctx, string(r), append([]string{
		"-c", "log.follow=false", "log", "--no-ext-diff", "--no-textconv", "--no-color", "--encoding=UTF-8", "--root", "--no-abbrev",
	}, args...)...)
}

// Resolve returns the hash of the commit that a revision names.
func (r Repository) Resolve(ctx context.Context, revision string) (string, error) {
	out, err := Run(ctx, string(r), "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	return strings.TrimSpace(out), err
}

// IsShallow reports whether the clone lacks its older commits.
func (r Repository) IsShallow(ctx context.Context) bool {
	out, _ := Run(ctx, string(r), "rev-parse", "--is-shallow-repository") // a failure gives no output
	return out == "true\n"
}

// IsAncestor reports whether one commit is another, or leads to it. Both are hashes.
func (r Repository) IsAncestor(ctx context.Context, earlier, later string) bool {
	_, err := Run(ctx, string(r), "merge-base", "--is-ancestor", earlier, later)
	return err == nil
}

// Span is the commits that lead to Until and not to After. Both are hashes, and After may be empty.
type Span struct{ After, Until string }

func (s Span) String() string {
	if s.After == "" {
		return s.Until
	}
	return s.After + ".." + s.Until
}

// Touching returns the hashes of the newest commits that change a path, merges aside. follow goes on past a file's renames.
func (r Repository) Touching(ctx context.Context, span Span, path string, follow bool, limit int) ([]string, error) {
	args := []string{"--format=%H", "--no-merges", "--max-count=" + strconv.Itoa(limit), span.String()}
	if follow {
		args = append(args, "--follow")
	}
	out, err := r.log(ctx, append(args, "--", path)...)
	return strings.Fields(out), err
}

// Removing returns the hashes of the commits that delete or rename any of some files.
func (r Repository) Removing(ctx context.Context, span Span, paths []string) ([]string, error) {
	out, err := r.log(ctx, append([]string{"--format=%H", "--full-history", "--no-renames", "--diff-filter=D", span.String(), "--"}, paths...)...)
	return strings.Fields(out), err
}

// Commits returns commits by their hashes, in that order. Renames are looked for in the whole of each.
func (r Repository) Commits(ctx context.Context, hashes []string) ([]Commit, error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	out, err := r.log(ctx, slices.Concat([]string{
		"--no-walk=unsorted", "--diff-merges=first-parent", "--raw", "-z", "--find-renames", "-l1000", "--format=%H%x00%as%x00%an%x00%B",
	}, hashes, []string{"--"})...)
	return parseCommits(out), err
}

func parseCommits(out string) (commits []Commit) {
	for fields := strings.Split(out, "\x00"); len(fields) > 4; {
		commit := Commit{Hash: strings.TrimSpace(fields[0]), Date: fields[1], Author: fields[2], Message: strings.TrimSpace(fields[3])}
		for fields = fields[4:]; len(fields) > 2 && strings.HasPrefix(strings.TrimSpace(fields[0]), ":"); {
			var change Change
			change, fields = cutChange(fields)
			commit.Changes = append(commit.Changes, change)
		}
		commits = append(commits, commit)
	}
	return commits
}

// cutChange reads ":MODE MODE BLOB BLOB STATUS" and the one or two paths after it.
func cutChange(fields []string) (c Change, rest []string) {
	var status string
	_, _ = fmt.Sscanf(strings.TrimSpace(fields[0]), ":%s %s %s %s %1s", &c.Old.Mode, &c.New.Mode, &c.Old.Blob, &c.New.Blob, &status) // git's own format
	c.Old.Path, c.New.Path = fields[1], fields[1]
	switch status {
	case "A":
		c.Old = File{}
	case "D":
		c.New = File{}
	case "R":
		c.New.Path = fields[2]
		return c, fields[3:]
	}
	return c, fields[2:]
}

// Place is some lines of a file, as they stand after a commit.
type Place struct {
	Commit, Path string
	First, Last  int
}

// Trace returns the newest commits of a span that change some lines, each with where the lines then stood.
func (r Repository) Trace(ctx context.Context, span Span, path string, first, last, limit int) ([]Place, error) {
	out, err := r.log(ctx, "--format=%x00%H", "--src-prefix=a/", "--dst-prefix=b/", "--find-renames", "--max-count="+strconv.Itoa(limit),
		fmt.Sprintf("-L%d,%d:%s", first, last, path), span.String(), "--")
	return parsePlaces(out), err
}

func parsePlaces(out string) (places []Place) {
	for line := range strings.Lines(out) {
		line = strings.TrimSuffix(line, "\n")
		if hash, begins := strings.CutPrefix(line, "\x00"); begins {
			places = append(places, Place{Commit: hash})
		} else if len(places) > 0 {
			places[len(places)-1].read(line)
		}
	}
	return slices.DeleteFunc(places, func(p Place) bool { return p.Path == "" }) // a merge may show no change
}

// read takes a line of the commit's patch. Only the first "+++" is a header.
func (p *Place) read(line string) {
	if name, isName := strings.CutPrefix(line, "+++ "); isName && p.Path == "" {
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		p.Path = strings.TrimPrefix(strings.TrimSuffix(name, "\t"), "b/")
	} else if strings.HasPrefix(line, "@@ ") {
		_, after, _ := strings.Cut(line, "+")
		start, count := 0, 1
		_, _ = fmt.Sscanf(after, "%d,%d", &start, &count) // a count of 1 may be left out
		if p.First == 0 {
			p.First = start
		}
		p.Last = start + count - 1
	}
}

// Read returns up to limit bytes of a file, given as a blob's hash or as COMMIT:PATH, and whether that is all of it.
func (r Repository) Read(ctx context.Context, blob string, limit int64) (content []byte, whole bool, err error) {
	content, err = run(ctx, string(r), limit, "cat-file", "blob", blob)
	if errors.Is(err, ErrTooLarge) {
		return content, false, nil
	}
	return content, err == nil, err
}
