package door

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/lib/fail"
)

// Scope says who is asking, and on what terms. One that NewScope did not make has no principal, and so no tools.
type Scope struct {
	who   policy.Principal
	agent string
	// model is provider/id, for rules by provider.
	model string
	root  string

	// SharedServersOnly leaves out the sender's own servers, though the sender's rules still hold.
	SharedServersOnly bool
	// Cap refuses calls, and never changes what is listed.
	Cap policy.Cap
	// Inherited returns further rules, such as those of the turn that spawned this one.
	Inherited func(*config.Config) Rules
	// Builtins returns Spoor's own tools as they are now. It may be nil.
	Builtins func() []Builtin
	// Approve asks a person about a call that tools.ask matches. Nil means that there is nobody to ask.
	Approve Approver
	// Lenient accepts a name without its server, and arguments of a type that converts without loss.
	Lenient bool
	// RefuseRepeats refuses a call that has given the same result twice in this turn.
	RefuseRepeats bool
}

// NewScope returns the scope in which a principal uses an agent on the project at root, which is absolute.
func NewScope(who policy.Principal, terms config.Terms, root string) Scope {
	// With no model named, it will be one of the default provider's.
	model := cmp.Or(terms.Ref(terms.Model), config.DefaultProvider+"/")
	return Scope{who: who, agent: terms.Agent, model: model, root: root}
}

// OnModel returns the scope for the model that was really opened, given as provider/id.
func (s Scope) OnModel(ref string) Scope {
	s.model = ref
	return s
}

// Principal returns who the calls are made for.
func (s Scope) Principal() policy.Principal { return s.who }

// Agent returns the agent's id.
func (s Scope) Agent() string { return s.agent }

// Model returns provider/id.
func (s Scope) Model() string { return s.model }

// Root returns the project's folder.
func (s Scope) Root() string { return s.root }

// Rules are all that binds a scope: the tools that it may use, and those that need a person's yes.
type Rules struct {
	Policy policy.Policy
	Ask    []string
}

// Rules returns the scope's rules under a config.
func (s Scope) Rules(c *config.Config) Rules {
	rules := Rules{Policy: c.Policy(s.agent, s.model, s.who), Ask: c.AskRules(s.agent)}
	if s.Inherited != nil {
		more := s.Inherited(c)
		rules.Policy, rules.Ask = append(rules.Policy, more.Policy...), append(rules.Ask, more.Ask...)
	}
	return rules
}

// Cause returns why a server failed, as the scope may hear it. Paths and a server's own output are the owner's.
func (s Scope) Cause(fault string) string {
	if s.who.IsOwner() {
		return fault
	}
	return "the gateway's owner can see why"
}

// Builtin is one of Spoor's own tools. What it shows is never evidence.
type Builtin struct {
	Name, Description string
	Schema            json.RawMessage
	// OptIn offers the tool only when an allow or alsoAllow list names it exactly.
	OptIn bool
	// Run gets arguments that fit Schema. Its error is worded for the model.
	Run func(ctx context.Context, args json.RawMessage) (string, error)
}

// FindRoot makes a project's folder absolute. "" is the current one.
func FindRoot(folder string) (string, error) {
	root, err := filepath.Abs(folder)
	if err != nil {
		return "", fail.Errorf(fail.Usage, "cannot find the current folder (%v); give the project's with --root", err)
	}
	switch info, err := os.Stat(root); {
	case os.IsNotExist(err):
		return "", fail.Errorf(fail.Usage, "the root %s does not exist; give the folder of a project", root)
	case err != nil:
		return "", fail.Errorf(fail.Usage, "cannot open the root: %v", err)
	case !info.IsDir():
		return "", fail.Errorf(fail.Usage, "the root %s is a file; give the folder that holds it", root)
	}
	return root, nil
}

// SameFolder reports whether two paths lead to one folder.
func SameFolder(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(first, second)
}
