// Package event defines what the record holds. A session is an append-only list of events, and the prompt,
// the verdict and every export are worked out from them.
//
// To add a kind of event, give its struct a Type method and list it in kinds. Its text is redacted (redact.go),
// and a sender sees none of it until gateway/view.go lists its fields.
package event

import (
	"encoding/json"
	"fmt"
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

// Known reports whether this version has the type.
func Known(of Type) bool { return blank(of) != nil }

// Decode reads the body. A type that earlier versions must not pass over has "essential": true in it.
func (s Stored) Decode() (Event, error) {
	var marks struct{ Essential bool }
	data := blank(s.Type)
	var into any = data
	if data == nil {
		data, into = &Unknown{Kind: s.Type, Body: s.Body}, &marks
	}
	if err := json.Unmarshal(s.Body, into); err != nil {
		return Event{}, fmt.Errorf("a %s event is damaged: %w", s.Type, err)
	}
	if marks.Essential {
		return Event{}, fmt.Errorf("event type %q is unknown to this version of Spoor; upgrade it", s.Type)
	}
	return Event{Seq: s.Seq, Time: s.Time, Data: data}, nil
}
