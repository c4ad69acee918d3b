package devbench

import (
	"context"
	"errors"
	"fmt"

	"spoor/internal/lib/textfile"
)

// Lines returns a file's path as the tools show it, and all of its lines. The error is fs.ErrNotExist
// for whatever is not a file that the tools may read, so that a hidden file looks like a missing one.
func (b *Bench) Lines(ctx context.Context, path string) (shown string, lines []string, err error) {
	opened, err := b.open()
	if err != nil {
		return "", nil, err
	}
	defer opened.close()
	relative, err := opened.clean(path)
	if err != nil {
		return "", nil, errMissing
	}
	found, err := opened.locate(relative)
	if err != nil {
		return "", nil, errMissing
	}
	defer found.release()
	if !found.kind.IsRegular() {
		return "", nil, errMissing
	}
	file, err := opened.scan(ctx, found, nil, func(block textfile.Block, size int64) bool {
		if !block.Resumes {
			for _, line := range masked(block).Lines() {
				lines = append(lines, string(line))
			}
		}
		return size <= maxVersionedSize
	})
	switch {
	case errors.Is(err, errMissing):
		return "", nil, errMissing
	case err != nil:
		return found.shown, nil, unreadable(found.shown, err)
	case file.size > maxVersionedSize:
		return found.shown, nil, fmt.Errorf("cannot read %s: it is over %d MiB", found.shown, maxVersionedSize>>20)
	}
	return found.shown, lines, nil
}

// Paths returns the files that a search would read, and whether it had the time to find them all.
// A private key is known only by its content, so show no path that Lines has not accepted.
func (b *Bench) Paths(ctx context.Context) (paths []string, whole bool) {
	opened, err := b.open()
	if err != nil {
		return nil, false
	}
	defer opened.close()
	ctx, cancel := context.WithTimeout(ctx, opened.walkTimeout)
	defer cancel()
	top, err := opened.locate(".")
	if err != nil {
		return nil, false
	}
	defer top.release()
	w := &walker{bench: opened}
	for file := range w.files(ctx, top) {
		paths = append(paths, file.shown)
	}
	return paths, !w.gaps.outOfTime.Load()
}

// Relative returns an absolute path as seen from the root, if it is inside and not hidden.
func (b *Bench) Relative(absolute string) (string, bool) {
	opened, err := b.open()
	if err != nil {
		return "", false
	}
	defer opened.close()
	relative, err := opened.clean(absolute)
	return relative, err == nil
}
