//go:build !unix

package devbench

import (
	"io/fs"
	"os"
)

// handle is an open folder. os.Root follows links that stay inside it, so what it opened
// is compared with what the name itself is.
type handle struct{ root *os.Root }

func openHandle(root *os.Root) (handle, error) { return handle{root}.openFolder(".") }

func (h handle) close() { h.root.Close() }

func (h handle) openFolder(name string) (handle, error) {
	root, err := h.root.OpenRoot(name)
	if err != nil {
		return handle{}, err
	}
	if opened, err := root.Stat("."); err != nil || !h.holds(name, opened) {
		root.Close()
		return handle{}, errMissing
	}
	return handle{root}, nil
}

func (h handle) listing() (*os.File, error) { return h.root.Open(".") }

// kind is the type of name itself, not of what it links to.
func (h handle) kind(name string) (fs.FileMode, error) {
	info, err := h.root.Lstat(name)
	if err != nil {
		return 0, err
	}
	return info.Mode().Type(), nil
}

// stamp is zero, since these systems do not tell when a file last changed. Each search reads it again.
func (handle) stamp(string) stamp { return stamp{} }

func (h handle) openFile(name string) (openedFile, int64, error) {
	file, err := h.root.Open(name)
	if err != nil {
		return nil, 0, err
	}
	opened, err := file.Stat()
	if err != nil || !opened.Mode().IsRegular() || !h.holds(name, opened) {
		file.Close()
		return nil, 0, errSpecial
	}
	return file, opened.Size(), nil
}

func (h handle) holds(name string, opened fs.FileInfo) bool {
	named, err := h.root.Lstat(name)
	return err == nil && named.Mode().Type() == opened.Mode().Type() && os.SameFile(named, opened)
}
