package sqlite

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"spoor/internal/record"
)

// head is a descriptor of a database, for reading its header. Closing any descriptor of a file drops every lock
// that the process has on it, so the stores of one file share one, and the last closes it.
type head struct {
	*os.File
	info os.FileInfo
}

var (
	headsMu   sync.Mutex
	headUsers = map[*head]int{}
)

// takeHead also makes the file before SQLite does, which then gives its journals the same mode.
func takeHead(path string) (*head, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	headsMu.Lock()
	defer headsMu.Unlock()
	flag := os.O_CREATE
	if info, err := os.Stat(path); err == nil {
		flag = os.O_RDONLY // on Windows, O_CREATE asks for the right to write
		for h := range headUsers {
			if os.SameFile(h.info, info) {
				headUsers[h]++
				return h, nil
			}
		}
	}
	file, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	h := &head{File: file}
	if h.info, err = file.Stat(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	headUsers[h] = 1
	return h, nil
}

func (h *head) release() {
	headsMu.Lock()
	defer headsMu.Unlock()
	if headUsers[h]--; headUsers[h] == 0 {
		delete(headUsers, h)
		_ = h.Close() // it was only read
	}
}

// mode returns the bytes that mark WAL mode. A backup lacks the mark, and so does an emptied file.
func (h *head) mode() (mode [2]byte, err error) {
	if _, err = h.ReadAt(mode[:], 18); errors.Is(err, io.EOF) {
		err = nil
	}
	return mode, err
}

// openFiles are the database and its journals, as they were when they were opened.
type openFiles struct {
	byPath map[string]os.FileInfo
	head   *head
	mode   [2]byte
	// overwritten is set when another database was copied into the same file.
	replaced, overwritten atomic.Bool
	retire                sync.Once
}

func (f *openFiles) note(path string) (err error) {
	f.byPath = map[string]os.FileInfo{path: f.head.info}
	for _, name := range []string{path + "-wal", path + "-shm"} {
		if info, err := os.Stat(name); err == nil {
			f.byPath[name] = info
		}
	}
	f.mode, err = f.head.mode()
	return err
}

func (f *openFiles) isAt(path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(f.byPath[path], now)
}

// inPlace fails for good once the path leads to other files than the open ones. It does not open those,
// since a restore may be under way. It must not be called inside a transaction.
func (s *Store) inPlace() error {
	mode, err := s.files.head.mode()
	if err != nil || s.files.byPath == nil {
		return err // a failed read, or a store that is still opening, shows no replacement
	}
	for path := range s.files.byPath {
		if !s.files.isAt(path) {
			s.files.replaced.Store(true)
		}
	}
	if mode != s.files.mode {
		s.files.overwritten.Store(true)
	} else if !s.files.replaced.Load() && !s.files.overwritten.Load() {
		return nil
	}
	// SQLite would apply a journal that is left behind to whatever database comes to lie beside it.
	s.files.retire.Do(func() {
		if !s.files.overwritten.Load() && (s.emptyJournal(context.Background()) != nil || s.files.isAt(s.path)) {
			return
		}
		for path := range s.files.byPath {
			if path != s.path && s.files.isAt(path) {
				_ = os.Remove(path) // there is nobody to tell
			}
		}
	})
	return record.Replaced
}
