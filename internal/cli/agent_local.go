package cli

import (
	"context"

	"spoor/internal/config"
	"spoor/internal/record"
	"spoor/internal/record/session"
	"spoor/internal/scheduler"
)

// localSessions answers for `agent --local` from this home.
type localSessions struct{ *app }

func (l localSessions) DefaultAgent(context.Context) (string, error) {
	at, err := config.Locate(l.configFlag)
	if err != nil {
		return "", err
	}
	c, err := config.Load(at)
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
