package gateway

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"spoor/internal/config"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// senderMark begins the stored key of every sender's session. A name has no colon, so no prefix begins another.
const senderMark = "sender:"

func (c caller) prefix() string {
	if c.isOwner() {
		return ""
	}
	return senderMark + c.sender + ":"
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
	if c.isOwner() && strings.HasPrefix(key, senderMark) {
		return "", refuse(http.StatusBadRequest, "keys that begin with %q belong to senders; choose another", senderMark)
	}
	if strings.HasPrefix(c.shown(key), directMark) {
		return "", refuse(http.StatusBadRequest, "keys that begin with %q hold direct calls, and take no questions; choose another", directMark)
	}
	return c.stored(key), nil
}

// agent returns the agent that the caller asks for, or their default one, if they may use it.
func (c caller) agent(conf *config.Config, id string) (string, error) {
	allowed := conf.AgentsOf(c.sender)
	terms, err := conf.Terms(id)
	switch {
	case err == nil && slices.Contains(allowed, terms.Agent):
		return terms.Agent, nil
	case c.isOwner() && id == "":
		return "", refuse(http.StatusBadRequest, "there is no default agent; name one of: %s", strings.Join(allowed, ", "))
	case c.isOwner():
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
	if id == "" && who.isOwner() {
		return "", nil // the turn chooses, once it has the session's lock
	}
	if id == "" && key != "" {
		last, err := g.log.Last(ctx, key, event.TypeTurnStarted)
		if err != nil {
			return "", &session.StoreError{Err: err}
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
	return slices.Contains(ring.callers, who) && slices.Contains(ring.config.AgentsOf(who.sender), agent)
}

// failure keeps from a sender the messages that may name the owner's files and addresses.
func (c caller) failure(f *event.Failure) *event.Failure {
	if f == nil || c.isOwner() {
		return f
	}
	switch f.Type {
	case turn.FailCancelled:
		return f
	case turn.FailUsage:
		return &event.Failure{Type: f.Type, Message: strings.ReplaceAll(f.Message, c.prefix(), "")}
	case turn.FailNotFound:
		return &event.Failure{Type: f.Type, Message: "there is no such session; /v1/sessions lists yours"}
	}
	return &event.Failure{Type: f.Type, Message: "the gateway has a fault of type " + f.Type + "; its owner can see the cause in the log"}
}

func (c caller) outcome(ended event.TurnEnded) event.TurnEnded {
	if c.isOwner() {
		return ended
	}
	ended.Error, ended.Warnings = c.failure(ended.Error), slices.Clone(ended.Warnings)
	for i, warning := range ended.Warnings {
		if subject, _, _ := strings.Cut(warning, ": "); strings.HasPrefix(subject, "MCP server ") || strings.HasPrefix(subject, "turned to ") {
			ended.Warnings[i] = subject // the rest is a server's command line and stderr, or a model's address
		}
	}
	return ended
}

// turn returns a turn as the caller may see it.
func (c caller) turn(t session.Turn) session.Turn {
	if !c.isOwner() {
		t.Session, t.Root, t.TurnEnded = c.shown(t.Session), "", c.outcome(t.TurnEnded)
	}
	return t
}

// data returns an event's body as the caller may see it. The original is shared, and stays as it is.
func (c caller) data(original event.Data) event.Data {
	if c.isOwner() {
		return original
	}
	switch data := original.(type) {
	case *event.SessionStarted:
		shown := *data
		shown.Root, shown.Parent = "", c.shown(data.Parent)
		return &shown
	case *event.ChildSpawned:
		shown := *data
		shown.Session = c.shown(data.Session)
		return &shown
	case *event.ChildReported:
		shown := *data
		shown.Session, shown.Lines = c.shown(data.Session), slices.Clone(data.Lines)
		for i := range shown.Lines {
			shown.Lines[i].Root = ""
		}
		return &shown
	case *event.Context:
		shown := *data
		shown.System = ""
		return &shown
	case *event.RuntimeSession:
		shown := *data
		shown.Folder = ""
		return &shown
	case *event.ToolResult:
		if shown := *data; data.Source != nil {
			shown.Source = &event.Source{Server: data.Source.Server, Files: data.Source.Files}
			return &shown
		}
	case *event.Rechecked:
		shown := event.Rechecked{Unchanged: slices.Clone(data.Unchanged)}
		for i := range shown.Unchanged {
			shown.Unchanged[i].Root = ""
		}
		return &shown
	case *event.TurnEnded:
		return new(c.outcome(*data))
	}
	return original
}
