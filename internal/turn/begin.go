package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"spoor/internal/agent"
	"spoor/internal/door"
	"spoor/internal/evidence"
	"spoor/internal/lib/fail"
	"spoor/internal/lib/git"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// gitPatience is how long a turn waits to learn the project's commit.
const gitPatience = 2 * time.Second

// Warm starts a new session's servers, so that they come up while the store opens and the model is looked up.
func (h *Host) Warm(ctx context.Context, request Request) {
	terms, err := request.terms(h.Config.Current(), request.Agent)
	if root, rootErr := door.FindRoot(request.Root); err == nil && rootErr == nil {
		go h.Door.Catalog(ctx, door.NewScope(request.Principal, terms, root)) //nolint:errcheck // the turn asks again, and hears of any fault then
		// A server's start is the longest wait, and would otherwise queue behind the opening of the store.
		runtime.Gosched()
	}
}

// begin settles the terms, opens the model and stages the question. If it fails, nothing is staged.
func (r *run) begin(ctx context.Context) (agent.Runtime, *agent.Turn, error) {
	root, err := r.root()
	if err != nil {
		return nil, nil, err
	}
	// Git answers while the model is opened.
	head := make(chan string, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, gitPatience)
		defer cancel()
		head <- git.Head(ctx, root)
	}()
	c, agentID := r.host.Config.Current(), r.Agent
	if last := session.Last[*event.TurnStarted](r.session.Events()); last != nil {
		agentID = cmp.Or(agentID, last.Agent)
	}
	terms, err := r.terms(c, agentID)
	if err != nil {
		return nil, nil, err
	}
	r.Agent = terms.Agent
	inheritNativeTools(c, terms, r.Ancestors)
	models, err := r.host.openModels(ctx, c, terms)
	if err != nil {
		return nil, nil, err
	}
	if err := r.checkAttachmentsFit(models.Window()); err != nil {
		return nil, nil, err
	}
	t := &agent.Turn{
		Session: r.session, Door: r.host.Door, Terms: terms, OneStep: r.OneStep, Side: r.Side,
		Scope:         door.NewScope(r.Principal, terms, root).OnModel(models.ref),
		NeedsEvidence: terms.Require != string(evidence.RequireNone), Conversational: r.Conversational || r.Report != nil,
		Delta: r.Watcher.Delta, Warn: r.warn, Log: r.Watcher.Log,
	}
	t.Scope.Cap, t.Scope.Approve, t.Scope.Lenient, t.Scope.RefuseRepeats = r.Cap, r.Approve, terms.Recovery, true
	if t.Delta == nil {
		t.Delta = func(model.Delta) {}
	}
	if t.Log == nil {
		t.Log = func(string) {}
	}
	r.equip(c, t, models.Window())
	if err := r.checkTools(ctx, t); err != nil {
		return nil, nil, err
	}
	if r.session.Started == nil {
		r.session.Stage(t.Door.NewSession(t.Scope))
		for _, message := range r.History {
			r.session.Stage(&message)
		}
	}
	r.commit = <-head
	r.stageStart(models.ref, evidence.Requirement(terms.Require), terms.MaxSteps)
	return models, t, nil
}

// root returns the session's root, which is the one that it began with.
func (r *run) root() (string, error) {
	started := r.session.Started
	if started == nil {
		return door.FindRoot(r.Root)
	}
	if asked, err := door.FindRoot(r.Root); r.InsistOnRoot && (err != nil || !door.SameFolder(asked, started.Root)) {
		if !r.Principal.IsOwner() {
			return "", usagef("this session began on another root than the gateway has now; start a new one")
		}
		r.warn(event.Warning{Detail: fmt.Sprintf("session %s keeps its root, %s", r.session.Key, started.Root)})
	}
	if r.Side {
		return started.Root, nil
	}
	if _, err := os.Stat(started.Root); errors.Is(err, fs.ErrNotExist) {
		return "", usagef("session %s keeps the root that it began with, and %s is gone. Start a new session, or put the project or a link to it there", r.session.Key, started.Root)
	}
	return door.FindRoot(started.Root)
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
			return fail.Errorf(fail.Config, "%s", server.Fault)
		case server.Fault != "" && empty && t.NeedsEvidence:
			return fail.Errorf(fail.Server, "there are no tools, since MCP server %s is unavailable: %s", server.Name, server.Fault)
		case server.Fault != "" && empty:
			return nil
		}
	}
	if len(offered) > 0 || !catalog.Restricted() || !r.Principal.IsOwner() || r.Ancestors != nil {
		return nil
	}
	var warnings []string
	for _, warning := range catalog.Warnings {
		warnings = append(warnings, warning.String())
	}
	return fail.Errorf(fail.Config, "agent %s has no tools: its allow lists match none that the servers have. `spoor mcp doctor --probe` lists the names. %s",
		r.Agent, strings.Join(warnings, ". "))
}

// stageStart opens the turn. A report is confirmed in the same commit, so that it starts one turn only.
func (r *run) stageStart(ref string, require evidence.Requirement, maxSteps int) {
	start := &event.TurnStarted{
		Question: strings.TrimSpace(r.Question), Agent: r.Agent, Model: ref, Require: require, Cap: r.Cap,
		MaxSteps: maxSteps, OneStep: r.OneStep, ToolMode: model.Mode(r.ToolMode), Instructions: r.Instructions, Attachments: withoutSecrets(r.Attachments),
		Commit: r.commit,
	}
	if r.Timeout != nil {
		start.TimeoutSeconds = new(r.Timeout.Seconds())
	}
	if r.Report != nil {
		start.Follows, r.origin = r.Report.Follows, r.Report.Child.Origin
		r.session.Stage(start, r.Report.Event)
		return
	}
	r.session.Stage(start)
	r.origin = r.session.Events().LastSeq()
}
