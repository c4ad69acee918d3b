package record_test

import (
	"context"
	"errors"
	"os"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

func (c check) leases() {
	for _, second := range []record.Store{c.a, c.b} {
		first := must(c.a.Acquire(c.Context(), "s", nil))
		holders := must(second.Holders(c.Context(), "s", "other"))
		c.equal("holders", len(holders) == 1 && holders["s"].PID == os.Getpid() && !holders["s"].Since.IsZero(), true)
		must(second.Acquire(c.Context(), "other", func() { c.Error("another session had to wait") })).Release()
		_, err := second.TryAcquire(c.Context(), "s")
		c.equal("a try", err, record.ErrLeaseHeld)
		ctx, giveUp := context.WithCancel(c.Context())
		_, err = second.Acquire(ctx, "s", giveUp)
		c.equal("a waiter that gave up", err, context.Canceled)
		next := must(second.Acquire(c.Context(), "s", first.Release))
		c.equal("a write after the release", errors.Is(first.Append(c.Context(), 0, event.Event{Data: &event.Notice{}}), record.ErrLeaseLost), true)
		next.Release()
		c.equal("holders at the end", len(must(c.a.Holders(c.Context(), "s"))), 0)
	}
}

func (c check) lostLease() {
	c.add("s", 0, 0, &event.Notice{})
	lost := must(c.a.Acquire(c.Context(), "s", nil))
	c.equal("revoke", c.revoke(), nil)
	next := must(c.b.Acquire(c.Context(), "s", nil))
	defer next.Release()
	c.await("the loss", lost.Context().Done())
	c.equal("the cause", context.Cause(lost.Context()), record.ErrLeaseLost)
	c.equal("append", errors.Is(lost.Append(c.Context(), 1, event.Event{Data: &event.Notice{}}), record.ErrLeaseLost), true)
	c.equal("delete", errors.Is(lost.Delete(c.Context()), record.ErrLeaseLost), true)
	lost.Release()
	c.equal("the next holder's append", next.Append(c.Context(), 1, event.Event{Data: &event.Notice{}}), nil)
}

func (c check) closedStore() {
	defer must(c.a.Acquire(c.Context(), "s", nil)).Release()
	defer must(c.a.AddJob(c.Context(), record.Job{Session: "s"})).Release()
	changed := c.b.Watch(c.Context(), "s")
	c.equal("close", c.a.Close(), nil)
	for len(must(c.b.Holders(c.Context(), "s")))+len(must(c.b.Jobs(c.Context(), "s"))) > 0 {
		c.await("its claims to end", changed)
	}
	must(c.b.TryAcquire(c.Context(), "s")).Release()
}

func (c check) jobs() {
	named, other := record.Job{Session: "s", Request: "имя"}, record.Job{Session: "s", Children: true}
	for _, second := range []record.Store{c.a, c.b} {
		cancelled, kept := must(c.a.AddJob(c.Context(), named)), must(c.a.AddJob(c.Context(), other))
		c.equal("jobs", len(must(second.Jobs(c.Context(), "s", "idle"))), 2)
		c.equal("another session's", len(must(second.CancelJobs(c.Context(), "idle", func(record.Job) bool { return true }))), 0)
		c.equal("cancelled", must(second.CancelJobs(c.Context(), "s", func(job record.Job) bool { return job == named })), []record.Job{named})
		c.await("the cancellation", cancelled.Context().Done())
		c.equal("checks", []error{cancelled.Check(), kept.Check()}, []error{context.Canceled, nil})
		cancelled.Release()
		c.equal("jobs left", must(second.Jobs(c.Context(), "s")), []record.Job{other})
		kept.Release()
	}
}
