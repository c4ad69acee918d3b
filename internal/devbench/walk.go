package devbench

import (
	"context"
	"io/fs"
	"iter"
	"slices"
	"strings"
)

// maxDepth also bounds the folders that a walk holds open.
const maxDepth = 64

// walker goes through what is neither hidden nor ignored, and notes what it had to leave out.
type walker struct {
	bench *openBench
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
		rules := w.bench.rulesIn(ctx, at, opened, items)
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
	if child.rules.has(child) {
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

func (b *openBench) linkTarget(link entry) (entry, bool) {
	resolved, err := b.follow(link.resolved, new(int))
	if err != nil {
		return entry{}, false
	}
	target, err := b.reach(resolved)
	target.shown, target.linked = link.shown, true
	return target, err == nil
}
