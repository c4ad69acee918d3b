package scheduler

import (
	"cmp"
	"context"
	"errors"

	"spoor/internal/agent/claudecli"
	"spoor/internal/record"
)

// Delete removes a whole session and its children. It cancels the children, and waits for a running turn.
// It fails with record.ErrNoSession if there is none.
func (s *Scheduler) Delete(ctx context.Context, key string, waiting func()) error {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return err
	}
	return s.delete(ctx, store, key, func(key string) (record.Lease, error) {
		cancelChildren := func() {
			_, _ = store.CancelJobs(ctx, key, func(job record.Job) bool { return job.Children }) // otherwise they are waited for
		}
		cancelChildren()
		defer cancelChildren() // the turn that had the lease may have spawned more
		lease, err := store.Acquire(ctx, key, waiting)
		return lease, record.Fault(ctx, err)
	})
}

// DeleteIfIdle is Delete, but fails with record.ErrLeaseHeld if the session or a child of it is in use.
func (s *Scheduler) DeleteIfIdle(ctx context.Context, key string) error {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return err
	}
	// Children are asked about first, or else those that have finished would go before a running one was met.
	children, err := childrenOf(ctx, store, key)
	if err != nil {
		return err
	}
	if holders, err := store.Holders(ctx, children...); err != nil || len(holders) > 0 {
		return cmp.Or(err, record.ErrLeaseHeld)
	}
	return s.delete(ctx, store, key, func(key string) (record.Lease, error) {
		if jobs, err := store.Jobs(ctx, key); err != nil || len(jobs) > 0 {
			return nil, cmp.Or(err, record.ErrLeaseHeld)
		}
		return store.TryAcquire(ctx, key)
	})
}

// Reclaim clears what deletions have left on the disk. Call it once, after the last.
func (s *Scheduler) Reclaim(ctx context.Context) error {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return err
	}
	return record.Fault(ctx, store.Reclaim(ctx))
}

func (s *Scheduler) delete(ctx context.Context, store record.Store, key string, acquire func(string) (record.Lease, error)) error {
	for {
		lease, err := acquire(key)
		if err != nil {
			return err
		}
		children, err := s.deleteIfChildless(ctx, store, lease)
		lease.Release() // a running child keeps its own lease until it has reported, for which it needs this one
		if err != nil || len(children) == 0 {
			return err
		}
		for _, child := range children {
			if err := s.delete(ctx, store, child, acquire); err != nil && !errors.Is(err, record.ErrNoSession) {
				return err
			}
		}
	}
}

func (s *Scheduler) deleteIfChildless(ctx context.Context, log record.Log, lease record.Lease) (children []string, err error) {
	if children, err = childrenOf(ctx, log, lease.Session()); err != nil || len(children) > 0 {
		return children, err
	}
	if err := claudecli.Forget(ctx, log, lease.Session(), s.Host.Config.Current().Home); err != nil {
		return nil, err
	}
	return nil, lease.Delete(ctx)
}

func childrenOf(ctx context.Context, log record.Log, parent string) (keys []string, err error) {
	children, err := log.Sessions(ctx, record.Query{Parent: parent})
	for _, child := range children {
		keys = append(keys, child.Key)
	}
	return keys, err
}
