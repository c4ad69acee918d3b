package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"os"
	"strings"
	"sync"
	"time"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

// leasePoll is how often a waiter asks for a lease that another process holds.
const leasePoll = 15 * time.Millisecond

const (
	insertSession  = `INSERT INTO sessions (key, seq, updated) SELECT ?1, ?2, ?3 WHERE ?4 = 0 ON CONFLICT DO NOTHING RETURNING id`
	advanceSession = `UPDATE sessions SET seq = ?2, updated = ?3 WHERE key = ?1 AND seq = ?4 RETURNING id`
	insertEvent    = `INSERT INTO events VALUES (?, ?, ?, ?, ?)`
	insertTerms    = `INSERT INTO texts (rowid, terms) SELECT (?1 << 24) + ?2, ?3 WHERE ?2 < 1 << 24`
)

// Warm does in the background what the first append would have to do besides its own work: it compiles, and starts the journal.
func (s *Store) Warm() {
	s.background.Go(func() {
		for _, text := range []string{insertSession, advanceSession, insertEvent, insertTerms} {
			_, _ = s.statement(s.ctx, text) // the append will meet any fault again
		}
		_ = s.touch(s.ctx)
	})
}

// lease is a record.Lease. It is lost when its file is removed, since another process can then lock a new one.
type lease struct {
	*claim
	session string
	// leave lets this process's next waiter go.
	leave func()
}

// Acquire implements record.Leases.
func (s *Store) Acquire(ctx context.Context, session string, waiting func()) (record.Lease, error) {
	if waiting == nil {
		waiting = func() {}
	}
	waiting = sync.OnceFunc(waiting)
	leave, err := s.waiters.Enter(ctx, session, waiting)
	if err != nil {
		return nil, err
	}
	for {
		l, err := s.tryLease(session, sync.OnceFunc(leave))
		if err == nil {
			return l, nil
		}
		if errors.Is(err, record.ErrLeaseHeld) {
			waiting()
			select {
			case <-time.After(leasePoll):
				continue
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		leave()
		return nil, err
	}
}

// TryAcquire implements record.Leases.
func (s *Store) TryAcquire(_ context.Context, session string) (record.Lease, error) {
	return s.tryLease(session, func() {})
}

func (s *Store) tryLease(session string, leave func()) (record.Lease, error) {
	c, err := s.tryClaim(s.leasePath(session), func(c *claim) error {
		if !c.isLinked() {
			return record.ErrLeaseLost
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	// A full disk has no room for the note, and must not keep a session from being deleted.
	_ = c.publish(record.Holder{Host: host, PID: os.Getpid(), Since: time.Now().UTC()})
	return &lease{claim: c, session: session, leave: leave}, nil
}

// Holders implements record.Leases.
func (s *Store) Holders(_ context.Context, sessions ...string) (map[string]record.Holder, error) {
	holders := map[string]record.Holder{}
	for _, session := range sessions {
		var holder record.Holder
		held, err := s.readNote(s.leasePath(session), &holder)
		if err != nil {
			return nil, err
		}
		if held {
			holders[session] = holder
		}
	}
	return holders, nil
}

// Session implements record.Lease.
func (l *lease) Session() string { return l.session }

// Release implements record.Claim.
func (l *lease) Release() {
	l.claim.Release()
	l.leave()
	l.store.watchers.Notify(l.session)
}

// write checks the lease while it has the database to itself, so that the next holder reads all that was written.
func (l *lease) write(ctx context.Context, change func(*sql.Tx) error) error {
	defer l.store.watchers.Notify(l.session)
	return l.store.explain(l.store.write(ctx, func(tx *sql.Tx) error {
		if l.Check() != nil {
			return record.ErrLeaseLost
		}
		return change(tx)
	}))
}

// Append implements record.Lease.
func (l *lease) Append(ctx context.Context, after int64, events ...event.Event) error {
	if len(events) == 0 {
		return nil
	}
	text := advanceSession
	if after == 0 {
		text = insertSession
	}
	advance, advanceErr := l.store.statement(ctx, text)
	insert, insertErr := l.store.statement(ctx, insertEvent)
	index, indexErr := l.store.statement(ctx, insertTerms)
	if err := cmp.Or(advanceErr, insertErr, indexErr); err != nil {
		return l.store.explain(err)
	}
	return l.write(ctx, func(tx *sql.Tx) error {
		var id int64
		last, updated := after+int64(len(events)), events[len(events)-1].Time.UnixMilli()
		err := tx.Stmt(advance).QueryRowContext(ctx, l.session, last, updated, after).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return record.ErrConflict
		} else if err != nil {
			return err
		}
		for i, e := range events {
			stored, err := e.Encode()
			if err != nil {
				return err
			}
			seq := after + int64(i) + 1
			_, err = tx.Stmt(insert).ExecContext(ctx, id, seq, e.Time.UnixMilli(), string(stored.Type), string(stored.Body))
			if terms := record.Terms(l.session, stored.Type, stored.Body); err == nil && terms != nil {
				_, err = tx.Stmt(index).ExecContext(ctx, id, seq, strings.Join(terms, " "))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Delete implements record.Lease.
func (l *lease) Delete(ctx context.Context) error {
	err := l.store.withRoom(ctx, func() error {
		return l.write(ctx, func(tx *sql.Tx) error {
			return tx.QueryRowContext(ctx, `DELETE FROM sessions WHERE key = ? RETURNING id`, l.session).Scan(new(int64))
		})
	})
	if errors.Is(err, sql.ErrNoRows) {
		return record.ErrNoSession
	}
	return err
}
