package upstream

import (
	"errors"
	"os"
	"path/filepath"
)

var errMoved = errors.New("a folder that it was given has been replaced")

// startFolder is the path that Spoor was started at. A deploy may put another folder there.
var startFolder, _ = os.Getwd()

// folders has the identity of folders by path. A process goes on reading one that was renamed away, so it is then restarted.
type folders map[string]os.FileInfo

// foldersOf returns the folder that a process runs in, and those that its arguments name.
func foldersOf(cwd string, args []string) folders {
	found := folders{}
	for _, path := range append([]string{cwd}, args...) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(cwd, path)
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			found[path] = info
		}
	}
	return found
}

func (f folders) moved() bool {
	for path, was := range f {
		if now, err := os.Stat(path); err != nil || !os.SameFile(was, now) {
			return true
		}
	}
	return false
}
