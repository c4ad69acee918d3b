package devbench

import (
	"context"
	"path"
	"strings"

	"spoor/internal/lib/nearest"
)

const maxSuggestions = 3

// similarPaths returns the files and folders that a wrong path most likely meant.
func (b *openBench) similarPaths(ctx context.Context, relative string) []string {
	// A hint is not worth a long wait.
	ctx, cancel := context.WithTimeout(ctx, b.walkTimeout/5)
	defer cancel()
	top, err := b.locate(".")
	if err != nil {
		return nil
	}
	defer top.release()
	wanted := strings.ToLower(looseKey(strings.Trim(relative, " \t\n\"'`")))
	best := shortlist{limit: maxSuggestions}
	lastFolder := "."
	for file := range (&walker{bench: b}).files(ctx, top) {
		if rank, ok := resemblance(wanted, file.shown); ok && best.wants(rank, file.shown) && b.mayShow(ctx, file) {
			best.add(rank, file.shown)
		}
		folder := path.Dir(file.shown)
		for entered := folder; !within(lastFolder, entered); entered = path.Dir(entered) {
			if rank, ok := resemblance(wanted, entered); ok {
				best.add(rank, entered+"/")
			}
		}
		lastFolder = folder
	}
	return best.paths()
}

// resemblance ranks a path, lowest first: by how its name differs, then by how many of the wanted folders it lacks.
func resemblance(wanted, candidate string) (rank int, ok bool) {
	candidate = strings.ToLower(looseKey(candidate))
	wantedName, name := path.Base(wanted), path.Base(candidate)
	switch {
	case name == wantedName:
	case stem(name) == stem(wantedName):
		rank = 100
	case isMisspelling(wantedName, name):
		rank = 200
	case len(stem(wantedName)) >= 4 && strings.Contains(name, stem(wantedName)):
		rank = 300
	default:
		return 0, false
	}
	for folder := range strings.SplitSeq(path.Dir(wanted), "/") {
		if !strings.Contains("/"+candidate, "/"+folder+"/") {
			rank++
		}
	}
	return rank, true
}

// isMisspelling compares stems, or a shared extension would make any two short names alike.
func isMisspelling(wantedName, name string) bool {
	wantedStem, candidate := stem(wantedName), stem(name)
	lengthsClose := max(len(wantedStem)-len(candidate), len(candidate)-len(wantedStem)) <= 2
	return len(wantedStem) > 2 && lengthsClose && nearest.Name(wantedStem, []string{candidate}) != ""
}

func stem(name string) string {
	if dot := strings.LastIndexByte(name, '.'); dot > 0 {
		return name[:dot]
	}
	return name
}
