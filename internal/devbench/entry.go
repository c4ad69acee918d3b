package devbench

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"syscall"

	"spoor/internal/gitignore"
)

// maxFolderEntries bounds the memory that one folder's names take.
const maxFolderEntries = 200_000

var errSpecial = errors.New("not a regular file")

// folder is an open folder, shared by the walk and the goroutines that read its files.
type folder struct {
	root  *os.Root
	users atomic.Int32
}

func newFolder(root *os.Root) *folder {
	f := &folder{root: root}
	f.retain()
	return f
}

func (f *folder) retain() { f.users.Add(1) }

func (f *folder) release() {
	if f.users.Add(-1) == 0 {
		f.root.Close()
	}
}

// names returns at most maxFolderEntries. ReadDir would hold a FileInfo for each.
func (f *folder) names() ([]string, error) {
	listing, err := f.root.Open(".")
	if err != nil {
		return nil, err
	}
	defer listing.Close()
	names, err := listing.Readdirnames(maxFolderEntries)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return names, err
}

// entry is a file or folder that passed the rules. It is opened by its one name in an open
// folder and compared with info, so a link swapped in since then leads nowhere.
type entry struct {
	parent   *folder
	name     string
	info     fs.FileInfo
	resolved string // relative to the root, through no link
	shown    string // the path that the model sees
	linked   bool   // a walk came to it through a link
	rules    *gitignore.Rules
}

func (e entry) release() { e.parent.release() }

func (e entry) openFolder() (*folder, error) {
	if !e.info.IsDir() {
		return nil, errMissing
	}
	// With the dot, the name is opened as a folder, so a pipe swapped in cannot block.
	root, err := e.parent.root.OpenRoot(e.name + "/.")
	if err != nil {
		return nil, err
	}
	if opened, err := root.Stat("."); err != nil || !os.SameFile(opened, e.info) {
		root.Close()
		return nil, errMissing
	}
	return newFolder(root), nil
}

var errReplaced = errors.New("it was replaced while being opened; try again")

func (e entry) openFile() (file *os.File, size int64, err error) {
	if !e.info.Mode().IsRegular() {
		return nil, 0, errSpecial
	}
	file, err = e.parent.root.OpenFile(e.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	opened, err := file.Stat()
	if err != nil || !opened.Mode().IsRegular() || !os.SameFile(opened, e.info) {
		file.Close()
		return nil, 0, errReplaced
	}
	return file, opened.Size(), nil
}

// reach goes down a resolved path one name at a time, following no link. The caller must release the entry.
func (b *Bench) reach(resolved string) (entry, error) {
	at := entry{parent: b.top, resolved: resolved}
	at.parent.retain()
	for name := range strings.SplitSeq(resolved, "/") {
		if at.name != "" {
			inner, err := at.openFolder()
			at.release()
			if err != nil {
				return entry{}, err
			}
			at.parent = inner
		}
		info, err := at.parent.root.Lstat(name)
		if err != nil {
			at.release()
			return entry{}, err
		}
		at.name, at.info = name, info
	}
	return at, nil
}

func (b *Bench) namesIn(resolved string) ([]string, error) {
	found, err := b.reach(resolved)
	if err != nil {
		return nil, err
	}
	defer found.release()
	opened, err := found.openFolder()
	if err != nil {
		return nil, err
	}
	defer opened.release()
	return opened.names()
}
