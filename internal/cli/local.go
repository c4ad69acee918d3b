package cli

import (
	"context"
	"fmt"

	"spoor/internal/cli/terminal"
	"spoor/internal/config/policy"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

// runLocally runs a turn and its children in this process, with its progress on stderr.
func (a *app) runLocally(ctx context.Context, request turn.Request) session.TurnResult {
	sched, err := a.scheduler()
	if err != nil {
		return turn.Failed(request.Session, err)
	}
	defer sched.Close()
	progress := terminal.NewProgress(a.err)
	defer progress.Doing("")
	progress.Doing("starting")
	request.Watcher = turn.Watcher{Waiting: progress.Waiting, Event: progress.Event, Delta: progress.Delta, Log: progress.Note, Child: childProgress(progress)}
	request.Approve = terminal.Approver(a.in, progress)
	request.Principal = policy.Owner()
	result, _ := sched.Ask(ctx, scheduler.Request{Request: request, WaitForChildren: true}) // the turn carries its error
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
