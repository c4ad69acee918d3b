package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"spoor/internal/record"
)

// The kinds of claim. A key has one lease and one lock on a value, and any number of the others.
const (
	kindLease = "lease"
	kindValue = "value"
	kindJob   = "job"
	kindPlace = "place"
)

// claimPoll is how often a waiter asks again unprompted. Nobody announces that a holder has died.
const claimPoll = 500 * time.Millisecond

// claim is a record.Claim.
type claim struct {
	store     *Store
	presence  *presence
	id        int64
	kind, key string
	ctx       context.Context
	cancel    context.CancelCauseFunc
	release   sync.Once
	// leave lets this process's next waiter go.
	leave func()
	// accept takes the streams that other processes open to a lease.
	accept atomic.Pointer[func(io.ReadWriteCloser)]
}

// bid is what is asked for. The sender and the limits are for a place.
type bid struct {
	kind, key, sender string
	note              any
	perSender, perKey int
}

// try returns nil if the key is taken, or a limit is reached.
func (s *Store) try(ctx context.Context, b bid) (*claim, error) {
	p := s.current.Load()
	c := &claim{store: s, presence: p, id: rand.Int64(), kind: b.kind, key: b.key, leave: func() {}}
	note, _ := json.Marshal(b.note) // it holds only plain data
	// A cancelled statement could still have made the row.
	taken, err := one[bool](context.WithoutCancel(ctx), s, `SELECT spoor_claim($1, $2, $3, $4, $5, $6, $7, $8)`,
		c.id, p.id, b.kind, b.key, b.sender, note, b.perSender, b.perKey)
	if err != nil {
		p.abandoned.Store(c.id, true)
	}
	if !taken {
		return nil, err
	}
	c.ctx, c.cancel = context.WithCancelCause(p.ctx)
	p.claims.Store(c.id, c)
	return c, nil
}

// await waits in line for an exclusive claim.
func (s *Store) await(ctx context.Context, b bid, waiting func()) (*claim, error) {
	leave, err := s.waiters.Enter(ctx, b.kind+b.key, waiting)
	if err != nil {
		return nil, err
	}
	watching, stop := context.WithCancel(ctx)
	defer stop()
	for changed := s.watchers.Watch(watching, b.key, claimPoll); ; {
		c, err := s.try(ctx, b)
		if c != nil {
			c.leave = leave
			return c, nil
		}
		if err == nil {
			waiting()
			select {
			case <-changed:
				continue
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		leave()
		return nil, err
	}
}

func (c *claim) revoke() {
	if c.kind == kindJob {
		c.cancel(context.Canceled)
	}
	c.cancel(record.ErrLeaseLost)
}

// Context implements record.Claim.
func (c *claim) Context() context.Context { return c.ctx }

// Check implements record.Claim.
func (c *claim) Check() error {
	if c.ctx.Err() == nil {
		held, err := one[bool](c.ctx, c.store, `SELECT EXISTS (SELECT FROM spoor_claims WHERE id = $1)`, c.id)
		if err != nil {
			return err
		} else if !held {
			c.revoke()
		}
	}
	return context.Cause(c.ctx)
}

// Release implements record.Claim.
func (c *claim) Release() {
	c.release.Do(func() {
		c.cancel(nil)
		c.presence.claims.Delete(c.id)
		const remove = `WITH gone AS (DELETE FROM spoor_claims WHERE id = $1 RETURNING key, kind) SELECT pg_notify('spoor', 's' || key) FROM gone WHERE kind <> 'place'`
		if c.store.exec(context.Background(), remove, c.id) != nil {
			c.presence.abandoned.Store(c.id, true)
		}
		c.leave()
	})
}

// lost is the error for a write under a claim that has ended.
func (c *claim) lost() error {
	if cause := context.Cause(c.ctx); errors.Is(cause, record.Away) {
		return errors.Join(cause, record.ErrLeaseLost)
	}
	c.revoke()
	return record.ErrLeaseLost
}

func leaseBid(session string) bid {
	host, _ := os.Hostname()
	return bid{kind: kindLease, key: session, note: record.Holder{Host: host, PID: os.Getpid(), Since: time.Now().UTC()}}
}

// Acquire implements record.Leases.
func (s *Store) Acquire(ctx context.Context, session string, waiting func()) (record.Lease, error) {
	if waiting == nil {
		waiting = func() {}
	}
	c, err := s.await(ctx, leaseBid(session), sync.OnceFunc(waiting))
	if err != nil {
		return nil, err
	}
	return lease{c}, nil
}

// TryAcquire implements record.Leases.
func (s *Store) TryAcquire(ctx context.Context, session string) (record.Lease, error) {
	c, err := s.try(ctx, leaseBid(session))
	if c == nil {
		return nil, cmp.Or(err, record.ErrLeaseHeld)
	}
	return lease{c}, nil
}

// AddJob implements record.Jobs.
func (s *Store) AddJob(ctx context.Context, job record.Job) (record.Claim, error) {
	c, err := s.try(ctx, bid{kind: kindJob, key: job.Session, note: job})
	if c == nil {
		return nil, cmp.Or(err, record.ErrConflict)
	}
	return c, nil
}

// TakePlace implements record.Shared.
func (s *Store) TakePlace(ctx context.Context, sender, session string, perSender, perSession int) (record.Claim, error) {
	c, err := s.try(ctx, bid{kind: kindPlace, key: session, sender: sender, perSender: perSender, perKey: perSession})
	if c == nil {
		return nil, cmp.Or(err, record.ErrNoPlace)
	}
	return c, nil
}

// living is a claim of any process that is alive.
type living[Note any] struct {
	id, process int64
	key         string
	note        Note
}

func livingOn[Note any](ctx context.Context, s *Store, kind string, keys ...string) ([]living[Note], error) {
	keys = slices.Clone(keys)
	for i, key := range keys {
		keys[i] = storableText(key)
	}
	return all(ctx, s, func(row pgx.CollectableRow) (c living[Note], err error) {
		var note []byte
		if err = row.Scan(&c.id, &c.process, &c.key, &note); err == nil {
			err = json.Unmarshal(note, &c.note)
		}
		return c, err
	}, `SELECT id, process, key, note FROM spoor_claims WHERE key = ANY ($1) AND kind = $2 AND spoor_alive(process)`, keys, kind)
}

// Holders implements record.Leases.
func (s *Store) Holders(ctx context.Context, sessions ...string) (map[string]record.Holder, error) {
	leases, err := livingOn[record.Holder](ctx, s, kindLease, sessions...)
	holders := map[string]record.Holder{}
	for _, l := range leases {
		holders[l.key] = l.note
	}
	return holders, err
}

// Jobs implements record.Jobs.
func (s *Store) Jobs(ctx context.Context, sessions ...string) (jobs []record.Job, _ error) {
	found, err := livingOn[record.Job](ctx, s, kindJob, sessions...)
	for _, job := range found {
		jobs = append(jobs, job.note)
	}
	return jobs, err
}

// CancelJobs implements record.Jobs.
func (s *Store) CancelJobs(ctx context.Context, session string, matches func(record.Job) bool) (jobs []record.Job, _ error) {
	found, err := livingOn[record.Job](ctx, s, kindJob, session)
	var ids []int64
	for _, job := range found {
		if matches(job.note) {
			ids, jobs = append(ids, job.id), append(jobs, job.note)
		}
	}
	if ids == nil {
		return nil, err
	}
	return jobs, s.exec(ctx, `WITH gone AS (DELETE FROM spoor_claims WHERE id = ANY ($1) RETURNING id, process)
		SELECT pg_notify('spoor_' || process, 'c' || id) FROM gone`, ids)
}
