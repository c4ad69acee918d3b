// Package event defines what the record holds. A session is an append-only list of events, and the prompt,
// the verdict and every export are worked out from them.
//
// To add a kind of event, give its struct a Type method and list it in kinds. Its text is redacted (redact.go),
// and a sender sees none of it until gateway/view.go lists its fields.
package event

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"spoor/internal/lib/plainjson"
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

// Stored is an event with its body as it was written. Decoding it would drop what a later version added.
type Stored struct {
	Seq  int64
	Time time.Time
	Type Type
	Body json.RawMessage
}

// Unknown is an event of a type that a later version added, which this one passes over.
type Unknown struct {
	Kind Type
	Body json.RawMessage
}

// Type implements Data.
func (u *Unknown) Type() Type { return u.Kind }

// MarshalJSON writes the body as it was stored.
func (u *Unknown) MarshalJSON() ([]byte, error) { return u.Body, nil }

// Encode returns an event as it is stored.
func (e Event) Encode() (Stored, error) {
	stored := Stored{Seq: e.Seq, Time: e.Time, Type: e.Data.Type()}
	if unknown, ok := e.Data.(*Unknown); ok {
		stored.Body = unknown.Body
		return stored, nil
	}
	var err error
	stored.Body, err = plainjson.Marshal(e.Data)
	return stored, err
}

// ErrEssential is for an unknown event that cannot be passed over.
var ErrEssential = errors.New("is unknown to this version of Spoor; upgrade it")

// Decode reads the body. A type that earlier versions must not pass over has "essential": true in it.
func (s Stored) Decode() (Event, error) {
	data := blank(s.Type)
	if data == nil {
		var marks struct{ Essential bool }
		if json.Unmarshal(s.Body, &marks) == nil && marks.Essential {
			return Event{}, fmt.Errorf("event type %q %w", s.Type, ErrEssential)
		}
		data = &Unknown{Kind: s.Type, Body: s.Body}
	} else if err := json.Unmarshal(s.Body, data); err != nil {
		return Event{}, fmt.Errorf("a %s event is damaged: %w", s.Type, err)
	}
	return Event{Seq: s.Seq, Time: s.Time, Data: data}, nil
}
