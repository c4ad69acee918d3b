package gateway

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"spoor/internal/config"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// senderMark begins the stored key of every sender's session. A name has no colon, so no prefix begins another.
const senderMark = "sender:"

func (c caller) prefix() string {
	if c.IsOwner() {
		return ""
	}
	return senderMark + c.Name() + ":"
}

// stored and shown turn a key as the caller knows it into the record's, and back.
// A model may repeat a child's stored key in its answer, so a caller's own stored keys are understood too.
func (c caller) stored(key string) string { return c.prefix() + c.shown(key) }
func (c caller) shown(key string) string  { return strings.TrimPrefix(key, c.prefix()) }

// writable returns the stored key of a session that the caller may add to, or of a new one when key is "".
func (c caller) writable(key string) (string, error) {
	if key == "" {
		return c.stored(session.NewKey()), nil
	}
	if err := session.CheckKey(c.shown(key)); err != nil {
		return "", refuse(http.StatusBadRequest, "%v", err)
	}
	if session.CheckKey(c.stored(key)) != nil {
		return "", refuse(http.StatusBadRequest, "the session key is too long; keep it to 128 bytes")
	}
	if c.IsOwner() && strings.HasPrefix(key, senderMark) {
		return "", refuse(http.StatusBadRequest, "keys that begin with %q belong to senders; choose another", senderMark)
	}
	if strings.HasPrefix(c.shown(key), directMark) {
		return "", refuse(http.StatusBadRequest, "keys that begin with %q hold direct calls, and take no questions; choose another", directMark)
	}
	return c.stored(key), nil
}

// agent returns the agent that the caller asks for, or their default one, if they may use it.
func (c caller) agent(conf *config.Config, id string) (string, error) {
	allowed := conf.AgentsOf(c.Principal)
	terms, err := conf.Terms(id)
	switch {
	case err == nil && slices.Contains(allowed, terms.Agent):
		return terms.Agent, nil
	case c.IsOwner() && id == "":
		return "", refuse(http.StatusBadRequest, "there is no default agent; name one of: %s", strings.Join(allowed, ", "))
	case c.IsOwner():
		return "", refuse(http.StatusNotFound, "there is no agent %.80q; the agents are: %s", id, strings.Join(allowed, ", "))
	case len(allowed) == 0:
		return "", refuse(http.StatusForbidden, "you have been given no agent; ask the gateway's owner")
	case id == "":
		return allowed[0], nil
	}
	return "", refuse(http.StatusForbidden, "you may use only these agents: %s", strings.Join(allowed, ", "))
}

// agentFor is agent for a session, which goes on with its last one unless another is named.
func (g *Gateway) agentFor(ctx context.Context, who caller, key, id string) (string, error) {
	if id == "" && who.IsOwner() {
		return "", nil // the turn chooses, once it has the session's lock
	}
	if id == "" && key != "" {
		last, err := g.store.Last(ctx, key, event.TypeTurnStarted)
		if err != nil {
			return "", &record.Error{Err: err}
		}
		if started, ok := last.Data.(*event.TurnStarted); ok {
			id = started.Agent
		}
	}
	return who.agent(g.host.Config.Current(), id)
}

// mayGoOn reports whether the config still lets a sender use an agent.
func (g *Gateway) mayGoOn(who caller, agent string) bool {
	ring := g.keyring()
	return slices.Contains(ring.callers, who) && slices.Contains(ring.config.AgentsOf(who.Principal), agent)
}
