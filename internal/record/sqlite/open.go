// Package sqlite is the record.Store for one machine. Sessions are in one SQLite file that several processes may share.
// Leases and jobs are locked files beside it, so that they end with their process and cost no flush.
package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	codes "modernc.org/sqlite/lib"

	"spoor/internal/record"
	"spoor/internal/record/internal/local"
)

const (
	busyTimeout  = 30 * time.Second
	closeTimeout = time.Second
	// applicationID is "Spor" in ASCII. It tells our file from another program's.
	applicationID = 0x53706f72
)

// Store is a record.Store.
type Store struct {
	// db has one connection, which makes this process one writer. No query is held open on it across other work.
	db *sql.DB
	// scans is for reads that take long, so that they hold no turn up.
	scans *sql.DB
	// anchor is never used. The driver drops a connection whose query was interrupted, and a process
	// with no connection holds no lock that would keep another from removing the journals.
	anchor *sql.Conn
	path   string
	files  openFiles
	// damage is the first that was met, and failedWrite is set while the last write failed for the disk's sake.
	damage      atomic.Pointer[error]
	failedWrite atomic.Bool
	probing     sync.Mutex

	// ctx ends at Close, which then waits for the store's own background work.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	closing    sync.Once

	compiling  sync.Mutex
	statements map[string]*sql.Stmt

	waiters  local.Queues
	watchers local.Watchers
	// claims has this process's own by path, so that it need not poll to hear of its own cancellations.
	claims sync.Map
}

// Open opens the record at path, creating or migrating it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	return connect(ctx, path, "NORMAL", (*Store).migrate)
}

// OpenEvenIfFull is Open for a short command. Sharing the record takes a file, so on a full disk it keeps other processes out.
func OpenEvenIfFull(ctx context.Context, path string) (*Store, error) {
	s, err := Open(ctx, path)
	if errors.Is(err, record.Full) {
		return connect(ctx, path, "EXCLUSIVE", (*Store).migrate)
	}
	return s, err
}

// OpenUntouched opens a record of any format without changing it. Only Keys and Snapshot work on every one.
func OpenUntouched(ctx context.Context, path string) (*Store, error) {
	return connect(ctx, path, "NORMAL", func(s *Store, ctx context.Context) error {
		_, err := schemaVersion(ctx, s.db)
		return err
	})
}

func connect(ctx context.Context, path, locking string, prepare func(*Store, context.Context) error) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	s := &Store{path: path, statements: map[string]*sql.Stmt{}}
	if s.files.head, err = takeHead(path); err != nil {
		return nil, s.explain(err)
	}
	settings := url.Values{"_txlock": {"immediate"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()), "locking_mode(" + locking + ")", "synchronous(FULL)", "secure_delete(ON)",
		"fullfsync(ON)", // on macOS, a plain fsync leaves the data in the drive's cache
		fmt.Sprintf("journal_size_limit(%d)", 2*reserveBytes), fmt.Sprintf("wal_autocheckpoint(%d)", reserveBytes/2/pageBytes),
	}}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
	s.db, _ = sql.Open("sqlite", name.String()) // it fails only for an unknown driver
	s.db.SetMaxOpenConns(1)
	if s.scans = s.db; locking == "NORMAL" {
		s.scans, _ = sql.Open("sqlite", name.String())
		s.scans.SetMaxOpenConns(3) // one is the anchor
	}
	if err = prepare(s, ctx); err == nil && s.scans != s.db {
		s.anchor, err = s.scans.Conn(ctx) // its settings read the schema, which takes the lock
	}
	if err := cmp.Or(err, s.files.note(path)); err != nil {
		_ = s.disconnect()
		return nil, s.explain(err)
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, nil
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
func (s *Store) Close() (err error) {
	s.closing.Do(func() {
		s.cancel()
		s.background.Wait()
		for _, held := range s.claims.Range {
			held.(*claim).Release()
		}
		// Disconnecting would write the old journal into a database that was copied over this one.
		if err = s.inPlace(); !s.files.overwritten.Load() {
			err = s.disconnect()
		}
	})
	return err
}

// disconnect closes the anchor last, since only a connection that was not interrupted clears the journals away.
func (s *Store) disconnect() error {
	defer s.files.head.release()
	err := errors.Join(s.db.Close(), s.scans.Close())
	anchors := 0
	if s.anchor != nil {
		anchors = 1
		defer s.anchor.Close()
	}
	// Those calls leave open a connection that is still in use, as by the rollback of a cancelled transaction.
	for deadline := time.Now().Add(closeTimeout); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if s.db.Stats().OpenConnections+s.scans.Stats().OpenConnections <= anchors {
			break
		}
	}
	return err
}

func (s *Store) migrate(ctx context.Context) error {
	version, err := schemaVersion(ctx, s.db)
	if err != nil {
		return err
	}
	defer s.keepReserve(ctx)
	if version == 0 { // this has to come before the file's first page
		_, _ = s.db.ExecContext(ctx, "PRAGMA auto_vacuum=INCREMENTAL") // otherwise Reclaim rebuilds the file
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

func (s *Store) write(ctx context.Context, change func(*sql.Tx) error) (err error) {
	defer func() { s.failedWrite.Store(isDiskFault(err)) }()
	if err := s.inPlace(); err != nil {
		return err
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already, and the first error is the one to tell
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	return s.inPlace()
}
