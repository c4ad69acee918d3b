package mcpserve

import (
	"context"
	"fmt"

	"spoor/internal/door"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// Recorder returns a Caller that records into one session, one request at a time.
// The session begins with the first call, and begins again if it is deleted.
func Recorder(log event.Log, d *door.Door, scope door.Scope, key string, started event.SessionStarted) Caller {
	var kept *session.Session // guarded by the session's lock
	return func(ctx context.Context, r door.Request, _ map[string]any) (*event.ToolResult, error) {
		unlock, err := log.Lock(ctx, key, func() {})
		if err != nil {
			return nil, err
		}
		defer unlock()
		s := kept
		if kept = nil; s == nil || !isCurrent(ctx, log, s) {
			if s, err = session.Load(ctx, log, key); err != nil {
				return nil, err
			}
		}
		if s.Started == nil {
			s.Stage(new(started))
		} else if s.Started.Sender != started.Sender || s.Events().Turn() != nil { // in a conversation, a result would pass for one that the model saw
			return nil, fmt.Errorf("session %s belongs to someone else", key)
		}
		result, err := d.Do(ctx, s, scope, r)
		if err != nil {
			return nil, err
		}
		s.Forget()
		kept = s
		return result, nil
	}
}

// isCurrent reports whether the log still ends where s does. Between calls, others may delete or continue the session.
func isCurrent(ctx context.Context, log event.Log, s *session.Session) bool {
	events := s.Events()
	last, same := events[len(events)-1], false
	for e, err := range log.Read(ctx, s.Key, last.Seq-1) {
		if same = err == nil && e.Seq == last.Seq && e.Time.UnixMilli() == last.Time.UnixMilli(); !same {
			break
		}
	}
	return same
}
