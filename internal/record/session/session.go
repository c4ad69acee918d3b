// Package session writes one session of the record, and works out from its events all that is ever said about it.
//
//	Recorder    opens a session for writing: it takes the lease, redacts each event, and tells the observer
//	Session     the loaded part of one session; Stage adds events, and Commit makes them durable
//	Events      a run of events, with the pure functions over them: Calls, Check, Outcome
//	TurnResult  one question and what came of it, as callers are shown it
package session

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

const maxKeyBytes = 200

// Session is the part of one session that a turn needs: everything since the last trim.
// It is for one goroutine at a time. Unless a Recorder opened it, what is added to it stays in memory.
type Session struct {
	Key string
	// Started is nil until the session has its first event.
	Started *event.SessionStarted
	// OnEvent is told of each event once it is durable.
	OnEvent func(event.Event)

	recorder  Recorder
	lease     record.Lease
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

// New returns an empty session.
func New(key string) *Session { return &Session{Key: key} }

// Load reads a session from its last trim, so that the cost does not grow with its length.
func Load(ctx context.Context, log record.Log, key string) (*Session, error) {
	s := New(key)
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

// Forget frees what is committed, for a long-lived session that only records calls.
func (s *Session) Forget() {
	if s.committed > 1 {
		s.events, s.committed = slices.Clone(s.events[s.committed-1:]), 1
	}
}
