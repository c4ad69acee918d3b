// Package claudecli runs turns on the user's Claude Code CLI. The CLI brings the model and the login.
// The tools, the instructions, the limits and the record are Spoor's.
package claudecli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"spoor/internal/agent"
	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/model"
	"spoor/internal/record"
	"spoor/internal/record/event"
)

// errHalted ends a process that must not make another request. The turn goes on in a new one.
var errHalted = errors.New("the CLI was halted")

// Runtime is an agent.Runtime that starts one CLI process for each stretch of a turn.
type Runtime struct {
	CLI
	// Node, if set, runs the CLI in this machine's place.
	Node *Node
	// Info has the model's ref and its window, and Model is its id for the CLI.
	Info  model.Info
	Model string
	// Silence is how long the CLI may say nothing.
	Silence time.Duration
	// NativeTools are those that the config opts into, and Skills the folders that the native Skill tool is given.
	NativeTools []string
	Skills      []string
	Config      func() *config.Config
	Version     string
}

// plan is what one process is started with.
type plan struct {
	catalog *door.Catalog
	// closing is one request without tools.
	closing bool
	// bridged and native are the tools that it gets.
	bridged, native []string
	system          string
	// steps is how many requests it may make.
	steps int
	thread
}

// Window implements agent.Runtime.
func (r *Runtime) Window() int { return r.Info.Window }

// Run implements agent.Runtime.
func (r *Runtime) Run(ctx context.Context, shared *agent.Turn) (event.Stop, error) {
	t := new(*shared) // a fallback goes on with the original, and has the sender's own servers again
	t.Scope.SharedServersOnly = true
	var lost bool
	for overflows, noticed := 0, false; ; {
		limit := t.Limit()
		if limit != "" && !noticed {
			t.Session.Stage(agent.ClosingNotice)
			noticed = true
		}
		p, err := r.prepare(ctx, t, limit != "" || t.Side, lost)
		if err != nil {
			return limit, err
		}
		answered, err := r.exchange(ctx, t, p)
		lost = errors.Is(err, errNoTranscript)
		switch {
		case ctx.Err() != nil && !record.IsFault(err):
			return limit, context.Cause(ctx)
		case lost:
		case model.KindOf(err) == model.Overflow && overflows < agent.MaxOverflows && t.Shrink():
			overflows++
			t.Delta(model.Delta{Retry: err.Error()})
		case err != nil && !errors.Is(err, errHalted):
			return limit, err
		case limit != "":
			return limit, nil
		case t.OneStep:
			return event.StopStep, nil
		case answered || t.Side:
			return event.StopAnswered, nil
		}
	}
}

// prepare works out the next process from the record, and stages whatever changed in the prompt's head or had to be trimmed.
func (r *Runtime) prepare(ctx context.Context, t *agent.Turn, closing, lost bool) (*plan, error) {
	p := &plan{catalog: &door.Catalog{}, closing: closing, steps: 1}
	head := &event.Context{System: t.Instructions, Mode: model.Native}
	var permitted []string
	if !t.Side {
		var err error
		if p.catalog, err = t.Door.Catalog(ctx, t.Scope); err != nil {
			return nil, err
		}
		for _, tool := range p.catalog.Offered() {
			p.bridged = append(p.bridged, tool.Name)
		}
		head.Tools = definitions(p.catalog)
		permitted = permittedNatives(r.NativeTools, t.Scope.Rules(r.Config()), t.Warn)
		p.native = cappedNatives(permitted, t.Scope.Cap)
		head.System = t.System(p.catalog, r.Info.Window) + r.corrections(p.native)
	}
	tools := digest(head.Tools, permitted)
	if closing {
		p.bridged, p.native = nil, nil
	} else if !t.OneStep {
		p.steps = t.Terms.MaxSteps - t.Session.Events().LastTurn().Steps()
	}
	prompt, err := t.Compose(r.Info, head)
	if err != nil {
		return nil, err
	}
	p.system = prompt.System
	if t.Side {
		p.thread = r.newThread(t.Session.Events(), tools, "")
		return p, nil
	}
	p.thread = r.nextThread(ctx, t.Session.Events(), tools, lost)
	if p.Reset != "" {
		t.Log(fmt.Sprintf("cli session reset: provider=%s reason=%s", config.ClaudeCLI, p.Reset))
	}
	return p, nil
}

// definitions returns the bridge's tools as the model is shown them.
func definitions(catalog *door.Catalog) []model.Tool {
	var tools []model.Tool
	for _, tool := range catalog.Offered() {
		definition := tool.Definition()
		definition.Name = bridgePrefix + tool.Name
		tools = append(tools, definition)
	}
	return tools
}

// corrections put right what the CLI tells the model of its own accord.
func (r *Runtime) corrections(native []string) string {
	text := "\n\nWhere a tool is named without " + bridgePrefix + ", call it with that prefix. " +
		"Give paths relative to the project, whatever the working directory."
	if len(native) > 0 {
		text += " Cite only lines that a tool with that prefix has shown."
	}
	return text + r.skillList(native)
}
