package devbench

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// hide records those of paths that are inside the root. A parent of the root hides nothing, since the user chose the root.
func (b *openBench) hide(paths []string) error {
	for _, given := range paths {
		if given == "" {
			continue
		}
		absolute, err := filepath.Abs(given)
		if err != nil {
			return fmt.Errorf("cannot hide %s: %w", given, err)
		}
		itself := filepath.Join(followLinks(filepath.Dir(absolute)), filepath.Base(absolute))
		for _, spelling := range []string{absolute, itself, followLinks(absolute)} {
			relative, inside := b.relative(spelling)
			if inside && relative == "." {
				return fmt.Errorf("the root %s holds Spoor's own files, which are never shown: give the folder of a project", given)
			}
			if key := canonicalKey(relative); inside && !slices.Contains(b.hiddenPaths, key) {
				b.hiddenPaths = append(b.hiddenPaths, key)
			}
		}
	}
	return nil
}

// followLinks resolves as much of an absolute path as exists.
func followLinks(absolute string) string {
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		return resolved
	}
	parent := filepath.Dir(absolute)
	if parent == absolute {
		return absolute
	}
	return filepath.Join(followLinks(parent), filepath.Base(absolute))
}

// hidesAnyPart checks a relative path and the folders above it, by name only.
func (b *openBench) hidesAnyPart(relative string) bool {
	for ; relative != "."; relative = path.Dir(relative) {
		if b.hides(relative) {
			return true
		}
	}
	return false
}

// hides checks a relative path whose folders have been checked already.
func (b *openBench) hides(relative string) bool {
	key := canonicalKey(relative)
	folder, name := path.Split(key)
	// Where a colon is an ordinary character, what follows it counts too, as in prod:db.env.
	if base := path.Base(relative); strings.Contains(base, ":") && isSecretName(canonicalKey(strings.ReplaceAll(base, ":", "_"))) {
		return true
	}
	return isSecretName(name) || slices.Contains(b.hiddenPaths, key) || isSecretIn(path.Base(folder), name)
}
