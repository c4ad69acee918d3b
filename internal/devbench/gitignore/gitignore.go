// Package gitignore matches paths against .gitignore files as git does, with no repository.
package gitignore

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rules are the rules in force in one folder: its own and those of the folders above it.
// They never change, so a walk can share them. A nil *Rules ignores nothing.
type Rules struct {
	outer  *Rules
	prefix string // the folder of the file, with a slash; empty at the top
	rules  []rule
}

// With returns r plus the rules of the .gitignore file in folder, which is "." at the top.
func (r *Rules) With(folder, content string) *Rules {
	inner := &Rules{outer: r}
	if folder != "." {
		inner.prefix = folder + "/"
	}
	for line := range strings.Lines(strings.TrimPrefix(content, "\uFEFF")) {
		if parsed, ok := parseRule(line); ok {
			inner.rules = append(inner.rules, parsed)
		}
	}
	if len(inner.rules) == 0 {
		return r
	}
	return inner
}

// Ignores reports whether the rules exclude path itself, which has forward slashes.
// Everything in an excluded folder is excluded too: a walk gets that by not entering it.
func (r *Rules) Ignores(path string, isFolder bool) bool {
	for ; r != nil; r = r.outer {
		relative, below := strings.CutPrefix(path, r.prefix)
		if !below {
			continue
		}
		relative = bytesAsRunes(relative)
		name := relative[strings.LastIndexByte(relative, '/')+1:]
		for _, rule := range slices.Backward(r.rules) {
			if (isFolder || !rule.foldersOnly) && rule.matches(relative, name) {
				return !rule.negated
			}
		}
	}
	return false
}

func (r rule) matches(path, name string) bool {
	if !r.anchored {
		path = name
	}
	return strings.HasPrefix(path, r.head) && strings.HasSuffix(path, r.tail) && doublestar.MatchUnvalidated(r.glob, path)
}
