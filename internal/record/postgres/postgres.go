// Package postgres is the record.Store that several machines share.
//
//	presence  one connection, which holds an advisory lock on the process's number and hears notifications (presence.go)
//	claim     a row that counts for as long as its process's lock is held: a lease, a job, a place, or the lock on a value
//	stream    bytes between two processes, as rows that a notification announces (stream.go)
//
// The database ends a presence that is silent, so the claims of a process that died or froze end without its help.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"spoor/internal/lib/fail"
	"spoor/internal/record"
	"spoor/internal/record/internal/local"
)

const (
	connectTimeout = 5 * time.Second
	reconnectPause = 250 * time.Millisecond
	// migrationLock is "Spor" in ASCII.
	migrationLock = 0x53706f72
)

// Store is a record.Shared.
type Store struct {
	pool *pgxpool.Pool
	// current is the newest presence. While the database is away, it has ended, and its cause says why.
	current atomic.Pointer[presence]
	life    context.Context
	end     context.CancelFunc
	work    sync.WaitGroup

	waiters  local.Queues
	watchers local.Watchers
}

// Open connects, and migrates the schema. If the database is only away, it returns a store that connects once it is back.
func Open(ctx context.Context, url string) (*Store, error) {
	settings, err := pgxpool.ParseConfig(url)
	if err != nil || strings.Contains(settings.ConnConfig.Host, "@") { // the error's words, or that host, may hold the password
		return nil, fail.Errorf(fail.Config, "the store's URL cannot be used; write it like postgres://USER:PASSWORD@HOST:5432/DATABASE, and check any files that it names. "+
			"A password with signs such as @ or / goes in $PGPASSWORD, or is percent-encoded")
	}
	if settings.ConnConfig.ConnectTimeout == 0 {
		settings.ConnConfig.ConnectTimeout = connectTimeout
	}
	settings.ConnConfig.RuntimeParams["application_name"] = "spoor"
	settings.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET idle_in_transaction_session_timeout = '7s'; SET default_transaction_isolation = 'read committed';
			SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
		return err
	}
	s := &Store{}
	s.life, s.end = context.WithCancel(context.Background())
	if s.pool, err = pgxpool.NewWithConfig(s.life, settings); err != nil {
		return nil, err
	}
	first := s.arrive(ctx)
	if err := context.Cause(first.ctx); err != nil && !errors.Is(err, record.Away) {
		_ = s.Close()
		return nil, err
	}
	s.work.Go(func() { s.stayPresent(first) })
	return s, nil
}

// String implements record.Store.
func (s *Store) String() string {
	c := s.pool.Config().ConnConfig
	return "PostgreSQL at " + net.JoinHostPort(c.Host, fmt.Sprint(c.Port)) + "/" + c.Database
}

// Close implements record.Store.
func (s *Store) Close() error {
	s.end()
	s.work.Wait()
	s.pool.Close()
	return nil
}

// Ready implements record.Upkeep.
func (s *Store) Ready(ctx context.Context) error {
	return s.exec(ctx, `SELECT FROM spoor_schema`)
}

// Check implements record.Upkeep. PostgreSQL has its own tools for damage.
func (s *Store) Check(ctx context.Context) error { return s.Ready(ctx) }

// Reclaim implements record.Upkeep. Autovacuum does that work.
func (s *Store) Reclaim(context.Context) error { return nil }

// Analyze brings the planner up to date after many sessions have been added at once.
func (s *Store) Analyze(ctx context.Context) error {
	return s.exec(ctx, `ANALYZE spoor_sessions, spoor_events, spoor_texts`)
}

func migrate(ctx context.Context, conn *pgx.Conn) error {
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		var version int
		var exists bool
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, migrationLock); err != nil {
			return err
		}
		err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE tablename = 'spoor_schema' AND schemaname = current_schema())`).Scan(&exists)
		if err == nil && !exists {
			_, err = tx.Exec(ctx, `CREATE TABLE spoor_schema (version integer NOT NULL); INSERT INTO spoor_schema VALUES (0)`)
		}
		if err == nil {
			err = tx.QueryRow(ctx, `SELECT version FROM spoor_schema`).Scan(&version)
		}
		switch {
		case err != nil || version == len(migrations):
			return err
		case version > len(migrations):
			return fmt.Errorf("it was written by a newer version of Spoor (schema %d; this one reads up to %d) and is left as it is. Upgrade Spoor", version, len(migrations))
		}
		_, err = tx.Exec(ctx, strings.Join(migrations[version:], "")+fmt.Sprint("UPDATE spoor_schema SET version = ", len(migrations)))
		return err
	})
}

// do runs work that ends when the presence does, so that nothing waits for a database that has gone.
func (s *Store) do(ctx context.Context, work func(context.Context) error) error {
	p := s.current.Load()
	if p.ctx.Err() != nil {
		return context.Cause(p.ctx)
	}
	bound, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	switch err := work(bound); {
	case err == nil || errors.Is(err, pgx.ErrNoRows):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case p.ctx.Err() != nil:
		return context.Cause(p.ctx)
	default:
		return s.explain(err)
	}
}

func (s *Store) exec(ctx context.Context, text string, args ...any) error {
	return s.do(ctx, func(ctx context.Context) error {
		_, err := s.pool.Exec(ctx, text, storable(args)...)
		return err
	})
}

// all reads every row at once, so that the connection is free when it returns.
func all[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], text string, args ...any) (found []T, err error) {
	err = s.do(ctx, func(ctx context.Context) error {
		rows, _ := s.pool.Query(ctx, text, storable(args)...) // CollectRows returns its error
		found, err = pgx.CollectRows(rows, scan)
		return err
	})
	return found, err
}

// one reads a query that always has one row of one column.
func one[T any](ctx context.Context, s *Store, text string, args ...any) (value T, err error) {
	err = s.do(ctx, func(ctx context.Context) error { return s.pool.QueryRow(ctx, text, storable(args)...).Scan(&value) })
	return value, err
}

// storable replaces what PostgreSQL refuses in text: NUL, and bytes that are no UTF-8.
func storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = storableText(text)
		}
	}
	return args
}

func storableText(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// explain adds the database's name, the trouble and the next step to an error.
func (s *Store) explain(err error) error {
	code := ""
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		code = refusal.Code
	}
	_, broken := errors.AsType[net.Error](err)
	switch {
	case code == "53100":
		return fmt.Errorf("cannot use %s: %w (%w). Free some space on the database's machine", s, record.Full, err)
	case strings.HasPrefix(code, "XX"):
		return fmt.Errorf("cannot use %s: %w (%w). See the database's log", s, record.Damaged, err)
	case strings.HasPrefix(code, "28"), code == "3D000", code == "42501", code == "3F000":
		return fmt.Errorf("cannot use %s: %w. Check store.url, and that its user may create tables in that database", s, err)
	case strings.HasPrefix(code, "57"), strings.HasPrefix(code, "08"), code == "53300", code == "25006", code == "25P03",
		code == "" && (broken || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || pgconn.SafeToRetry(err) || pgconn.Timeout(err)):
		return fmt.Errorf("cannot use %s: %w (%w). Start it, or check store.url", s, record.Away, err)
	}
	return fmt.Errorf("cannot use %s: %w", s, err)
}
