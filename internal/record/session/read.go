package session

import (
	"context"
	"iter"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

// Turns returns every turn of a session, or record.ErrNoSession.
func Turns(ctx context.Context, log record.Log, key string) ([]TurnResult, error) {
	started, err := Find(ctx, log, key)
	if err != nil {
		return nil, err
	}
	turns := []TurnResult{}
	for part, err := range Split(ctx, log, key) {
		if err != nil {
			return nil, err
		}
		if part.LastTurn() != nil {
			turns = append(turns, Describe(key, started, part))
		}
	}
	return turns, nil
}

// AllCalls returns every call of a session, or record.ErrNoSession.
func AllCalls(ctx context.Context, log record.Log, key string) ([]Call, error) {
	if _, err := Find(ctx, log, key); err != nil {
		return nil, err
	}
	calls := []Call{}
	for part, err := range Split(ctx, log, key) {
		if err != nil {
			return nil, err
		}
		calls = append(calls, part.Calls()...)
	}
	return calls, nil
}

// Find returns a session's first event, or record.ErrNoSession.
func Find(ctx context.Context, log record.Log, key string) (*event.SessionStarted, error) {
	first, err := log.Last(ctx, key, event.TypeSessionStarted)
	if err != nil {
		return nil, err
	}
	if first.Seq == 0 {
		return nil, record.ErrNoSession
	}
	return first.Data.(*event.SessionStarted), nil
}

// Split yields a whole session, one turn at a time, so that memory does not grow with its length.
// Each part ends with a turn's events, if the session has turns, and begins with the context that was in force.
func Split(ctx context.Context, log record.Log, key string) iter.Seq2[Events, error] {
	return func(yield func(Events, error) bool) {
		var part Events
		var head event.Event
		for e, err := range log.Read(ctx, key, 0) {
			if err != nil {
				yield(nil, err)
				return
			}
			if e.Data.Type() == event.TypeTurnStarted && part.LastTurn() != nil {
				if !yield(part, nil) {
					return
				}
				part = nil
				if head.Seq > 0 {
					part = Events{head}
				}
			}
			if e.Data.Type() == event.TypeContext {
				head = e
			}
			part = append(part, e)
		}
		yield(part, nil)
	}
}

// List returns the sessions that a query selects, and reports whether its limit left some out.
func List(ctx context.Context, log record.Log, query record.Query) (summaries []record.Summary, more bool, err error) {
	limit := query.Limit
	if limit > 0 {
		query.Limit++
	}
	summaries, err = log.Sessions(ctx, query)
	if limit > 0 && len(summaries) > limit {
		return summaries[:limit], true, err
	}
	return summaries, false, err
}
