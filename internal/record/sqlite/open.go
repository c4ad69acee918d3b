// Package sqlite keeps the record in one SQLite file that several processes may share.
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
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	busyTimeout        = 30 * time.Second
	checkpointPatience = 2 * time.Second
	// applicationID is "Spor" in ASCII. It tells our file from another program's.
	applicationID = 0x53706f72
)

// migrations[n] takes the schema from version n to n+1. Released entries never change.
var migrations = []string{`
	CREATE TABLE sessions (
		id      INTEGER PRIMARY KEY AUTOINCREMENT,
		key     TEXT NOT NULL UNIQUE,
		seq     INTEGER NOT NULL,
		updated INTEGER NOT NULL
	) STRICT;
	CREATE TABLE events (
		session INTEGER NOT NULL,
		seq     INTEGER NOT NULL,
		ts      INTEGER NOT NULL,
		type    TEXT NOT NULL,
		data    TEXT NOT NULL,
		UNIQUE (session, seq)
	) STRICT;
	CREATE TRIGGER events_never_change BEFORE UPDATE ON events
	BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
	CREATE TRIGGER events_go_with_their_session BEFORE DELETE ON events
	WHEN EXISTS (SELECT 1 FROM sessions WHERE id = OLD.session)
	BEGIN SELECT RAISE(ABORT, 'the record is append-only'); END;
	CREATE TRIGGER sessions_go_whole AFTER DELETE ON sessions
	BEGIN DELETE FROM events WHERE session = OLD.id; END;
`}

// Log is an event.Log.
type Log struct {
	db   *sql.DB
	path string
	line queues
}

// Open opens the record at path, creating or migrating it as needed.
func Open(ctx context.Context, path string) (*Log, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	log := &Log{path: path}
	if err := createPrivately(path); err != nil {
		return nil, log.explain(err)
	}
	settings := url.Values{"_txlock": {"immediate"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()), "synchronous(FULL)", "secure_delete(ON)",
	}}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
	if log.db, err = sql.Open("sqlite", name.String()); err != nil {
		return nil, log.explain(err)
	}
	// One connection makes this process one writer, and no query is held open across other work.
	log.db.SetMaxOpenConns(1)
	if err := log.prepare(ctx); err != nil {
		_ = log.db.Close()
		return nil, log.explain(err)
	}
	return log, nil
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

// Close releases the file.
func (l *Log) Close() error { return l.db.Close() }

func (l *Log) prepare(ctx context.Context) error {
	if version, err := schemaVersion(ctx, l.db); err != nil || version == len(migrations) {
		return err
	}
	// Changing the journal mode ignores the busy timeout, so processes that start together retry.
	for deadline := time.Now().Add(busyTimeout); ; time.Sleep(5 * time.Millisecond) {
		_, err := l.db.ExecContext(ctx, "PRAGMA journal_mode=WAL")
		if err == nil {
			break
		}
		if code(err) != codes.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
	return l.write(ctx, func(tx *sql.Tx) error {
		version, err := schemaVersion(ctx, tx)
		if err != nil {
			return err
		}
		stamp := fmt.Sprintf("PRAGMA application_id=%d; PRAGMA user_version=%d", applicationID, len(migrations))
		_, err = tx.ExecContext(ctx, strings.Join(migrations[version:], "")+stamp)
		return err
	})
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

func (l *Log) write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := l.db.BeginTx(ctx, nil)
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
func (l *Log) explain(err error) error {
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
	return fmt.Errorf("cannot use the record %s: %w%s", l.path, err, advice)
}
