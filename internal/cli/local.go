package cli

import (
	"context"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/record"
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
	request.Watcher = turn.Watcher{Waiting: progress.Waiting, Event: a.keepingReadings(progress.Event), Delta: progress.Delta, Log: progress.Note, Child: progress.Child}
	request.Approve = door.AskOwner(terminal.Approver(a.in, progress))
	request.Principal = policy.Owner()
	result, _ := sched.Ask(ctx, scheduler.Request{Request: request, WaitForChildren: true}) // the turn carries its error
	return result
}

// localSessions answers for `agent --local` from this home.
type localSessions struct{ *app }

func (l localSessions) DefaultAgent(context.Context) (string, error) {
	c, err := openConfig(l.configFlag, config.Load)
	if err != nil {
		return "", err
	}
	terms, err := c.Terms("")
	return terms.Agent, err
}

func (l localSessions) SessionKey(ctx context.Context, id string) (key string, err error) {
	err = l.withRecord(ctx, func(_ *scheduler.Scheduler, log record.Log) error {
		found, err := log.Sessions(ctx, record.Query{ID: id, Limit: 1})
		if len(found) > 0 {
			key = found[0].Key
		}
		return err
	})
	return key, err
}

func (l localSessions) SessionID(ctx context.Context, key string) (id string, err error) {
	err = l.withRecord(ctx, func(_ *scheduler.Scheduler, log record.Log) error {
		started, err := session.Find(ctx, log, key)
		if err == nil {
			id = started.ID
		}
		return err
	})
	return id, err
}
