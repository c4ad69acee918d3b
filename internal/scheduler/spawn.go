package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"spoor/internal/agent"
	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	spawnName = "sessions_spawn"
	// maxTaskBytes keeps a task small, since the parent's record repeats it until the child reports.
	maxTaskBytes = 32 << 10
)

// child is a spawned session, from its start until its end is confirmed. Its lock is held all that time.
type child struct {
	parent  string
	spawned event.ChildSpawned
	// request is the spawning turn's. The report's turn runs on the same terms.
	request Request
	// ctx ends when the report is no longer wanted. It is nil for a child that another process started.
	ctx    context.Context
	cancel context.CancelCauseFunc
	unlock func()
	// timedOut is for a limit that passed between the child's turns, where its record would not show it.
	timedOut bool
}

// SpawnDefinition is sessions_spawn for a listing. Only a turn has one that can run.
func SpawnDefinition() door.Builtin {
	return door.Builtin{
		Name: spawnName, OptIn: true,
		Description: "Hand a task to a child agent, which sees none of this conversation. Its report comes later, as a message.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"task":{"type":"string"},"agentId":{"type":"string"}},"required":["task"]}`),
	}
}

func (r *run) spawnTool(c *config.Config, t *agent.Turn) door.Builtin {
	tool := SpawnDefinition()
	if agents := c.ChildLimits(t.Scope.Agent, r.Sender).Agents; len(agents) > 1 {
		tool.Description += " agentId is one of: " + strings.Join(agents, ", ") + "."
	}
	tool.Run = func(ctx context.Context, raw json.RawMessage) (string, error) {
		var args struct{ Task, AgentID string }
		if err := json.Unmarshal(raw, &args); err != nil {
			return "", err
		}
		key, err := r.spawn(ctx, t, strings.TrimSpace(args.Task), cmp.Or(args.AgentID, t.Scope.Agent))
		quoted, _ := event.Marshal(key) // a string always marshals
		return fmt.Sprintf(`{"status":"accepted","childSessionKey":%s,"next":"Its report comes later. Say in one line that you are waiting for it."}`, quoted), err
	}
	return tool
}

// childrenSoFar counts those of the turn's question, report turns included, so that a chain of them ends.
func (r *run) childrenSoFar() int {
	count, events := 0, r.session.Events()
	if r.report != nil {
		count = r.report.spawned.Number
	}
	known := events.Unreported()
	for spawned := range session.All[*event.ChildSpawned](events) {
		known = append(known, *spawned)
	}
	for _, spawned := range known {
		if spawned.Origin == r.origin {
			count = max(count, spawned.Number)
		}
	}
	return count
}

// awaitsChildren reports whether the answer to the turn's question is still to come.
func (r *run) awaitsChildren() bool {
	return slices.ContainsFunc(r.session.Events().Unreported(), func(c event.ChildSpawned) bool { return c.Origin == r.origin })
}

func (r *run) maySpawn(limits config.ChildLimits, task, agentID string) error {
	switch {
	case task == "" || len(task) > maxTaskBytes:
		return errors.New("task must say what to do, in at most 32 KiB")
	case !slices.Contains(limits.Agents, agentID):
		return fmt.Errorf("agentId must be left out, or one of: %s", strings.Join(limits.Agents, ", "))
	case r.childrenSoFar() >= limits.Count || len(r.session.Events().Unreported()) >= limits.Count:
		return fmt.Errorf("no more children: the limit is %d. Wait for their reports, or do the work yourself", limits.Count)
	}
	return nil
}

// spawn records a child and starts it. Its error is worded for the model.
func (r *run) spawn(ctx context.Context, t *agent.Turn, task, agentID string) (string, error) {
	c, f := r.host.Config.Current(), r.family
	limits := c.ChildLimits(t.Scope.Agent, r.Sender)
	if err := r.maySpawn(limits, task, agentID); err != nil {
		return "", err
	}
	kid := &child{parent: r.session.Key, request: r.Request, spawned: event.ChildSpawned{
		Session: session.NewChildKey(r.session.Key), Agent: agentID, Task: r.host.Door.Secrets().Text(task), Origin: r.origin, Number: r.childrenSoFar() + 1,
	}}
	own, err := r.recordChild(ctx, kid)
	if err != nil {
		return "", errors.New("the child could not be recorded, so it was not started")
	}
	line, request := f.lineage.below(c, t, limits), r.childRequest(c, t, limits, kid.spawned)
	kid.ctx, kid.cancel = context.WithCancelCause(f.ctx)
	r.spawned, f.running = append(r.spawned, kid), f.running+1
	r.host.families.join(f, r.session.Key)
	go func() {
		f.raise(kid, own, line, request, limits.Timeout)
		f.ended <- kid
	}()
	return kid.spawned.Session, nil
}

// recordChild makes the child's session first, so that every child.spawned has one to be confirmed from.
func (r *run) recordChild(ctx context.Context, kid *child) (*session.Session, error) {
	if r.family.lineage == nil { // a child's own children are not resumed: the limits that it inherited die with the process
		if err := r.host.noteOwed(kid.parent); err != nil {
			return nil, err
		}
	}
	own, unlock, err := r.host.lockAndLoad(ctx, kid.spawned.Session)
	if err != nil {
		return nil, err
	}
	if own.Started != nil {
		err = event.ErrConflict
	} else if err = own.Commit(ctx, &event.SessionStarted{
		ID: NewID(), Agent: kid.spawned.Agent, Root: r.session.Started.Root, Version: r.host.Version, Sender: r.Sender, Parent: kid.parent,
	}); err == nil {
		err = r.session.Commit(ctx, &kid.spawned)
	}
	if kid.unlock = unlock; err != nil {
		unlock()
	}
	return own, err
}

// childRequest keeps the caller's limits, and none of the caller's words.
func (r *run) childRequest(c *config.Config, t *agent.Turn, limits config.ChildLimits, spawned event.ChildSpawned) Request {
	request := Request{
		Question: spawned.Task, Session: spawned.Session, Sender: r.Sender, Agent: spawned.Agent, Model: limits.Model, ToolMode: r.ToolMode,
		Require: r.Require, DefaultRequire: r.DefaultRequire, Cap: r.Cap, MaxSteps: r.MaxSteps, Timeout: r.Timeout,
	}
	if admits, parent := r.Admits, r.Agent; admits != nil {
		request.Admits = func(agent string) bool { return admits(parent) && admits(agent) }
	}
	if terms, _ := c.Terms(spawned.Agent); request.Model == "" && (spawned.Agent == t.Scope.Agent || terms.Model == "") {
		request.Model = r.Model
	}
	return request
}

// raise runs a child to its end, which is after the reports of its own children.
func (f *family) raise(kid *child, own *session.Session, line *lineage, request Request, limit time.Duration) {
	ctx, cancel := kid.ctx, func() {}
	if limit > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errTimeLimit)
	}
	defer cancel()
	theirs := f.host.newFamily(ctx)
	theirs.lineage, theirs.own, theirs.approve = line, own, f.approve
	theirs.watcher = Watcher{Event: f.watcher.Child, Child: f.watcher.Child}
	request.Watcher, request.Approve = theirs.watcher, theirs.approve
	_, _ = (&run{Request: request, host: f.host, family: theirs, session: own}).play(theirs.ctx) // the record has the outcome
	theirs.settle()
	kid.timedOut = errors.Is(context.Cause(ctx), errTimeLimit) && own.Events().Status() != event.ChildOK
}
