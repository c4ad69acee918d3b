package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	// reserveBytes is kept in a file of its own, because a deletion needs room before it frees any.
	// It holds the journal's pages, which the database has yet to grow by, and as much again.
	reserveBytes = 1 << 20
	pageBytes    = 4096
	// vacuumPages are moved in one transaction, which has to fit in the reserve and holds turns up.
	vacuumPages = 48
	// A checkpoint holds writers up while it waits for readers, so it waits briefly, and tries again.
	checkpointWait    = 50 * time.Millisecond
	checkpointTimeout = 2 * time.Second
)

// ReserveName is the file beside the database that holds the reserve.
const ReserveName = "reserve"

func (s *Store) reservePath() string { return filepath.Join(filepath.Dir(s.path), ReserveName) }

// keepReserve makes the reserve if there is none, and keeps the journal to half of its size.
func (s *Store) keepReserve(ctx context.Context) {
	s.makeReserve()
	pages := int64(8)
	if info, err := os.Stat(s.reservePath()); err == nil {
		pages = max(pages, info.Size()/2/pageBytes)
	}
	_, _ = s.db.ExecContext(ctx, fmt.Sprint("PRAGMA wal_autocheckpoint=", pages)) // it cannot fail
}

// makeReserve takes at most a quarter of the free space.
func (s *Store) makeReserve() {
	file, err := os.OpenFile(s.reservePath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return
	}
	room, _ := file.Write(make([]byte, 4*reserveBytes)) // what fits is the answer
	if errors.Join(file.Truncate(int64(room/4)), file.Close()) != nil || room < probeBytes {
		_ = os.Remove(file.Name()) // the next opening tries again
	}
}

// withRoom runs a change that frees space. If the disk is too full for it, it spends the reserve and runs it again.
func (s *Store) withRoom(ctx context.Context, change func() error) error {
	if err := change(); !isDiskFault(err) {
		return err
	}
	_ = os.Remove(s.reservePath())
	_ = s.emptyJournal(ctx)
	// Zeroing a freed page takes room in the journal. Reclaim cuts those pages off.
	_, _ = s.db.ExecContext(ctx, "PRAGMA secure_delete=FAST")
	return change()
}

// Reclaim implements record.Upkeep.
func (s *Store) Reclaim(ctx context.Context) error {
	defer s.keepReserve(ctx)
	err := s.withRoom(ctx, func() error { return s.shrink(ctx) })
	return s.explain(errors.Join(err, s.withRoom(ctx, func() error { return s.emptyJournal(ctx) })))
}

func (s *Store) shrink(ctx context.Context) error {
	for {
		var free, pages, mode int
		const state = `SELECT freelist_count, page_count, auto_vacuum FROM pragma_freelist_count, pragma_page_count, pragma_auto_vacuum`
		switch err := s.db.QueryRowContext(ctx, state).Scan(&free, &pages, &mode); {
		case err != nil || free == 0:
			return err
		case mode == 0 && free < pages/10:
			return nil
		case mode == 0: // a file of an earlier version can shrink only once it has been rebuilt
			if _, err := s.db.ExecContext(ctx, "PRAGMA auto_vacuum=INCREMENTAL; VACUUM"); !isDiskFault(err) {
				return err
			}
			return nil // later turns use the free pages
		}
		// The checkpoint lets the next step use the same part of the journal.
		if _, err := s.db.ExecContext(ctx, fmt.Sprintf("PRAGMA incremental_vacuum(%d)", vacuumPages)); err != nil {
			return err
		}
		_, _ = s.db.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	}
}

// emptyJournal clears the write-ahead log, which holds deleted text until then.
func (s *Store) emptyJournal(ctx context.Context) error {
	for deadline := time.Now().Add(checkpointTimeout); time.Now().Before(deadline); time.Sleep(2 * checkpointWait) {
		if blocked, err := checkpoint(ctx, s.db); err != nil || !blocked {
			return err
		}
	}
	return errors.New("what was deleted stays on disk while another program reads the record; close that program, and run `spoor sessions cleanup`")
}

// checkpoint reports a reader that is in the way as a row, and no error.
func checkpoint(ctx context.Context, db *sql.DB) (blocked bool, err error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	wait := func(limit time.Duration) {
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), fmt.Sprint("PRAGMA busy_timeout=", limit.Milliseconds())) // it cannot fail
	}
	wait(checkpointWait)
	defer wait(busyTimeout)
	err = conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, new(int), new(int))
	return blocked, err
}

// CopyTo writes the record, as it stands at one moment, into an empty file. Writers go on meanwhile.
func (s *Store) CopyTo(ctx context.Context, path string) error {
	_, err := s.scans.ExecContext(ctx, "VACUUM INTO ?", path)
	if isDiskFault(err) {
		return fmt.Errorf("cannot write the copy: %w. Free some space there, or choose another folder", err)
	}
	return s.explain(err)
}
