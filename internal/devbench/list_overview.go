package devbench

import (
	"context"
	"slices"
	"strings"
)

// maxFoldersOpened bounds the work of an overview, since a folder with one entry takes no more room when opened.
const maxFoldersOpened = 400

// overview lists a folder, and opens the folders in it, level by level, as long as each fits
// whole. A small project is thus shown in full, and a large one by its top folders.
func (w *walker) overview(ctx context.Context, start entry) listing {
	list, queue := w.level(ctx, w.bench.withRules(start), true)
	if list.omitted > 0 {
		return list
	}
	for opened := 0; len(queue) > 0 && opened < maxFoldersOpened; opened++ {
		next := queue[0]
		queue = queue[1:]
		inner, folders := w.reopen(ctx, next)
		at := slices.Index(list.paths, next.shown+"/")
		paths := slices.Concat(list.paths[:at], inner.paths, list.paths[at+1:])
		if len(inner.paths) > 0 && inner.omitted == 0 && fitting(paths) == len(paths) && !w.expired(ctx) {
			list.paths, queue = paths, append(queue, folders...)
		}
	}
	return list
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
