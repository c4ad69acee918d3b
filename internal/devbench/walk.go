package devbench

import (
	"context"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"spoor/internal/devbench/gitignore"
)

const (
	// maxDepth also bounds the folders that a walk holds open.
	maxDepth         = 64
	maxGitignoreSize = 1 << 20
)

// walker goes through what is neither hidden nor ignored, and notes what it had to leave out.
type walker struct {
	bench *Bench
	gaps  gaps
}

// files yields the regular files at or below start, until ctx ends. An entry is valid
// only until the next is yielded, unless its parent is retained.
func (w *walker) files(ctx context.Context, start entry) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		if !start.kind.IsDir() {
			yield(start)
			return
		}
		w.descend(ctx, w.bench.withRules(start), 0, yield)
	}
}

// descend does not enter linked folders: they can form cycles, and their files have a path of their own.
func (w *walker) descend(ctx context.Context, at entry, depth int, yield func(entry) bool) bool {
	if depth > maxDepth {
		w.gaps.tooDeep.Store(true)
		return true
	}
	for child := range w.children(ctx, at) {
		if !child.kind.IsDir() && !yield(child) {
			return false
		}
		if child.kind.IsDir() && !child.linked && !w.descend(ctx, child, depth+1, yield) {
			return false
		}
	}
	return !w.expired(ctx)
}

func (w *walker) expired(ctx context.Context) bool {
	if ctx.Err() == nil {
		return false
	}
	w.gaps.outOfTime.Store(true)
	return true
}

// children yields the regular files and folders in a folder, by name.
func (w *walker) children(ctx context.Context, at entry) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		opened, err := at.openFolder()
		if err != nil {
			w.gaps.unreadable.add(at.shown)
			return
		}
		defer opened.release()
		items := w.itemsOf(opened, at.shown)
		rules := at.rules
		if has(items, ".gitignore") {
			rules = addRules(rules, opened, at.resolved)
		}
		for _, found := range items {
			name := found.name
			shown := showName(name)
			if shown != name && has(items, shown) {
				// Another file really has that name, and one path must not stand for two files.
				w.gaps.unreadable.add(join(at.shown, shown))
				continue
			}
			child := entry{parent: opened, item: found, resolved: join(at.resolved, name), rules: rules}
			child.shown = child.resolved
			if shown != name || at.shown != at.resolved {
				child.shown = join(at.shown, shown)
			}
			if w.expired(ctx) || !w.offer(child, yield) {
				return
			}
		}
	}
}

func (w *walker) itemsOf(opened *folder, shown string) []item {
	items, err := opened.items()
	if err != nil {
		w.gaps.unreadable.add(shown)
	}
	if len(items) >= maxFolderEntries {
		w.gaps.tooWide.Store(true)
	}
	return items
}

func has(sorted []item, name string) bool {
	_, found := slices.BinarySearchFunc(sorted, name, func(i item, name string) int { return strings.Compare(i.name, name) })
	return found
}

// offer yields child, or what it links to, if that may be shown. It reports whether to go on.
func (w *walker) offer(child entry, yield func(entry) bool) bool {
	if w.bench.hides(child.resolved) {
		return true
	}
	if child.rules.Ignores(child.resolved, child.kind.IsDir()) {
		w.gaps.ignored.Store(true)
		return true
	}
	if child.kind&fs.ModeSymlink != 0 {
		target, ok := w.bench.linkTarget(child)
		if !ok {
			return true
		}
		defer target.release()
		child = target
	}
	if !child.kind.IsDir() && !child.kind.IsRegular() {
		return true
	}
	return yield(child)
}

func (b *Bench) linkTarget(link entry) (entry, bool) {
	resolved, err := b.follow(link.resolved, new(int))
	if err != nil {
		return entry{}, false
	}
	target, err := b.reach(resolved)
	target.shown, target.linked = link.shown, true
	return target, err == nil
}

// withRules gives start the rules of the folders above it, up to the root.
func (b *Bench) withRules(start entry) entry {
	above := "."
	for name := range strings.SplitSeq(start.resolved, "/") {
		if name == "." {
			break
		}
		if file, err := b.reach(join(above, ".gitignore")); err == nil {
			start.rules = addRules(start.rules, file.parent, above)
			file.release()
		}
		above = join(above, name)
	}
	return start
}

// addRules passes over a .gitignore that is a link or cannot be read, as git does.
func addRules(rules *gitignore.Rules, in *folder, resolved string) *gitignore.Rules {
	if kind, err := in.kind(".gitignore"); err != nil || !kind.IsRegular() {
		return rules
	}
	file, size, err := in.openFile(".gitignore")
	if err != nil {
		return rules
	}
	defer file.Close()
	if size > maxGitignoreSize {
		return rules
	}
	content, err := io.ReadAll(io.NewSectionReader(file, 0, size))
	if err != nil {
		return rules
	}
	return rules.With(resolved, string(content))
}
