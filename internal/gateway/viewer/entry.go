package viewer

import (
	"time"

	"spoor/internal/record/event"
)

// Head says where a session ends, so that the viewer can read it from there backwards.
type Head struct {
	Key string `json:"key"`
	// Started is nil while the session has no event.
	Started event.Data `json:"started"`
	Seq     int64      `json:"seq"`
	// HasTurns is false for a session that only records a client's calls.
	HasTurns bool `json:"hasTurns"`
	Running  bool `json:"running"`
	// Children is set while any of them works.
	Children bool `json:"children,omitempty"`
	// Requests names those that run or wait.
	Requests []string `json:"requests,omitempty"`
	Entries  []Entry  `json:"entries,omitempty"`
}

// Entry is an event as the page reads it.
type Entry struct {
	Seq  int64      `json:"seq"`
	Time time.Time  `json:"ts"`
	Type event.Type `json:"type"`
	Data event.Data `json:"data"`
	// Tree is its answer or draft, parsed.
	Tree *node `json:"tree,omitempty"`
}

// EntryOf takes an event as its reader may see it.
func EntryOf(e event.Event) Entry {
	entry := Entry{Seq: e.Seq, Time: e.Time, Type: e.Data.Type(), Data: e.Data}
	switch data := e.Data.(type) {
	case *event.TurnEnded:
		entry.Tree = treeOf(data.Answer, data.Citations)
	case *event.Rejected:
		entry.Tree = treeOf(data.Draft, nil)
	}
	return entry
}
