package devbench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/git"
	"spoor/internal/lib/linediff"
)

const (
	historyTimeout = 30 * time.Second
	listedCommits  = 20
	tracedCommits  = 5
	// commitsLookedAt leaves room for commits that turn out to be hidden.
	commitsLookedAt = 2 * listedCommits
	filesPerCommit  = 30
)

// inquiry is one call of the history tool. Its paths are the repository's, not the root's.
type inquiry struct {
	bench *openBench
	repo  git.Repository
	head  string
	// path is what was asked about, and shown its name for the model. It need not exist any more.
	path, shown string
	isFolder    bool
	// hiddenBy has, for each path that was looked into, the commits that move it towards a hidden name.
	hiddenBy map[string][]string
	// since is the commit after which such moves are looked for.
	since string
	blobs map[string]blob
	out   historyWriter
}

func (b *openBench) history(ctx context.Context, raw json.RawMessage, out *excerpt.Builder) error {
	args := parseArguments(raw)
	asked, first, last := args.text("path"), args.integer("start_line"), args.integer("end_line")
	revision := strings.TrimSpace(args.text("revision"))
	if err := args.err(); err != nil {
		return err
	}
	if _, err := newPage(first, last); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	q, err := b.inquire(ctx, asked, out)
	if err == nil {
		err = q.answer(ctx, revision, first, last)
	}
	switch {
	case errors.Is(err, git.ErrNotInstalled):
		return errors.New("history needs the git program, which is not installed: tell the user")
	case errors.Is(err, git.ErrTooSlow), errors.Is(err, git.ErrTooLarge):
		return fmt.Errorf("%w: give the path of one file, or a range of revisions such as v1.2..HEAD", err)
	case errors.Is(err, git.ErrFailed):
		return errors.New("git cannot read that history: it may be older than 2.31, or the clone partial or damaged; tell the user")
	}
	return err
}

// inquire finds the repository that holds a path, which may be one inside the root.
func (b *openBench) inquire(ctx context.Context, asked string, out *excerpt.Builder) (*inquiry, error) {
	relative, err := b.clean(asked)
	if err != nil {
		return nil, err
	}
	if strings.ContainsRune(relative, 0) { // no program takes it as an argument
		return nil, errRefused
	}
	q := &inquiry{bench: b, hiddenBy: map[string][]string{}, blobs: map[string]blob{}, out: historyWriter{Builder: out}}
	if found, err := b.locateShowable(ctx, relative); err == nil {
		relative, q.isFolder = found.resolved, found.kind.IsDir()
		found.release()
	}
	top, found := git.Top(b.absolute(b.deepestFolder(relative)))
	if !found {
		return nil, errors.New("there is no git repository there, and so no history: if the project holds repositories, give a path in one")
	}
	inner, _ := filepath.Rel(top, b.absolute(relative)) // both are absolute
	q.repo, q.path, q.shown = git.Repository(top), filepath.ToSlash(inner), showPath(relative)
	if q.head, err = q.repo.Resolve(ctx, "HEAD"); errors.Is(err, git.ErrFailed) {
		return nil, errors.New("git finds no commit there: the repository is new, damaged or another user's; tell the user")
	}
	return q, err
}

// deepestFolder returns as much of a path as is folders that exist and are no links.
func (b *openBench) deepestFolder(relative string) string {
	folder := "."
	for name := range strings.SplitSeq(relative, "/") {
		if info, err := b.root.Lstat(join(folder, name)); err != nil || !info.IsDir() {
			break
		}
		folder = join(folder, name)
	}
	return folder
}

func (q *inquiry) answer(ctx context.Context, revision string, first, last int) (err error) {
	hasLines := first != 0 || last != 0
	if hasLines && q.isFolder {
		return errors.New("start_line and end_line need the path of a file")
	}
	after, until, isRange := strings.Cut(revision, "..")
	span := git.Span{Until: q.head}
	if after != "" {
		span.After, err = q.resolve(ctx, after)
	}
	if until != "" && err == nil {
		span.Until, err = q.resolve(ctx, until)
	}
	if err != nil {
		return err
	}
	isCommit := revision != "" && !isRange
	if first = max(first, 1); last == 0 && !isCommit {
		last = first
	} else if last <= 0 {
		last = math.MaxInt32 - 1
	}
	switch {
	case isCommit:
		err = q.showCommit(ctx, span.After, first, last)
	case hasLines:
		err = q.traceLines(ctx, span, first, last)
	default:
		err = q.listCommits(ctx, span)
	}
	if q.repo.IsShallow(ctx) {
		q.out.note("The clone is shallow: older commits are missing, and its oldest seems to add every file.")
	}
	return err
}

// resolve takes only a name with ~ and ^ after it. Git's other forms could search hidden commits or name a path.
func (q *inquiry) resolve(ctx context.Context, revision string) (string, error) {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._/+-@~^", r)
	}
	if !strings.ContainsFunc(revision, isOdd) && !strings.ContainsAny(revision[:1], "-^.") && !strings.Contains(revision, "..") {
		if hash, err := q.repo.Resolve(ctx, revision); !errors.Is(err, git.ErrFailed) {
			return hash, err
		}
	}
	return "", errors.New("that revision names no commit: give a hash, a tag, a branch, HEAD~1 or a range A..B, or leave it out to list commits")
}

func (q *inquiry) listCommits(ctx context.Context, span git.Span) error {
	hashes, err := q.repo.Touching(ctx, span, q.path, !q.isFolder, commitsLookedAt)
	if err != nil {
		return err
	}
	commits, err := q.load(ctx, hashes)
	if err != nil {
		return err
	}
	names, listed, last := []string{q.path}, 0, ""
	for _, commit := range commits {
		if listed == listedCommits {
			break
		}
		last = commit.Hash
		changes, _, err := q.showable(ctx, commit, names, 1)
		if err != nil {
			return err
		}
		if len(changes) == 0 {
			continue
		}
		q.out.heading(commit)
		listed++
		if old := changes[0].Old.Path; !q.isFolder && old != "" && !slices.Contains(names, old) {
			names = append(names, old)
		}
	}
	if listed == 0 && len(hashes) < commitsLookedAt {
		return q.noCommit()
	}
	if len(hashes) == commitsLookedAt || last != hashes[len(hashes)-1] {
		q.out.note("For older commits, give revision=%s..%s^ and path=%s.", short(span.After), short(last), q.name(names[len(names)-1]))
	}
	q.out.note("To see a commit's change, give its hash as revision.")
	return nil
}

// noCommit is the same for what is hidden and what never was.
func (q *inquiry) noCommit() error {
	return fmt.Errorf("no commit to show changes %s: check the path and the revision, or leave them out to list the latest commits", q.shown)
}

func (q *inquiry) showCommit(ctx context.Context, hash string, first, last int) error {
	commits, err := q.load(ctx, []string{hash})
	if err != nil || len(commits) == 0 {
		return cmp.Or(err, git.ErrFailed)
	}
	changes, more, err := q.showable(ctx, commits[0], []string{q.path}, filesPerCommit)
	if err != nil {
		return err
	}
	if len(changes) == 0 {
		return q.noCommit()
	}
	q.out.heading(commits[0])
	q.out.body(commits[0], messageLines)
	for _, change := range changes {
		q.writeChange(change, first, last, math.MaxInt)
	}
	if more {
		q.out.note("It changes more files. Give a path with the revision to see those of one folder.")
	}
	return nil
}

func (q *inquiry) traceLines(ctx context.Context, span git.Span, first, last int) error {
	first, last, err := q.committedLines(ctx, span, first, last)
	if err != nil {
		return err
	}
	places, err := q.repo.Trace(ctx, span, q.path, first, last, 2*tracedCommits)
	if err != nil {
		return err
	}
	more, hashes := len(places) > tracedCommits, []string{}
	for _, place := range places[:min(len(places), tracedCommits)] {
		hashes = append(hashes, place.Commit)
	}
	commits, err := q.load(ctx, hashes)
	if err != nil {
		return err
	}
	for i, commit := range commits {
		changes, _, err := q.showable(ctx, commit, []string{places[i].Path}, 1)
		if err != nil {
			return err
		}
		if len(changes) == 0 { // the lines come from a file that is hidden or outside the root
			more = false
			break
		}
		q.out.heading(commit)
		q.out.body(commit, tracedMessageLines)
		q.writeChange(changes[0], places[i].First, places[i].Last, tracedRows)
	}
	if q.out.commit == "" {
		return q.noCommit()
	}
	if more {
		q.out.note("Older commits may change these lines too. Leave out the lines to list the file's commits.")
	}
	return nil
}

// committedLines turns the numbers that read_file shows into those of the span's last commit, since the file may have
// been edited. For any commit but HEAD they are that commit's already.
func (q *inquiry) committedLines(ctx context.Context, span git.Span, first, last int) (int, int, error) {
	relative, _ := q.relative(q.path)
	file, err := q.read(ctx, span.Until+":"+q.path)
	switch {
	case errors.Is(err, git.ErrFailed) || file.isKey || q.isKeyToday(ctx, relative):
		return 0, 0, q.noCommit()
	case err != nil:
		return 0, 0, err
	case file.lack != "":
		return 0, 0, fmt.Errorf("%s is %s: leave out the lines to list its commits", q.shown, file.lack)
	}
	lines := file.lines
	if _, today, err := q.bench.Lines(ctx, relative); err == nil && span.Until == q.head {
		lines = today
	}
	if first > len(lines) {
		return 0, 0, fmt.Errorf("%s ends at line %d: give a start_line up to that", q.shown, len(lines))
	}
	edits := linediff.Compare(file.lines, lines)
	last = min(last, len(lines))
	if slices.ContainsFunc(linediff.Within(edits, first, last), func(row linediff.Row) bool { return row.Sign != linediff.Kept }) {
		q.out.note("These lines have changes that are not committed.")
	}
	if first, last = linediff.Before(edits, first, last); last < first {
		return 0, 0, fmt.Errorf("those lines of %s are not committed yet, so they have no history", q.shown)
	}
	return first, last, nil
}
