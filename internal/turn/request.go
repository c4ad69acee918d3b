package turn

import (
	"cmp"
	"context"
	"strings"
	"time"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/evidence"
	"spoor/internal/lib/fail"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	// MaxQuestionBytes is more than most windows hold.
	MaxQuestionBytes = 1 << 20
	maxSteps         = 1000
	maxCapRules      = 1000
)

// Request is a question and the caller's choices. A zero value leaves a choice to the config.
type Request struct {
	Question    string
	Attachments []event.Attachment
	// Session is created if need be. When empty, a new key is made.
	Session string
	// Root is the project's folder, for a new session. InsistOnRoot makes a session that has another say so.
	Root         string
	InsistOnRoot bool
	// Principal is who asks. A session belongs to whoever began it.
	Principal policy.Principal
	// Admits reports whether the caller may still use an agent. Once it says no, the turn and its children stop. Nil is always yes.
	Admits func(agent string) bool

	Agent, Model, ToolMode string
	// Fallbacks replace the agent's. Choosing a Model replaces them too.
	Fallbacks []string
	Require   evidence.Requirement
	// DefaultRequire stands in for auto when the config does not set a requirement either.
	DefaultRequire evidence.Requirement
	Cap            policy.Cap
	MaxSteps       int
	Timeout        *time.Duration
	OneStep, Side  bool
	// Conversational lets a reply with no call and no citation stand, labelled, without repair.
	Conversational bool
	// History and Instructions come from a client that keeps its own conversation. History goes into a new session only.
	History      []event.Imported
	Instructions string

	// Approve asks a person about a call. Nil means that there is nobody to ask.
	Approve door.Approver
	Watcher Watcher

	// The scheduler sets the rest. Ancestors are set for a child's turn, and Report for a turn that a child's end starts.
	Ancestors []event.Ancestor
	Report    *Report
	// Spawn records a child and starts it. Its error is worded for the model.
	Spawn func(context.Context, event.ChildSpawned) error
}

// Report says which child has ended. The request's question is its text for the model.
type Report struct {
	Child event.ChildSpawned
	Event *event.ChildReported
	// Follows is the question that the child worked for.
	Follows string
}

// Watcher follows a turn. Any field may be nil. They are called one at a time, and the turn waits for them.
type Watcher struct {
	// Waiting is called when another turn holds the session.
	Waiting func()
	// Event is given each event once it is durable.
	Event func(session string, e event.Event)
	Delta func(model.Delta)
	// Log is given lines for the operator that are no part of the outcome.
	Log func(string)
	// Child is given the events of children, if the caller waits for them. Unlike the others it may be called at any time.
	Child func(session string, e event.Event)
}

// Check refuses a request that could not be run, before anything is started for it.
func (r Request) Check() error {
	switch {
	case strings.TrimSpace(r.Question) == "":
		return usagef(`the question is empty. Ask one, such as "Where is a default value set?"`)
	case len(r.Question) > MaxQuestionBytes:
		return usagef("the question is over the limit of 1 MiB. Put the text in a file of the project, and ask about that file")
	case !isText(r.Question):
		return usagef("the question is not UTF-8 text. Convert it, or set your terminal to UTF-8")
	case r.MaxSteps < 0 || r.MaxSteps > maxSteps:
		return usagef("the step limit must be between 1 and %d", maxSteps)
	case len(r.Cap) > maxCapRules:
		return usagef("a turn's list of tools has at most %d entries; use * to match several", maxCapRules)
	case r.OneStep && r.Side:
		return usagef("a side question has no tools, so it cannot be a step; choose one of the two")
	}
	if mode := model.Mode(r.ToolMode); mode != "" && mode != model.Auto && mode != model.Native && mode != model.Constrained && mode != model.Guided {
		return usagef("unknown tool mode %q: use auto, native, constrained or guided", r.ToolMode)
	}
	if _, err := evidence.ParseRequirement(string(cmp.Or(r.Require, evidence.RequireAuto))); err != nil {
		return usagef("%v", err)
	}
	if err := session.CheckKey(r.Session); r.Session != "" && err != nil {
		return usagef("%v", err)
	}
	return checkAttachments(r.Attachments)
}

// MayUse reports whether the caller may still use an agent.
func (r Request) MayUse(agent string) bool { return r.Admits == nil || r.Admits(agent) }

// terms lays the request's choices over an agent's.
func (r Request) terms(c *config.Config, agent string) (config.Terms, error) {
	terms, err := c.Terms(agent)
	terms = terms.OnModel(r.Model)
	if r.Fallbacks != nil {
		terms.Fallbacks = r.Fallbacks
	}
	if r.Timeout != nil {
		terms.Timeout = *r.Timeout
	}
	terms.MaxSteps, terms.ToolMode = cmp.Or(r.MaxSteps, terms.MaxSteps), cmp.Or(r.ToolMode, terms.ToolMode)
	terms.Require = cmp.Or(string(r.Require), terms.Require, string(r.DefaultRequire), string(evidence.RequireAuto))
	if r.Side {
		terms.Require = string(evidence.RequireNone)
	}
	return terms, err
}

func usagef(format string, args ...any) error { return fail.Errorf(fail.Usage, format, args...) }
