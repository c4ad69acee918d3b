package door_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"spoor/internal/door"
	"spoor/internal/door/mcptest"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// readAfter asks for a.txt, and runs recorded once the call has been checked and recorded.
func (l *lab) readAfter(ctx context.Context, recorded func()) *event.ToolResult {
	l.t.Helper()
	s := session.New("k")
	s.OnEvent = func(e event.Event) {
		if e.Seq == 1 {
			recorded()
		}
	}
	result, err := l.door.Do(ctx, s, l.scope, door.Request{Name: "s__read_file", Args: json.RawMessage(`{"path":"a.txt"}`)})
	if err != nil || len(s.Events().Calls()) != 1 {
		l.t.Fatalf("error %v, calls %v", err, s.Events().Calls())
	}
	return result
}

// occupy keeps the server busy with another session's call until release is called.
func (l *lab) occupy() (release func()) {
	ctx, cancel := context.WithCancel(l.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = l.door.Do(ctx, session.New("other"), l.scope, door.Request{Name: "s__sleep", Args: json.RawMessage(`{"seconds":30}`)})
	}()
	for len(l.server.Calls()) == 0 {
		time.Sleep(time.Millisecond)
	}
	return func() { cancel(); <-done }
}

func TestWhatIsSavedHoldsForACallThatWaitsForItsServer(t *testing.T) {
	for saved, why := range map[string]event.CallError{
		served("", `deny: ["s__read_file"]`):               event.Denied,
		served("", `ask: ["s__read_file"]`):                event.Denied,
		served(`toolFilter: {exclude: ["read_file"]}`, ""): event.Denied,
		served(`paths: {deny: ["a.txt"]}`, ""):             event.Denied,
		served(`enabled: false`, ""):                       event.Denied,
		served("", `deny: ["s__add"]`):                     "",
		served(`env: {MODE: "new"}`, ""):                   "",
	} {
		check := func(state string, l *lab, result *event.ToolResult) {
			if sent := slices.Contains(l.server.Calls(), "read_file"); result.Error != why || sent != (why == "") || result.Executed != sent {
				t.Errorf("%s server, %s: got %+v, and the server %v", state, saved, result, l.server.Calls())
			}
		}
		busy := newLab(t, mcptest.Options{Overlap: true}, served("", ""))
		release := busy.occupy()
		check("a busy", busy, busy.readAfter(t.Context(), func() {
			time.AfterFunc(20*time.Millisecond, func() { busy.configure(saved); release() })
		}))
		dead := newLab(t, mcptest.Options{}, served("", ""))
		dead.call("s__crash", `{}`)
		check("a dead", dead, dead.readAfter(t.Context(), func() { dead.configure(saved) }))
	}
}

func TestAPathThatLeavesItsScopeWhileTheCallWaitsIsRefused(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served(`paths: {}`, ""))
	result := l.readAfter(t.Context(), func() {
		file := filepath.Join(l.scope.Root(), "a.txt")
		if os.Remove(file) != nil || os.Symlink(t.TempDir(), file) != nil {
			t.Skip("no links here")
		}
	})
	if result.Error != event.Denied || len(l.server.Calls()) > 0 {
		t.Errorf("got %+v, and the server %v", result, l.server.Calls())
	}
}

func TestACallThatIsStoppedInTheQueueWasNotExecuted(t *testing.T) {
	l := newLab(t, mcptest.Options{Overlap: true}, served("", ""))
	defer l.occupy()()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if result := l.readAfter(ctx, cancel); result.Executed || result.Error != event.Unavailable {
		t.Errorf("got %+v", result)
	}
}
