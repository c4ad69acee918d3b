// Package scheduler decides when turns run. It owns the queue and its limits, leases, cancelling, and child agents.
//
//	Scheduler  one for each process, on top of a turn.Host
//	Request    a question; once admitted it waits for its session's lease, runs a turn, and its Ticket has the outcome
//	child      a session that a turn spawned, to work on a task in the background
//	report     a child's outcome, which starts a further turn on its parent's session
//	family     all that comes of one request on one session: its turn, its children, and their reports' turns
//
// A question goes Submit (submit.go), family.ask (family.go), turn.Host.Run.
package scheduler

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/semaphore"

	"spoor/internal/config/policy"
	"spoor/internal/record"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// slotShares is divided among the children that may work at once, so that the limit can change while they run.
const slotShares = 1 << 30

var (
	// errStopping leaves a report for the next process. errAbandoned means that nobody wants it.
	errStopping  = fmt.Errorf("the host is stopping: %w", context.Canceled)
	errAbandoned = fmt.Errorf("the parent was stopped: %w", context.Canceled)
)

// Scheduler is safe for concurrent use. Set its fields before the first request.
type Scheduler struct {
	Host   *turn.Host
	Limits Limits
	// Logger is told of crashes.
	Logger *slog.Logger

	queue queue
	// slots has a semaphore for the children of each principal, so that nobody waits for another's.
	slots sync.Map
	// resuming has the senders whose reports Resume is still starting.
	resuming sync.Map
	// background is the context of children and reports, and families counts those that may have some.
	background context.Context
	stop       context.CancelCauseFunc
	families   sync.WaitGroup
}

// New returns a scheduler that the caller must Close.
func New(host *turn.Host) *Scheduler {
	s := &Scheduler{
		Host: host, Limits: Limits{Total: 256, PerSender: 128, PerSession: 64},
		Logger: slog.Default(), queue: queue{held: map[policy.Principal]int{}},
	}
	s.background, s.stop = context.WithCancelCause(context.Background())
	return s
}

// Shutdown refuses new requests, lets all work finish until grace ends, and then cancels it.
// Resume, in the next process, delivers the reports that were still due.
func (s *Scheduler) Shutdown(grace context.Context) {
	s.queue.close()
	defer context.AfterFunc(grace, s.queue.cancelAll)()
	s.queue.running.Wait()
	// This comes second, so that the children of a cancelled request are recorded as cancelled, and not resumed.
	defer context.AfterFunc(grace, func() { s.stop(errStopping) })()
	s.families.Wait()
	s.stop(errStopping)
}

// Close cancels all work, and closes the host.
func (s *Scheduler) Close() {
	noGrace, cancel := context.WithCancel(context.Background())
	cancel()
	s.Shutdown(noGrace)
	s.Host.Close()
}

// Cancel stops a session's running and waiting requests and their children, in whatever process, and counts the requests.
// Given a request's name, it stops only that one. It does not wait.
func (s *Scheduler) Cancel(ctx context.Context, key, request string) (count int, err error) {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return 0, err
	}
	jobs, err := store.CancelJobs(ctx, key, func(job record.Job) bool { return request == "" || job.Request == request })
	for _, job := range jobs {
		if !job.Children {
			count++
		}
	}
	return count, record.Fault(ctx, err)
}

// Running reports which of these sessions have a turn running or waiting, in whatever process.
func (s *Scheduler) Running(ctx context.Context, keys ...string) (map[string]bool, error) {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return nil, err
	}
	// Jobs come first, since a cancelled job's turn still holds the lease while it ends.
	jobs, err := store.Jobs(ctx, keys...)
	if err != nil {
		return nil, record.Fault(ctx, err)
	}
	holders, err := store.Holders(ctx, keys...)
	running := map[string]bool{}
	for _, job := range jobs {
		running[job.Session] = running[job.Session] || !job.Children
	}
	for key := range holders {
		running[key] = true
	}
	return running, record.Fault(ctx, err)
}

func (s *Scheduler) slotsOf(who policy.Principal) *semaphore.Weighted {
	slots, _ := s.slots.LoadOrStore(who, semaphore.NewWeighted(slotShares))
	return slots.(*semaphore.Weighted)
}

// open waits for a session's lease and loads it.
func (s *Scheduler) open(ctx context.Context, key string, waiting func()) (*session.Session, error) {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return nil, err
	}
	return s.Host.Recorder(store).Open(ctx, key, waiting)
}

// guard turns a panic into an error, so that one turn's bug does not end everyone's. The record shows that turn as unfinished.
func (s *Scheduler) guard(key string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Logger.Error("a turn crashed", "session", key, "stack", string(debug.Stack()))
			err = fmt.Errorf("the turn crashed: %v. This is a bug in Spoor; its log has the details", cause)
		}
	}()
	return work()
}
