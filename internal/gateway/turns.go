package gateway

import (
	"context"
	"net/http"
	"time"

	"spoor/internal/config"
	"spoor/internal/evidence"
	"spoor/internal/gateway/api"
	"spoor/internal/record/event"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

func requestOf(b api.TurnBody) (turn.Request, error) {
	request := turn.Request{
		Question: b.Message, Attachments: b.Attachments, Cap: b.Tools, Require: b.Require, DefaultRequire: b.DefaultRequire,
		Side: b.Side, OneStep: b.Step, Model: b.Model, ToolMode: b.ToolMode,
	}
	if b.Message == "" {
		return request, refuse(http.StatusBadRequest, `message is missing or empty; send a body such as {"message": "Where is a default value set?"}`)
	}
	if _, err := evidence.ParseRequirement(string(b.DefaultRequire)); err != nil && b.DefaultRequire != "" {
		return request, refuse(http.StatusBadRequest, "defaultRequire: %v", err)
	}
	if b.MaxSteps != nil {
		request.MaxSteps = *b.MaxSteps
		if request.MaxSteps < 1 {
			return request, refuse(http.StatusBadRequest, "maxSteps must be at least 1")
		}
	}
	if b.TimeoutSeconds != nil {
		request.Timeout = new(config.Seconds(min(*b.TimeoutSeconds, 1e9)))
		if *b.TimeoutSeconds < 0 {
			return request, refuse(http.StatusBadRequest, "timeoutSeconds is a number of seconds, or 0 for no limit")
		}
	}
	return request, request.Check()
}

// confine lets a sender lower the owner's limits, and never raise them.
func confine(request *turn.Request, c *config.Config) error {
	if request.Model != "" {
		return refuse(http.StatusForbidden, "only the gateway's owner may choose the model; leave it out")
	}
	terms, err := c.Terms(request.Agent)
	request.MaxSteps = min(request.MaxSteps, terms.MaxSteps)
	if asked := request.Timeout; asked != nil && (*asked == 0 || terms.Timeout > 0 && *asked > terms.Timeout) {
		request.Timeout = nil
	}
	return err
}

func (g *Gateway) readTurn(w http.ResponseWriter, r *http.Request, who caller) (request scheduler.Request, err error) {
	var body api.TurnBody
	if err := decodeStrictly(w, r, &body); err != nil {
		return request, err
	}
	request.Name, request.WaitForChildren = r.Header.Get(api.RequestHeader), body.WaitForChildren
	if request.Request, err = requestOf(body); err != nil {
		return request, err
	}
	if request.Approve, err = g.approver(who, body.ApprovalSeconds); err != nil {
		return request, err
	}
	if isolated := body.Side && body.Session == ""; !isolated {
		if request.Session, err = who.writable(body.Session); err != nil {
			return request, err
		}
	}
	if request.Agent, err = g.agentFor(r.Context(), who, request.Session, body.Agent); err != nil || who.IsOwner() {
		return request, err
	}
	return request, confine(&request.Request, g.host.Config.Current())
}

func (g *Gateway) postTurn(w http.ResponseWriter, r *http.Request, who caller) error {
	request, err := g.readTurn(w, r, who)
	if err != nil {
		return err
	}
	if wantsStream(r) {
		return g.streamTurn(w, r, who, request)
	}
	ticket, err := g.submit(r.Context(), who, request)
	if err != nil {
		return err
	}
	t, err := await(who, ticket)
	if err == nil {
		writeJSON(w, http.StatusOK, t)
	}
	return err
}

// streamTurn sends a turn's events, and then the turn. If the client goes, the turn goes on, and its events can be asked for again.
func (g *Gateway) streamTurn(w http.ResponseWriter, r *http.Request, who caller, request scheduler.Request) error {
	ctx := r.Context()
	if !request.Side { // a side question is not recorded, so nobody could come back for it
		ctx = context.WithoutCancel(ctx)
	}
	unsent := &backlog{ready: make(chan struct{}, 1)}
	request.Watcher.Waiting = func() { unsent.update(func() { unsent.waiting = true }) }
	request.Watcher.Event = func(_ string, e event.Event) { unsent.update(func() { unsent.events = append(unsent.events, e) }) }
	ticket, err := g.submit(ctx, who, request)
	if err != nil {
		return err
	}
	out, ticker := &stream{w: w}, time.NewTicker(g.keepAlive)
	defer ticker.Stop()
	for ended := false; !ended; {
		select {
		case <-r.Context().Done():
			return nil
		case <-ticker.C:
			out.ping()
		case <-unsent.ready:
		case <-ticket.Done:
			ended = true
		}
		events, waiting := unsent.take()
		if waiting {
			out.named("waiting", object{"sessionKey": who.shown(request.Session)})
		}
		for _, e := range events {
			if request.Side { // its numbers are not the record's, so they are no place to resume from
				out.named(string(e.Data.Type()), who.event(request.Session, e))
			} else {
				out.event(who.event(request.Session, e))
			}
		}
	}
	switch t, err := await(who, ticket); {
	case err == nil:
		out.named("turn", t)
	case out.begun:
		_, failure := g.explain(who, err)
		out.named("error", object{"ok": false, "error": failure})
	default:
		return err
	}
	return nil
}

func (g *Gateway) cancelSession(w http.ResponseWriter, r *http.Request, who caller) error {
	count, err := g.scheduler.Cancel(r.Context(), who.stored(r.PathValue("key")), r.URL.Query().Get("request"))
	if err != nil {
		return err
	}
	if count == 0 { // a session's first turn may be cancelled before it has an event
		if _, err := g.findSession(r, who); err != nil {
			return err
		}
	}
	writeJSON(w, http.StatusOK, object{"ok": true, "cancelled": count})
	return nil
}
