package mcpserve

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"

	"spoor/internal/door"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// NewCaller returns a Caller that records into one session, one request at a time.
// The session begins with the first call, and begins again if it is deleted.
func NewCaller(recorder session.Recorder, d *door.Door, scope door.Scope, key string) Caller {
	s, busy := recorder.Scratch(session.New(key)), semaphore.NewWeighted(1)
	return func(ctx context.Context, r door.Request, _ map[string]any) (*event.ToolResult, error) {
		if err := busy.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer busy.Release(1)
		if err := s.Reopen(ctx, nil); err != nil {
			return nil, err
		}
		defer s.Close()
		if s.Started == nil {
			s.Stage(d.NewSession(scope))
		} else if s.Started.Sender != scope.Principal().Name() || s.Events().LastTurn() != nil {
			// In a conversation, a result would pass for one that the model saw.
			return nil, fmt.Errorf("session %s belongs to someone else", key)
		}
		defer s.Forget()
		return d.Do(ctx, s, scope, r)
	}
}
