package devbench

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// gaps is what a walk left out, so that a partial result is never taken for a complete one.
type gaps struct {
	outOfTime, tooDeep, tooWide atomic.Bool
	ignored                     atomic.Bool // by git; worth telling the model only when nothing is left
	unreadable                  pathSample
}

func (g *gaps) write(out io.Writer) {
	if g.outOfTime.Load() {
		fmt.Fprintln(out, "Partial result: time ran out. Give the path of a smaller folder.")
	}
	if g.tooDeep.Load() {
		fmt.Fprintf(out, "Partial result: folders more than %d deep were left out.\n", maxDepth)
	}
	if g.tooWide.Load() {
		fmt.Fprintf(out, "Partial result: only %d entries of a folder are looked at.\n", maxFolderEntries)
	}
	if paths := g.unreadable.String(); paths != "" {
		fmt.Fprintf(out, "Partial result: could not read %s.\n", paths)
	}
}

// kinds says in a few words each what was left out. It names no file.
func (g *gaps) kinds() []string {
	var kinds []string
	add := func(met bool, kind string) {
		if met {
			kinds = append(kinds, kind)
		}
	}
	add(g.ignored.Load(), "ignored files")
	add(g.outOfTime.Load(), "files not reached before time ran out")
	add(g.tooDeep.Load(), "very deep folders")
	add(g.tooWide.Load(), "part of a very large folder")
	add(g.unreadable.String() != "", "unreadable files")
	return kinds
}

// pathSample names a set of paths by the one that sorts first, so that the text does not depend on timing.
type pathSample struct {
	mu      sync.Mutex
	first   string
	several bool
}

func (e *pathSample) add(path string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.several = e.several || e.first != "" && e.first != path
	if e.first == "" || path < e.first {
		e.first = path
	}
}

func (e *pathSample) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.several {
		return e.first + " and others"
	}
	return e.first
}
