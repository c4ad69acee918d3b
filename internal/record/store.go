// Package record defines the store: where sessions are kept, and how the processes that share them take turns.
//
//	session  an append-only list of events under a key (packages event and session)
//	summary  one row about a session, kept up with each append, for listing
//	lease    the right to write one session; it has one holder, and can be lost
//	job      a request that is waiting or running, which any process can see and cancel
//
// Package sqlite is the built-in store, and package postgres the one that machines share. Another one implements Store, is added to the backends of
// contract_test.go, and is named in cli/store.go, the only place that chooses. Package trajectory exports and verifies sessions.
package record

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"spoor/internal/evidence"
	"spoor/internal/lib/fail"
	"spoor/internal/lib/values"
	"spoor/internal/record/event"
)

// The errors that every store returns for the same causes.
var (
	ErrNoSession = errors.New("no such session")
	ErrConflict  = errors.New("the session was changed by another writer")
	ErrNoPlace   = errors.New("the limit is reached")
	ErrNoHolder  = errors.New("no process holds the lease")
	ErrLeaseHeld = errors.New("the session is in use")
	ErrLeaseLost = errors.New("this process lost its lease on the session, so another may be writing it. Ask again")
)

// Trouble is why a whole store cannot be used, in words that anyone may read. An error may wrap one.
type Trouble string

// The troubles.
const (
	Full     Trouble = "the store's disk is full or failing"
	Damaged  Trouble = "the store is damaged"
	Replaced Trouble = "the store was replaced or removed while this process had it open"
	Away     Trouble = "the database cannot be reached"
)

func (t Trouble) Error() string { return string(t) }

// FailType implements fail.Typed.
func (Trouble) FailType() fail.Type { return fail.Store }

// Store is safe for concurrent use, also by processes on several machines.
type Store interface {
	Log
	Leases
	Jobs
	Upkeep
	// String says where the store is, without credentials.
	String() string
	// Close ends the claims that are left.
	Close() error
}

// Shared is a Store that processes on several machines use. It also holds what one machine keeps in its home or its memory.
type Shared interface {
	Store
	values.Store
	// Values returns those whose names begin with a prefix.
	Values(ctx context.Context, prefix string) (map[string][]byte, error)
	// TakePlace counts work towards the limits of its sender and its session, either of which may be "". Past one it fails with ErrNoPlace.
	TakePlace(ctx context.Context, sender, session string, perSender, perSession int) (Claim, error)
	// Dial opens a stream to the process that holds a lease. With no holder it fails with ErrNoHolder.
	Dial(ctx context.Context, key string) (io.ReadWriteCloser, error)
	// Answer passes the streams for a lease of this process to accept, each on a goroutine of its own, until that lease ends.
	Answer(lease Lease, accept func(io.ReadWriteCloser))
}

// Log reads sessions. Writing takes a Lease.
type Log interface {
	// Read yields the events that follow after, in order.
	Read(ctx context.Context, session string, after int64) iter.Seq2[event.Event, error]
	// Last returns the newest event of a type. Its Seq is 0 when there is none.
	Last(ctx context.Context, session string, of event.Type) (event.Event, error)
	// Snapshot yields a session byte for byte as it stood when the reading began. If there is none,
	// or it is deleted meanwhile, it ends with ErrNoSession.
	Snapshot(ctx context.Context, session string) iter.Seq2[event.Stored, error]
	// Sessions returns the summaries that a query selects, the most recently written first.
	Sessions(ctx context.Context, query Query) ([]Summary, error)
	// Watch returns a channel that receives soon after any process changes a session's events, lease or jobs,
	// until ctx ends. It may also receive when nothing changed.
	Watch(ctx context.Context, session string) <-chan struct{}
}

// Leases let one process at a time write a session. The session need not exist yet.
type Leases interface {
	// Acquire waits for the lease. If it has to wait, it first calls waiting, which may be nil.
	Acquire(ctx context.Context, session string, waiting func()) (Lease, error)
	// TryAcquire fails with ErrLeaseHeld instead of waiting.
	TryAcquire(ctx context.Context, session string) (Lease, error)
	// Holders returns the holder of each of these sessions that has one.
	Holders(ctx context.Context, sessions ...string) (map[string]Holder, error)
}

// Jobs lists the work of all processes. It is apart from the events, since a waiting request holds no lease.
type Jobs interface {
	// AddJob lists a job until its claim ends.
	AddJob(ctx context.Context, job Job) (Claim, error)
	// Jobs returns the jobs on these sessions.
	Jobs(ctx context.Context, sessions ...string) ([]Job, error)
	// CancelJobs ends the claims of a session's jobs that match, with context.Canceled, and returns those jobs.
	CancelJobs(ctx context.Context, session string, matches func(Job) bool) ([]Job, error)
}

// Upkeep looks after a store as a whole.
type Upkeep interface {
	// Ready quickly says why a turn could not be recorded now.
	Ready(ctx context.Context) error
	// Check reads the whole store for damage, beside other work. Ready reports what it finds too.
	Check(ctx context.Context) error
	// Reclaim clears what deletions have left on the disk, and gives the space back.
	Reclaim(ctx context.Context) error
}

// Claim is held until it is released, its process dies, or it is taken away.
type Claim interface {
	// Context ends soon after the claim does. Its cause says why.
	Context() context.Context
	// Check asks the store now, and returns that cause if the claim has ended.
	Check() error
	Release()
}

// Lease is the claim on writing one session. Once it is lost, its writes fail with ErrLeaseLost.
type Lease interface {
	Claim
	Session() string
	// Append stores events durably, all or none, numbered from after+1.
	// It fails with ErrConflict unless after is the session's last Seq, which is 0 for a new session.
	Append(ctx context.Context, after int64, events ...event.Event) error
	// Delete removes the whole session, or fails with ErrNoSession. It works on a full disk.
	Delete(ctx context.Context) error
}

// Holder is the process that has a lease.
type Holder struct {
	Host  string
	PID   int
	Since time.Time
}

// Job is work on a session that is waiting or running.
type Job struct {
	Session string
	// Request is the name that a client gave its request, if any.
	Request string
	// Children marks the job of a request's child agents, which can outlast its turn.
	Children bool
}

// Summary is one row of a list of sessions. Agent, Question, Verdict and Stop are those of the newest turn.
type Summary struct {
	Key      string           `json:"key"`
	ID       string           `json:"sessionId"`
	Agent    string           `json:"agent"`
	Root     string           `json:"root"`
	Sender   string           `json:"sender,omitempty"`
	Parent   string           `json:"parent,omitempty"`
	Updated  time.Time        `json:"updated"`
	Events   int64            `json:"events"`
	Question string           `json:"question"`
	Verdict  evidence.Verdict `json:"verdict,omitempty"`
	Stop     event.Stop       `json:"stop,omitempty"`
}

// Query selects the sessions that match every field that is set.
type Query struct {
	Key, ID, Sender, Parent, Agent string
	Verdict                        evidence.Verdict
	// Stops are the ways in which the newest turn may have ended.
	Stops []string
	// Prefix is how the key begins.
	Prefix string
	// Words must each occur in the session, as Search says.
	Words []string
	// Unreported selects sessions with a child whose end they have not recorded.
	Unreported bool
	// A Limit of 0 means all.
	Offset, Limit int
}

// Error means that the store could not be read or written.
type Error struct{ Err error }

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// FailType implements fail.Typed.
func (e *Error) FailType() fail.Type { return fail.Store }

// Fault turns what a store returned into an Error, or into the cause of ctx if that has ended. Nil stays nil.
func Fault(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return &Error{Err: err}
}

// IsFault reports whether err holds an Error.
func IsFault(err error) bool {
	_, is := errors.AsType[*Error](err)
	return is
}

// Bind returns a context that also ends when a claim does.
func Bind(ctx context.Context, claim Claim) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unbind := context.AfterFunc(claim.Context(), cancel)
	return ctx, func() {
		unbind()
		cancel()
	}
}
