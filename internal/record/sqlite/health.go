package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

// probeBytes is about what one turn writes.
const probeBytes = 64 << 10

// openFiles are the database and its journals, as they were when they were opened.
type openFiles struct {
	byPath map[string]os.FileInfo
	// head is the database. It is closed last, since closing it drops SQLite's locks.
	head *os.File
	mode [2]byte
	// overwritten is set when another database was copied into the same file.
	replaced, overwritten atomic.Bool
	retire                sync.Once
}

func (f *openFiles) note(path string) {
	f.head, _ = os.Open(path) // without it, the mode reads as zeros
	f.mode, f.byPath = f.modeNow(), map[string]os.FileInfo{}
	for _, name := range []string{path, path + "-wal", path + "-shm"} {
		if info, err := os.Stat(name); err == nil {
			f.byPath[name] = info
		}
	}
}

// modeNow returns the bytes of the header that mark WAL mode. A backup lacks the mark, and so does an emptied file.
func (f *openFiles) modeNow() (mode [2]byte) {
	_, _ = f.head.ReadAt(mode[:], 18)
	return mode
}

func (f *openFiles) isAt(path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(f.byPath[path], now)
}

// inPlace fails for good once the path leads to other files than the open ones. It does not open those,
// since a restore may be under way. It must not be called inside a transaction.
func (s *Store) inPlace() error {
	for path := range s.files.byPath {
		if !s.files.isAt(path) {
			s.files.replaced.Store(true)
		}
	}
	if s.files.modeNow() != s.files.mode {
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

// Ready implements record.Upkeep.
func (s *Store) Ready(ctx context.Context) error {
	if _, err := s.Last(ctx, "", event.TypeSessionStarted); err != nil {
		return err
	}
	if damage := s.damage.Load(); damage != nil {
		return *damage
	}
	s.probing.Lock()
	defer s.probing.Unlock()
	if err := s.probeDisk(); err != nil || !s.failedWrite.Load() {
		return s.explain(err)
	}
	return s.explain(s.touch(ctx))
}

// touch writes a page, and changes nothing.
func (s *Store) touch(ctx context.Context) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, fmt.Sprint("PRAGMA application_id=", applicationID))
		return err
	})
}

func (s *Store) probeDisk() error {
	file, err := os.CreateTemp(filepath.Dir(s.path), ".spoor-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(make([]byte, probeBytes))
	return errors.Join(err, file.Close())
}

// Check implements record.Upkeep.
func (s *Store) Check(ctx context.Context) error {
	var finding string
	if err := s.scans.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&finding); err != nil {
		return s.explain(err)
	} else if finding != "ok" {
		return s.explain(fmt.Errorf("%w (%q)", record.Damaged, finding))
	}
	// Text that was zeroed at the end of a long event leaves the pages well formed.
	var key string
	const garbled = `SELECT key FROM events JOIN sessions ON id = session WHERE NOT json_valid(data) LIMIT 1`
	switch err := s.scans.QueryRowContext(ctx, garbled).Scan(&key); {
	case err == nil:
		return s.explain(fmt.Errorf("%w (an event of session %q is unreadable)", record.Damaged, key))
	case !errors.Is(err, sql.ErrNoRows):
		return s.explain(err)
	}
	return nil
}
