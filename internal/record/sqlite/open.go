// Package sqlite is the record.Store for one machine. Sessions are in one SQLite file that several processes may share.
// Leases and jobs are locked files beside it, so that they end with their process and cost no flush.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	busyTimeout       = 30 * time.Second
	checkpointTimeout = 2 * time.Second
	// applicationID is "Spor" in ASCII. It tells our file from another program's.
	applicationID = 0x53706f72
)

// Store is a record.Store.
type Store struct {
	db   *sql.DB
	path string

	compiling  sync.Mutex
	statements map[string]*sql.Stmt

	waiters  queues
	watchers watchers
	// claims has this process's own by path, so that it need not poll to hear of its own cancellations.
	claims sync.Map
}

// Open opens the record at path, creating or migrating it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	s := &Store{path: path, statements: map[string]*sql.Stmt{}}
	if err := createPrivately(path); err != nil {
		return nil, s.explain(err)
	}
	settings := url.Values{"_txlock": {"immediate"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()), "synchronous(FULL)", "secure_delete(ON)",
		"fullfsync(ON)", // on macOS, a plain fsync leaves the data in the drive's cache
	}}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
	if s.db, err = sql.Open("sqlite", name.String()); err != nil {
		return nil, s.explain(err)
	}
	// One connection makes this process one writer, and no query is held open across other work.
	s.db.SetMaxOpenConns(1)
	if err := s.migrate(ctx); err != nil {
		_ = s.db.Close()
		return nil, s.explain(err)
	}
	return s, nil
}

// createPrivately makes the file before SQLite does, which then gives its journals the same mode.
func createPrivately(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// An existing file must not be opened here: closing it would drop SQLite's locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// String implements record.Store.
func (s *Store) String() string { return s.path }

// statement compiles a query once, which saves a turn more than its queries take to run.
// It needs the connection, so it cannot be called inside a transaction.
func (s *Store) statement(ctx context.Context, query string) (stmt *sql.Stmt, err error) {
	s.compiling.Lock()
	defer s.compiling.Unlock()
	if stmt = s.statements[query]; stmt == nil {
		stmt, err = s.db.PrepareContext(ctx, query)
		s.statements[query] = stmt
	}
	return stmt, err
}

// Close implements record.Store.
func (s *Store) Close() error {
	for _, held := range s.claims.Range {
		held.(*claim).Release()
	}
	return s.db.Close()
}

func (s *Store) migrate(ctx context.Context) error {
	version, err := schemaVersion(ctx, s.db)
	if err != nil {
		return err
	}
	if err := s.useWAL(ctx); version == len(migrations) {
		return nil // a record that cannot be written can still be read
	} else if err != nil {
		return err
	}
	return s.write(ctx, func(tx *sql.Tx) error {
		version, err := schemaVersion(ctx, tx)
		if err != nil {
			return err
		}
		stamp := fmt.Sprintf("PRAGMA application_id=%d; PRAGMA user_version=%d", applicationID, len(migrations))
		_, err = tx.ExecContext(ctx, strings.Join(migrations[version:], "")+stamp)
		return err
	})
}

// useWAL runs at each opening, since a copy made by VACUUM INTO has lost the mode.
func (s *Store) useWAL(ctx context.Context) error {
	// Changing the journal mode ignores the busy timeout, so processes that start together retry.
	for deadline := time.Now().Add(busyTimeout); ; time.Sleep(5 * time.Millisecond) {
		_, err := s.db.ExecContext(ctx, "PRAGMA journal_mode=WAL")
		if err == nil || code(err) != codes.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
}

type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func schemaVersion(ctx context.Context, db querier) (int, error) {
	var version, application, objects int
	const query = `SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_application_id`
	switch err := db.QueryRowContext(ctx, query).Scan(&version, &application, &objects); {
	case err != nil:
		return 0, err
	case version > len(migrations):
		return 0, fmt.Errorf("it was written by a newer version of Spoor (format %d; this one reads up to %d) and is left as it is. Upgrade Spoor, or set SPOOR_HOME to another folder", version, len(migrations))
	case version < 0 || application != applicationID && objects+version > 0:
		return 0, errors.New("it is another program's database and is left as it is. Move it away, or set SPOOR_HOME to another folder")
	}
	return version, nil
}

func (s *Store) write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already, and the first error is the one to tell
		return err
	}
	return tx.Commit()
}

func code(err error) int {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// explain adds the file's name and the next step to an error.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	advice := ""
	switch code(err) {
	case codes.SQLITE_FULL, codes.SQLITE_IOERR:
		advice = ". The disk is full or failing; free some space and try again. What was recorded before is safe"
	case codes.SQLITE_NOTADB, codes.SQLITE_CORRUPT:
		advice = ". The file is damaged and is left as it is; restore it from a backup, or move it away to start afresh"
	case codes.SQLITE_BUSY:
		advice = ". Another program holds it; close that program and try again"
	case codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN, codes.SQLITE_PERM:
		advice = ". Check its permissions, or set SPOOR_HOME to a folder that you can write"
	}
	if _, ok := errors.AsType[*os.PathError](err); ok {
		advice = ". Set SPOOR_HOME to a folder that you can write, on a disk that is not full"
	}
	return fmt.Errorf("cannot use the record %s: %w%s", s.path, err, advice)
}
