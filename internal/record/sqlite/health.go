package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

// probeBytes is about what one turn writes.
const probeBytes = 64 << 10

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
