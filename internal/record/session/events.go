package session

import (
	"iter"
	"slices"

	"spoor/internal/record/event"
)

// Events is a run of one session's events, oldest first.
type Events []event.Event

// LastSeq returns the number of the newest event, or 0.
func (events Events) LastSeq() int64 {
	if len(events) == 0 {
		return 0
	}
	return events[len(events)-1].Seq
}

// LastTurn returns the events of the newest turn, from its turn.started on.
func (events Events) LastTurn() Events {
	for i, e := range slices.Backward(events) {
		if e.Data.Type() == event.TypeTurnStarted {
			return events[i:]
		}
	}
	return nil
}

// All yields the bodies of one type.
func All[T event.Data](events Events) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, e := range events {
			if data, ok := e.Data.(T); ok && !yield(data) {
				return
			}
		}
	}
}

// Last returns the newest body of one type, or nil.
func Last[T event.Data](events Events) T {
	for _, e := range slices.Backward(events) {
		if data, ok := e.Data.(T); ok {
			return data
		}
	}
	var none T
	return none
}

// Count returns how many bodies of one type there are.
func Count[T event.Data](events Events) int {
	count := 0
	for range All[T](events) {
		count++
	}
	return count
}
