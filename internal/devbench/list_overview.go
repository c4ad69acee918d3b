package devbench

import (
	"context"
	"slices"
	"strings"

	"spoor/internal/devbench/codesearch"
)

// maxFoldersOpened bounds the work of an overview, since a folder with one entry takes no more room when opened.
const maxFoldersOpened = 400

// fewAssets are worth naming one by one.
const fewAssets = 8

// overview lists a folder, and opens the folders in it, level by level, as long as each fits whole. The folders
// of code come first, and the others only if those have all fitted. So a small project is shown in full,
// and a large one as a map of its code.
func (w *walker) overview(ctx context.Context, start entry) listing {
	list, queue := w.level(ctx, w.bench.withRules(start), true)
	if list.omitted > 0 {
		return list
	}
	var later []entry
	codeFits, onlyCode := true, true
	for opened := 0; opened < maxFoldersOpened && !w.expired(ctx); opened++ {
		if len(queue) == 0 && onlyCode && codeFits {
			queue, onlyCode = later, false
		}
		if len(queue) == 0 {
			break
		}
		next := queue[0]
		queue = queue[1:]
		inner, folders := w.reopen(ctx, next)
		at := slices.Index(list.paths, next.shown+"/")
		paths := slices.Concat(list.paths[:at], inner.paths, list.paths[at+1:])
		switch {
		case len(inner.paths) == 0 || w.expired(ctx):
		case onlyCode && (codesearch.IsSideFolder(next.name) || inner.isAssets()):
			later = append(later, next)
		case inner.isAssets() && len(inner.paths) > fewAssets:
		case inner.omitted == 0 && fitting(paths) == len(paths):
			list.paths, queue = paths, append(queue, folders...)
		default:
			codeFits = false
		}
	}
	return list
}

// isAssets reports whether most of what a folder holds is pictures and the like.
func (l listing) isAssets() bool {
	return 2*len(slices.DeleteFunc(slices.Clone(l.paths), codesearch.IsAsset)) < len(l.paths)
}

// reopen lists a folder that an earlier level came across, and whose parent has been closed since.
func (w *walker) reopen(ctx context.Context, seen entry) (listing, []entry) {
	again, err := w.bench.reach(seen.resolved)
	if err != nil {
		return listing{}, nil
	}
	defer again.release()
	again.shown, again.rules = seen.shown, seen.rules
	return w.level(ctx, again, false)
}

// level lists one folder, with its folders first, and returns those that are worth opening.
// Unless it is to count everything, it stops as soon as there is too much.
func (w *walker) level(ctx context.Context, at entry, countAll bool) (listing, []entry) {
	best, total := shortlist{limit: listRows}, 0
	var folders []entry
	for child := range w.children(ctx, at) {
		rank, row := 1, child.shown
		if child.kind.IsDir() {
			rank, row = 0, row+"/"
		} else if codesearch.IsAsset(row) {
			rank = 2
		}
		if best.wants(rank, row) && !w.bench.mayShow(ctx, child) {
			continue
		}
		best.add(rank, row)
		total++
		if total > listRows && !countAll {
			break
		}
		if total <= listRows && child.kind.IsDir() && !child.linked && !isDependencyOrDot(child.name) {
			folders = append(folders, child)
		}
	}
	return newListing(&best, total), folders
}

// isDependencyOrDot names the folders that would crowd a project's own files out of the overview.
func isDependencyOrDot(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"node_modules", "vendor", "venv", "__pycache__"}, name)
}
