package cli

import (
	"context"
	"fmt"

	"spoor/internal/cli/terminal"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// runLocally runs a turn and its children in this process, with its progress on stderr.
func (a *app) runLocally(ctx context.Context, request turn.Request) session.Turn {
	host, err := a.host()
	if err != nil {
		return turn.Failed(request.Session, err)
	}
	defer host.Close()
	progress := terminal.NewProgress(a.err)
	defer progress.Doing("")
	progress.Doing("starting")
	request.Watcher = turn.Watcher{Waiting: progress.Waiting, Event: progress.Event, Delta: progress.Delta, Log: progress.Note, Child: childProgress(progress)}
	request.Approve = a.approver(progress)
	result, _ := host.RunAndSettle(ctx, request) // the turn carries its error
	return result
}

// childProgress shows what children do, and keeps a sign of life while the parent only waits.
func childProgress(progress *terminal.Progress) func(string, event.Event) {
	return func(key string, e event.Event) {
		switch data := e.Data.(type) {
		case *event.ToolCall:
			progress.Note(terminal.Line(fmt.Sprintf("%s → %s %s", key, data.Name, data.Args), 160))
		case *event.TurnEnded:
			progress.Note(fmt.Sprintf("%s: %s, %s", key, data.Stop, data.Verdict))
		}
		progress.Doing("a child is working")
	}
}
