package gateway

import (
	"context"
	"net/http"
	"time"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/evidence"
	"spoor/internal/turn"
)

// requestHeader is a name that a client gives its turn, so that it can cancel that one and no other.
const requestHeader = "X-Request-Id"

// turnBody is the body of POST /v1/turns.
type turnBody struct {
	Message         string               `json:"message"`
	Agent           string               `json:"agent,omitempty"`
	Session         string               `json:"session,omitempty"`
	Tools           policy.Cap           `json:"tools,omitzero"`
	Require         evidence.Requirement `json:"require,omitempty"`
	DefaultRequire  evidence.Requirement `json:"defaultRequire,omitempty"`
	MaxSteps        *int                 `json:"maxSteps,omitempty"`
	TimeoutSeconds  *float64             `json:"timeoutSeconds,omitempty"`
	Side            bool                 `json:"side,omitempty"`
	Step            bool                 `json:"step,omitempty"`
	Model           string               `json:"model,omitempty"`
	ToolMode        string               `json:"toolMode,omitempty"`
	WaitForChildren bool                 `json:"waitForChildren,omitempty"`
}

func (b turnBody) request() (turn.Request, error) {
	request := turn.Request{
		Question: b.Message, Cap: b.Tools, Require: b.Require, DefaultRequire: b.DefaultRequire,
		Side: b.Side, OneStep: b.Step, Model: b.Model, ToolMode: b.ToolMode,
	}
	if b.Message == "" {
		return request, refuse(http.StatusBadRequest, `message is missing or empty; send a body such as {"message": "Where is the main model configured?"}`)
	}
	if _, err := evidence.ParseRequirement(string(b.DefaultRequire)); err != nil && b.DefaultRequire != "" {
		return request, refuse(http.StatusBadRequest, "defaultRequire: %v", err)
	}
	if b.MaxSteps != nil {
		if request.MaxSteps = *b.MaxSteps; request.MaxSteps < 1 {
			return request, refuse(http.StatusBadRequest, "maxSteps must be at least 1")
		}
	}
	if b.TimeoutSeconds != nil {
		if request.Timeout = new(config.Seconds(min(*b.TimeoutSeconds, 1e9))); *b.TimeoutSeconds < 0 {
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

func (g *Gateway) readTurn(w http.ResponseWriter, r *http.Request, who caller) (request order, err error) {
	var body turnBody
	if err := decodeStrictly(w, r, &body); err != nil {
		return request, err
	}
	request.id, request.waitForChildren = r.Header.Get(requestHeader), body.WaitForChildren
	if request.Request, err = body.request(); err != nil {
		return request, err
	}
	if isolated := body.Side && body.Session == ""; !isolated {
		if request.Session, err = who.writable(body.Session); err != nil {
			return request, err
		}
	}
	if request.Agent, err = g.agentFor(r.Context(), who, request.Session, body.Agent); err != nil || who.isOwner() {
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
	t, err := g.await(r.Context(), who, request)
	if err == nil {
		writeJSON(w, http.StatusOK, t)
	}
	return err
}

// streamTurn sends a turn's events, and then the turn. If the client goes, the turn goes on, and its events can be asked for again.
func (g *Gateway) streamTurn(w http.ResponseWriter, r *http.Request, who caller, request order) error {
	ctx := r.Context()
	if !request.Side { // a side question is not recorded, so nobody could come back for it
		ctx = context.WithoutCancel(ctx)
	}
	o, err := g.start(ctx, who, request)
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
		case <-o.wake:
		case <-o.ended:
			ended = true
		}
		events, waiting := o.news()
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
	switch {
	case o.err == nil:
		out.named("turn", o.turn)
	case out.begun:
		_, failure := g.explain(who, o.err)
		out.named("error", object{"ok": false, "error": failure})
	default:
		return o.err
	}
	return nil
}

func (g *Gateway) cancelSession(w http.ResponseWriter, r *http.Request, who caller) error {
	key, only := who.stored(r.PathValue("key")), r.URL.Query().Get("request")
	count := g.work.cancel(func(j *job) bool { return j.session == key && (only == "" || only == j.request) })
	if only == "" {
		g.host.CancelChildren(key)
	}
	if count == 0 { // a session's first turn may be cancelled before it has an event
		if _, err := g.findSession(r, who); err != nil {
			return err
		}
	}
	writeJSON(w, http.StatusOK, object{"ok": true, "cancelled": count})
	return nil
}
