// Package session writes to one session of the record, and works out from its events
// everything that is ever said about it.
package session

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"spoor/internal/record/event"
)

const maxKeyBytes = 200

// Session is the part of one session that a turn needs: everything since the last trim.
// Its owner holds the session's lock, and uses it from one goroutine at a time.
type Session struct {
	Key string
	// Started is nil until the session has its first event.
	Started *event.SessionStarted
	// OnEvent is told of each event once it is durable.
	OnEvent func(event.Event)

	log       event.Log
	events    []event.Event
	committed int
	calls     int
}

// NewKey returns a key that is short enough to type. It avoids letters that look like digits.
func NewKey() string {
	const alphabet = "abcdefghjkmnpqrstuvwxyz23456789"
	key := make([]byte, 10)
	_, _ = rand.Read(key) // it never fails
	for i, b := range key {
		key[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(key)
}

// CheckKey refuses a key that could not be shown or typed again.
func CheckKey(key string) error {
	if strings.TrimSpace(key) == "" || len(key) > maxKeyBytes || !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl) {
		return fmt.Errorf("a session key is 1 to %d bytes of text without control characters", maxKeyBytes)
	}
	return nil
}

// New returns a session that is not in the log yet.
func New(log event.Log, key string) *Session { return &Session{Key: key, log: log} }

// Load reads a session from its last trim, so that the cost does not grow with its length.
func Load(ctx context.Context, log event.Log, key string) (*Session, error) {
	s := New(log, key)
	first, err := log.Last(ctx, key, event.TypeSessionStarted)
	if err != nil || first.Seq == 0 {
		return s, err
	}
	s.Started = first.Data.(*event.SessionStarted)
	trim, err := log.Last(ctx, key, event.TypeTrimmed)
	if err != nil {
		return nil, err
	}
	var after int64
	if trim.Seq > 0 {
		after = trim.Data.(*event.Trimmed).ReadFrom - 1
	}
	for e, err := range log.Read(ctx, key, after) {
		if err != nil {
			return nil, err
		}
		s.note(e)
	}
	s.committed = len(s.events)
	return s, nil
}

func (s *Session) note(e event.Event) {
	s.events = append(s.events, e)
	switch data := e.Data.(type) {
	case *event.SessionStarted:
		s.Started = data
	case *event.Trimmed:
		s.calls = max(s.calls, data.Calls)
	case *event.Reply:
		for _, call := range data.Calls {
			s.noteCall(call.ID)
		}
	case *event.ToolCall:
		s.noteCall(data.ID)
	case *event.ToolSearch:
		s.noteCall(data.ID)
	}
}

func (s *Session) noteCall(id string) {
	if number, err := strconv.Atoi(strings.TrimPrefix(id, "c")); err == nil {
		s.calls = max(s.calls, number)
	}
}

// NewCallID returns an id that no call of the session has had.
func (s *Session) NewCallID() string {
	s.calls++
	return fmt.Sprint("c", s.calls)
}

// CallCount is how many ids the session has given out.
func (s *Session) CallCount() int { return s.calls }

// Events returns the loaded events, staged ones included.
func (s *Session) Events() Events { return s.events }

// Stage adds events that become durable with the next Commit. It saves a disk flush
// for an event that nothing outside depends on yet.
func (s *Session) Stage(data ...event.Data) {
	for _, d := range data {
		s.note(event.Event{Seq: s.Events().LastSeq() + 1, Time: time.Now().UTC(), Data: d})
	}
}

// Commit makes the staged events and these durable. It goes ahead even when ctx has ended,
// because an interruption is one of the things that have to be recorded.
func (s *Session) Commit(ctx context.Context, data ...event.Data) error {
	s.Stage(data...)
	pending := s.events[s.committed:]
	if len(pending) == 0 {
		return nil
	}
	if s.log != nil {
		if _, err := s.log.Append(context.WithoutCancel(ctx), s.Key, pending[0].Seq-1, pending...); err != nil {
			return &StoreError{err}
		}
	}
	s.committed = len(s.events)
	for _, e := range pending {
		if s.OnEvent != nil {
			s.OnEvent(e)
		}
	}
	return nil
}

// Detach keeps all further events in memory, for a side question that leaves no mark.
func (s *Session) Detach() { s.log = nil }

// Forget frees what is committed, for a long-lived session that only records calls.
func (s *Session) Forget() {
	if s.committed > 1 {
		s.events, s.committed = slices.Clone(s.events[s.committed-1:]), 1
	}
}

// StoreError means that the record could not be read or written.
type StoreError struct{ Err error }

func (e *StoreError) Error() string { return e.Err.Error() }
func (e *StoreError) Unwrap() error { return e.Err }
