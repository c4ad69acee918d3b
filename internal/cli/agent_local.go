package cli

import (
	"context"

	"spoor/internal/config"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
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
	err = l.withRecord(ctx, func(_ *turn.Host, log event.Log) error {
		heads, err := log.Sessions(ctx, event.Page{})
		for _, head := range heads {
			if started, err := session.Find(ctx, log, head.Key); err == nil && started.ID == id {
				key = head.Key
				break
			}
		}
		return err
	})
	return key, err
}

func (l localSessions) SessionID(ctx context.Context, key string) (id string, err error) {
	err = l.withRecord(ctx, func(_ *turn.Host, log event.Log) error {
		started, err := session.Find(ctx, log, key)
		if err == nil {
			id = started.ID
		}
		return err
	})
	return id, err
}
