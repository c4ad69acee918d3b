package devbench

import (
	"cmp"
	"slices"
	"strings"
)

// shortlist keeps the best few of any number of paths: the lowest rank, then the shallowest, then by name.
type shortlist struct {
	limit int
	kept  []rankedPath
}

type rankedPath struct {
	rank, depth int
	path        string
}

func (s *shortlist) place(rank int, path string) (int, rankedPath) {
	candidate := rankedPath{rank, strings.Count(strings.TrimSuffix(path, "/"), "/"), path}
	at, _ := slices.BinarySearchFunc(s.kept, candidate, func(a, b rankedPath) int {
		return cmp.Or(a.rank-b.rank, a.depth-b.depth, strings.Compare(a.path, b.path))
	})
	return at, candidate
}

// wants reports whether add would keep path, at least for now.
func (s *shortlist) wants(rank int, path string) bool {
	at, _ := s.place(rank, path)
	return at < s.limit
}

func (s *shortlist) add(rank int, path string) {
	if at, candidate := s.place(rank, path); at < s.limit {
		s.kept = slices.Insert(s.kept[:min(len(s.kept), s.limit-1)], at, candidate)
	}
}

func (s *shortlist) paths() []string {
	paths := make([]string, len(s.kept))
	for i, kept := range s.kept {
		paths[i] = kept.path
	}
	return paths
}
