package session

import (
	"context"
	"time"

	"spoor/internal/lib/redact"
	"spoor/internal/record"
	"spoor/internal/record/event"
)

// Recorder is the one way into the record. Every event of the sessions that it opens is redacted, stored and then observed.
type Recorder struct {
	Store record.Store
	// Secrets returns what is to be redacted now.
	Secrets func() redact.Secrets
	// Observe is told of each event once it is durable, in order for each session. It may be nil.
	Observe func(*Session, event.Event)
}

// Open waits for a session's lease and loads it. The caller must Close it.
func (r Recorder) Open(ctx context.Context, key string, waiting func()) (*Session, error) {
	s := r.Scratch(New(key))
	return s, s.Reopen(ctx, waiting)
}

// Scratch returns a loaded session whose further events stay in memory, for a side question that leaves no mark.
func (r Recorder) Scratch(s *Session) *Session {
	s.recorder = r
	return s
}

// Reopen waits for the lease of a session that was closed. It loads the session again only if someone else has changed it.
func (s *Session) Reopen(ctx context.Context, waiting func()) error {
	store := s.recorder.Store
	lease, err := store.Acquire(ctx, s.Key, waiting)
	if err != nil {
		return record.Fault(ctx, err)
	}
	if !s.isCurrent(ctx, store) {
		loaded, err := Load(ctx, store, s.Key)
		if err != nil {
			lease.Release()
			return record.Fault(ctx, err)
		}
		*s = *s.recorder.Scratch(loaded)
	}
	s.lease = lease
	return nil
}

// isCurrent reports whether the log ends where s does.
func (s *Session) isCurrent(ctx context.Context, log record.Log) bool {
	if len(s.events) == 0 || s.committed < len(s.events) {
		return false
	}
	last, same := s.events[len(s.events)-1], false
	for e, err := range log.Read(ctx, s.Key, last.Seq-1) {
		same = err == nil && e.Seq == last.Seq && e.Time.UnixMilli() == last.Time.UnixMilli()
		if !same {
			break
		}
	}
	return same
}

// Close releases the lease. A Commit after it fails.
func (s *Session) Close() {
	if s.lease != nil {
		s.lease.Release()
	}
}

// Context returns a context that also ends when the lease is lost.
func (s *Session) Context(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.lease == nil {
		return context.WithCancel(ctx)
	}
	return record.Bind(ctx, s.lease)
}

// Redacted returns an event's body as Stage would keep it.
func Redacted[T event.Data](s *Session, data T) T {
	if s.recorder.Secrets == nil {
		return data
	}
	return event.Redact(data, s.recorder.Secrets())
}

// Stage adds events that become durable with the next Commit. It saves a disk flush
// for an event that nothing outside depends on yet.
func (s *Session) Stage(data ...event.Data) {
	for _, d := range data {
		s.note(event.Event{Seq: s.Events().LastSeq() + 1, Time: time.Now().UTC(), Data: Redacted(s, d)})
	}
}

// Commit makes the staged events and these durable. It goes ahead even when ctx has ended,
// because an interruption is one of the things that have to be recorded.
func (s *Session) Commit(ctx context.Context, data ...event.Data) error {
	s.Stage(data...)
	pending := s.events[s.committed:]
	if len(pending) > 0 && s.lease != nil {
		if err := s.lease.Append(context.WithoutCancel(ctx), pending[0].Seq-1, pending...); err != nil {
			return &record.Error{Err: err}
		}
	}
	s.committed = len(s.events)
	for _, e := range pending {
		if s.recorder.Observe != nil {
			s.recorder.Observe(s, e)
		}
		if s.OnEvent != nil {
			s.OnEvent(e)
		}
	}
	return nil
}
