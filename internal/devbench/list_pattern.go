package devbench

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// matching lists the files below start that pattern names, the shallowest first when they do not all fit.
func (w *walker) matching(ctx context.Context, start entry, pattern string) (listing, error) {
	matches, err := nameMatcher(pattern)
	if err != nil {
		return listing{}, err
	}
	best, total := shortlist{limit: listRows}, 0
	for file := range w.files(ctx, start) {
		if matches(file.shown) && (!best.wants(0, file.shown) || w.bench.mayShow(ctx, file)) {
			best.add(0, file.shown)
			total++
		}
	}
	return newListing(&best, total), nil
}

// nameMatcher takes a glob for the end of a path, or plain text for any part of it, in either case.
func nameMatcher(given string) (func(shown string) bool, error) {
	fold := func(text string) string { return strings.ToLower(looseKey(text)) }
	pattern := strings.TrimPrefix(fold(strings.ReplaceAll(given, `\`, "/")), "./")
	if !strings.ContainsAny(pattern, "*?[{") {
		return func(shown string) bool { return strings.Contains("/"+fold(shown), pattern) }, nil
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("pattern %.100q is not a valid glob: write it like *.py, src/**/*.go or a part of a name", given)
	}
	glob := path.Join("**", pattern)
	// Brackets may be part of a name, as in pages/[id].js.
	bracketed := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(glob)
	return func(shown string) bool {
		shown = fold(shown)
		return doublestar.MatchUnvalidated(glob, shown) || strings.Contains(shown, pattern) ||
			bracketed != glob && doublestar.MatchUnvalidated(bracketed, shown)
	}, nil
}
