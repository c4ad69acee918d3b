// Package event defines the record: a session is an append-only list of events,
// and everything else is worked out from it.
package event

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"
)

// Event is one entry of a session. Seq counts from 1 without gaps.
type Event struct {
	Seq  int64
	Time time.Time
	Data Data
}

// Data is the body of an event: a pointer to one of the structs in this package.
type Data interface {
	Type() Type
}

var (
	// ErrConflict means that someone else appended to the session first.
	ErrConflict = errors.New("the session was changed by another writer")
	// ErrNoSession means that there is no session with that key.
	ErrNoSession = errors.New("no such session")
)

// Log stores sessions. The contract is the suite in package storetest.
type Log interface {
	// Append stores events durably, all or none, numbered from after+1, and returns the last number.
	// It fails with ErrConflict unless after is the session's last Seq, which is 0 for a new session.
	Append(ctx context.Context, session string, after int64, events ...Event) (int64, error)
	// Read yields the events that follow after, in order.
	Read(ctx context.Context, session string, after int64) iter.Seq2[Event, error]
	// Last returns the newest event of a type. Its Seq is 0 when there is none.
	Last(ctx context.Context, session string, of Type) (Event, error)
	// Sessions returns the sessions that a page selects, the most recently written first.
	Sessions(ctx context.Context, page Page) ([]Head, error)
	// Delete removes a whole session, or fails with ErrNoSession.
	Delete(ctx context.Context, session string) error
	// Lock waits until the caller alone may run a turn on the session, calling waiting first if it has to.
	// The lock dies with its process.
	Lock(ctx context.Context, session string, waiting func()) (unlock func(), err error)
}

// Page selects sessions whose keys begin with Prefix. A Limit of 0 means all.
type Page struct {
	Prefix        string
	Offset, Limit int
}

// Head says where a session ends.
type Head struct {
	Key     string
	Seq     int64
	Updated time.Time
}

// Marshal writes compact JSON that leaves <, > and & readable.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Unmarshal reads the stored body of an event.
func Unmarshal(of Type, body []byte) (Data, error) {
	data := blank(of)
	if data == nil {
		return nil, fmt.Errorf("event type %q is unknown to this version of Spoor; upgrade it", of)
	}
	if err := json.Unmarshal(body, data); err != nil {
		return nil, fmt.Errorf("a %s event is damaged: %w", of, err)
	}
	return data, nil
}
