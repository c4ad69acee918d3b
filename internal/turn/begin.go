package turn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"spoor/internal/agent"
	"spoor/internal/agent/provider"
	"spoor/internal/door"
	"spoor/internal/evidence"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// warm starts a new session's servers, so that they come up while the record opens and the model is looked up.
func (r *run) warm(ctx context.Context) {
	terms, err := r.terms(r.host.Config.Current(), r.Agent)
	if root, rootErr := FindRoot(r.Root); err == nil && rootErr == nil && !r.Side {
		scope := door.Scope{Agent: terms.Agent, Model: provider.PolicyRef(terms, terms.Model), Root: root, Sender: r.Sender}
		go r.host.Door.Catalog(ctx, scope) //nolint:errcheck // the turn asks again, and hears of any fault then
	}
}

// open takes the session's lock and reads it. A side question only reads.
func (r *run) open(ctx context.Context) (unlock func(), err error) {
	unlock = func() {}
	if r.Side && r.Session == "" {
		r.session = session.New(nil, "")
		return unlock, nil
	}
	log, err := r.host.Log(ctx)
	if err != nil {
		return unlock, err
	}
	key := cmp.Or(r.Session, session.NewKey())
	if !r.Side {
		locked, err := log.Lock(ctx, key, r.Watcher.Waiting)
		if err != nil {
			return unlock, storeFault(ctx, err)
		}
		unlock = locked
	}
	if r.session = session.New(log, key); r.Session != "" {
		if r.session, err = session.Load(ctx, log, key); err != nil {
			return unlock, storeFault(ctx, err)
		}
	}
	switch started := r.session.Started; {
	case started != nil && started.Sender != r.Sender && r.Sender == "":
		return unlock, usagef("session %s belongs to the sender %s; choose another key", key, started.Sender)
	case started != nil && started.Sender != r.Sender, started == nil && r.Side:
		return unlock, Errorf(FailNotFound, "there is no session %s; `spoor sessions list` shows them", key)
	case started != nil && started.Parent == "" && r.session.Events().Turn() == nil:
		return unlock, usagef("session %s holds calls that were made without a model, and takes no questions; choose another key", key)
	case r.Side:
		r.session.Detach()
	case started != nil && started.Parent != "": // it would run without the limits that it inherited
		return unlock, usagef("session %s is a child's, and only its parent may continue it; ask the parent, or ask a side question", key)
	}
	return unlock, nil
}

func storeFault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return &session.StoreError{Err: err}
}

// root returns the session's root, which is the one that it began with.
func (r *run) root() (string, error) {
	started := r.session.Started
	if started == nil {
		return FindRoot(r.Root)
	}
	if asked, err := FindRoot(r.Root); r.InsistOnRoot && (err != nil || !SameFolder(asked, started.Root)) {
		if r.Sender != "" {
			return "", usagef("this session began on another root than the gateway has now; start a new one")
		}
		r.warn(fmt.Sprintf("session %s keeps its root, %s", r.session.Key, started.Root))
	}
	if r.Side {
		return started.Root, nil
	}
	return FindRoot(started.Root)
}

// begin settles the terms and stages the question. If it fails, nothing is recorded.
func (r *run) begin(ctx context.Context) (agent.Runtime, *agent.Turn, error) {
	root, err := r.root()
	if err != nil {
		return nil, nil, err
	}
	c, agentID := r.host.Config.Current(), r.Agent
	if last := session.Last[*event.TurnStarted](r.session.Events()); last != nil {
		agentID = cmp.Or(agentID, last.Agent)
	}
	terms, err := r.terms(c, agentID)
	if err != nil {
		return nil, nil, err
	}
	r.Agent = terms.Agent
	r.family.lineage.narrowNative(c, terms)
	runtime, ref, err := r.host.runtime(ctx, c, terms)
	if err != nil {
		return nil, nil, err
	}
	t := &agent.Turn{
		Session: r.session, Door: r.host.Door, Terms: terms, OneStep: r.OneStep, Side: r.Side,
		Scope: door.Scope{
			Agent: terms.Agent, Model: ref, Root: root, Sender: r.Sender, Cap: r.Cap,
			Approve: r.Approve, Lenient: terms.Recovery, RefuseRepeats: true,
		},
		NeedsEvidence: terms.Require != string(evidence.RequireNone), Conversational: r.Conversational || r.report != nil,
		Delta: r.Watcher.Delta, Warn: r.warn, Log: r.Watcher.Log,
	}
	if t.Delta == nil {
		t.Delta = func(model.Delta) {}
	}
	if t.Log == nil {
		t.Log = func(string) {}
	}
	r.equip(c, t, runtime)
	if err := r.checkTools(ctx, t); err != nil {
		return nil, nil, err
	}
	r.stageQuestion(t)
	return runtime, t, nil
}

func (r *run) stageQuestion(t *agent.Turn) {
	secrets := r.host.Door.Secrets()
	t.Instructions = secrets.Text(t.Instructions)
	if r.session.Started == nil {
		r.session.Stage(&event.SessionStarted{ID: NewID(), Agent: t.Scope.Agent, Root: t.Scope.Root, Version: r.host.Version, Sender: r.Sender})
		for _, message := range r.History {
			r.session.Stage(&event.Imported{Role: message.Role, Text: secrets.Text(message.Text)})
		}
	}
	r.stageStart(&event.TurnStarted{Agent: t.Scope.Agent, Model: t.Scope.Model, Require: evidence.Requirement(t.Terms.Require), MaxSteps: t.Terms.MaxSteps})
}

// stageStart opens the turn on the given terms. A report is confirmed in the same commit, so that it starts one turn only.
func (r *run) stageStart(start *event.TurnStarted) {
	start.Question, start.Cap, start.OneStep = r.host.Door.Secrets().Text(strings.TrimSpace(r.Question)), r.Cap, r.OneStep
	if r.report != nil {
		start.Follows, r.origin = r.report.follows, r.report.spawned.Origin
		r.session.Stage(start, r.report.event)
		return
	}
	r.session.Stage(start)
	r.origin = r.session.Events().LastSeq()
	r.family.origin = r.origin
}

// checkTools stops a turn that could not look at anything, before a model is kept busy with it.
func (r *run) checkTools(ctx context.Context, t *agent.Turn) error {
	if t.Side {
		return nil
	}
	catalog, err := t.Door.Catalog(ctx, t.Scope)
	if err != nil {
		return err
	}
	offered := catalog.Offered()
	empty := !slices.ContainsFunc(offered, func(tool *door.Tool) bool { return tool.Server != "" })
	for _, server := range catalog.Servers {
		switch {
		case server.Misconfigured:
			return Errorf(FailConfig, "%s", server.Fault)
		case server.Fault != "" && empty && t.NeedsEvidence:
			return Errorf(FailServer, "there are no tools, since MCP server %s is unavailable: %s", server.Name, server.Fault)
		case server.Fault != "" && empty:
			return nil
		}
	}
	if len(offered) == 0 && catalog.Restricted() && r.Sender == "" && r.family.lineage == nil {
		return Errorf(FailConfig, "agent %s has no tools: its allow lists match none that the servers have. `spoor mcp doctor --probe` lists the names. %s",
			t.Scope.Agent, strings.Join(catalog.Warnings, ". "))
	}
	return nil
}

// NewID returns a random UUID.
func NewID() string { return uuid.NewString() }
