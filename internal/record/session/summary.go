package session

import (
	"cmp"
	"context"
	"time"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
)

// Summary is one row of a list of sessions. Question, Verdict and Stop are those of the newest turn.
type Summary struct {
	Key      string           `json:"key"`
	ID       string           `json:"sessionId"`
	Agent    string           `json:"agent"`
	Root     string           `json:"root"`
	Sender   string           `json:"sender,omitempty"`
	Parent   string           `json:"parent,omitempty"`
	Updated  time.Time        `json:"updated"`
	Events   int64            `json:"events"`
	Question string           `json:"question"`
	Verdict  evidence.Verdict `json:"verdict,omitempty"`
	Stop     event.Stop       `json:"stop,omitempty"`
}

// List sums up a page of sessions, and reports whether there are more.
func List(ctx context.Context, log event.Log, page event.Page) (summaries []Summary, more bool, err error) {
	if page.Limit > 0 {
		page.Limit++
	}
	heads, err := log.Sessions(ctx, page)
	if more = page.Limit > 0 && len(heads) == page.Limit; more {
		heads = heads[:len(heads)-1]
	}
	summaries = make([]Summary, len(heads))
	for i := 0; i < len(heads) && err == nil; i++ {
		summaries[i], err = Summarise(ctx, log, heads[i])
	}
	return summaries, more, err
}

// Summarise sums up one session.
func Summarise(ctx context.Context, log event.Log, head event.Head) (Summary, error) {
	summary := Summary{Key: head.Key, Updated: head.Updated, Events: head.Seq}
	var turnStart int64
	for _, of := range []event.Type{event.TypeSessionStarted, event.TypeTurnStarted, event.TypeTurnEnded} {
		last, err := log.Last(ctx, head.Key, of)
		if err != nil {
			return summary, err
		}
		switch data := last.Data.(type) {
		case *event.SessionStarted:
			summary.ID, summary.Agent, summary.Root, summary.Sender = data.ID, data.Agent, data.Root, data.Sender
			summary.Parent = data.Parent
		case *event.TurnStarted:
			summary.Agent, summary.Question, turnStart = data.Agent, cmp.Or(data.Follows, data.Question), last.Seq
		case *event.TurnEnded:
			if last.Seq > turnStart {
				summary.Verdict, summary.Stop = data.Verdict, data.Stop
			}
		}
	}
	return summary, nil
}

// Turns returns every turn of a session, or event.ErrNoSession.
func Turns(ctx context.Context, log event.Log, key string) ([]Turn, error) {
	started, err := Find(ctx, log, key)
	if err != nil {
		return nil, err
	}
	turns := []Turn{}
	for part, err := range Split(ctx, log, key) {
		if err != nil {
			return nil, err
		}
		if part.Turn() != nil {
			turns = append(turns, Describe(key, started, part))
		}
	}
	return turns, nil
}

// AllCalls returns every call of a session, or event.ErrNoSession.
func AllCalls(ctx context.Context, log event.Log, key string) ([]Call, error) {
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
