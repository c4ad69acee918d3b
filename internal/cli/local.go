package cli

import (
	"context"

	"spoor/internal/session"
	"spoor/internal/terminal"
	"spoor/internal/turn"
)

// runLocally runs a turn in this process, with its progress on stderr.
func (a *app) runLocally(ctx context.Context, request turn.Request) session.Turn {
	host, err := a.host()
	if err != nil {
		return turn.Failed(request.Session, err)
	}
	defer host.Close()
	progress := terminal.NewProgress(a.err)
	defer progress.Doing("")
	progress.Doing("starting")
	request.Watcher = turn.Watcher{Waiting: progress.Waiting, Event: progress.Event, Delta: progress.Delta, Log: progress.Note}
	request.Approve = a.approver(progress)
	result, _ := host.Run(ctx, request) // the turn carries its error
	return result
}
