package devbench

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
)

// maxFolderEntries bounds the memory that one folder's names take.
const maxFolderEntries = 200_000

var errSpecial = errors.New("not a regular file")

type openedFile interface {
	io.ReaderAt
	io.Closer
}

// folder is an open folder, shared by the walk and the goroutines that read its files.
type folder struct {
	handle
	users atomic.Int32
}

func newFolder(opened handle) *folder {
	f := &folder{handle: opened}
	f.retain()
	return f
}

func (f *folder) retain() { f.users.Add(1) }

func (f *folder) release() {
	if f.users.Add(-1) == 0 {
		f.close()
	}
}

// item is a name in a folder, and its type when the folder was read.
type item struct {
	name string
	kind fs.FileMode
}

// items returns about maxFolderEntries at most, by name.
func (f *folder) items() ([]item, error) {
	listing, err := f.listing()
	if err != nil {
		return nil, err
	}
	defer listing.Close()
	var items []item
	for err == nil && len(items) < maxFolderEntries {
		var batch []fs.DirEntry
		batch, err = listing.ReadDir(1000)
		items = slices.Grow(items, len(batch))
		for _, found := range batch {
			items = append(items, item{found.Name(), found.Type()})
		}
	}
	slices.SortFunc(items, func(a, b item) int { return strings.Compare(a.name, b.name) })
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return items, err
}

// entry is a file or folder that passed the rules. It is opened by its one name in an open
// folder, never through a link, so a link swapped in since then leads nowhere.
type entry struct {
	item
	parent   *folder
	resolved string // relative to the root, through no link
	shown    string // the path that the model sees
	linked   bool   // a walk came to it through a link
	rules    ignores
}

func (e entry) release() { e.parent.release() }

func (e entry) openFolder() (*folder, error) {
	if !e.kind.IsDir() {
		return nil, errMissing
	}
	opened, err := e.parent.openFolder(e.name)
	if err != nil {
		return nil, err
	}
	return newFolder(opened), nil
}

func (e entry) openFile() (file openedFile, size int64, err error) {
	if !e.kind.IsRegular() {
		return nil, 0, errSpecial
	}
	return e.parent.openFile(e.name)
}

// reach goes down a resolved path one name at a time, following no link. The caller must release the entry.
func (b *openBench) reach(resolved string) (entry, error) {
	top, err := openHandle(b.root)
	if err != nil {
		return entry{}, err
	}
	at := entry{parent: newFolder(top), resolved: resolved}
	for name := range strings.SplitSeq(resolved, "/") {
		if at.name != "" {
			inner, err := at.openFolder()
			at.release()
			if err != nil {
				return entry{}, err
			}
			at.parent = inner
		}
		kind, err := at.parent.kind(name)
		if err != nil {
			at.release()
			return entry{}, err
		}
		at.item = item{name, kind}
	}
	return at, nil
}

func (b *openBench) itemsIn(resolved string) ([]item, error) {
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
	return opened.items()
}
