package devbench

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

// maxLinks bounds the links followed for one path, which also ends a cycle.
const maxLinks = 32

var (
	// errRefused depends only on the text of a path, so it does not reveal whether a file exists.
	errRefused = errors.New("refused: that path is hidden or outside the project; give a path relative to the project's folder")
	// errMissing is also the error for a private key and for a link out of the root, so that neither is revealed.
	errMissing = fs.ErrNotExist
)

// clean turns a path as a model writes it into one relative to the root, with forward slashes.
func (b *openBench) clean(asked string) (string, error) {
	relative, inside := path.Clean(strings.ReplaceAll(asked, `\`, "/")), true
	switch {
	case relative == "/":
		relative = "."
	case isAbsolute(relative):
		relative, inside = b.relative(filepath.FromSlash(relative))
	}
	if !inside || within(relative, "..") || b.hidesAnyPart(relative) {
		return "", errRefused
	}
	return relative, nil
}

func isAbsolute(name string) bool {
	return path.IsAbs(filepath.ToSlash(name)) || filepath.VolumeName(name) != ""
}

// relative places an absolute path under either spelling of the root.
func (b *openBench) relative(absolute string) (string, bool) {
	for _, root := range b.rootSpellings {
		if relative, err := filepath.Rel(root, absolute); err == nil && !within(filepath.ToSlash(relative), "..") {
			return filepath.ToSlash(relative), true
		}
	}
	return "", false
}

// locate finds what a clean path names. The caller must release the entry.
func (b *openBench) locate(relative string) (entry, error) {
	shown, resolved, links := ".", ".", 0
	for asked := range strings.SplitSeq(relative, "/") {
		if asked == "." {
			continue
		}
		name, err := b.matchName(resolved, asked)
		if err == nil {
			resolved, err = b.follow(join(resolved, name), &links)
		}
		if err != nil {
			return entry{}, err
		}
		shown = join(shown, showName(name))
	}
	found, err := b.reach(resolved)
	found.shown = shown
	return found, err
}

// matchName returns the name in folder that equals asked, or else the only one with the same looseKey.
func (b *openBench) matchName(folder, asked string) (string, error) {
	// On Windows, a short name such as GIT~1 would get round the rules.
	if mayBeShortName := runtime.GOOS == "windows" && strings.Contains(asked, "~"); !mayBeShortName {
		if _, err := b.root.Lstat(join(folder, asked)); err == nil || errors.Is(err, fs.ErrPermission) {
			return asked, err
		}
	}
	items, err := b.itemsIn(folder)
	if err != nil {
		return "", errMissing
	}
	wanted, match := looseKey(asked), ""
	for _, candidate := range items {
		if looseKey(showName(candidate.name)) == wanted {
			if match != "" {
				return "", errMissing
			}
			match = candidate.name
		}
	}
	if match == "" {
		return "", errMissing
	}
	return match, nil
}

// follow resolves the last name of a path whose folders are no links. os.Root would do that
// too, but would refuse absolute links and would not tell which names it went through.
func (b *openBench) follow(relative string, links *int) (string, error) {
	info, err := b.root.Lstat(relative)
	if err != nil || b.hides(relative) {
		return "", errMissing
	}
	if info.Mode()&fs.ModeSymlink == 0 {
		return relative, nil
	}
	target, err := b.root.Readlink(relative)
	*links++
	if err != nil || *links > maxLinks {
		return "", errMissing
	}
	return b.followTarget(path.Dir(relative), target, links)
}

func (b *openBench) followTarget(at, target string, links *int) (string, error) {
	if isAbsolute(target) {
		relative, inside := b.relative(target)
		if !inside {
			return "", errMissing
		}
		at, target = ".", relative
	}
	names := strings.Split(filepath.ToSlash(target), "/")
	for i, name := range names {
		var err error
		switch {
		case name == "" || name == ".":
		case name != "..":
			at, err = b.follow(join(at, name), links)
		case at != ".":
			at = path.Dir(at)
		default: // it may come back in, as ../project/a does
			return b.followTarget(".", filepath.Join(b.realRoot, filepath.Join(names[i:]...)), links)
		}
		if err != nil {
			return "", err
		}
	}
	return at, nil
}
