package turn

import (
	"maps"
	"slices"

	"spoor/internal/agent"
	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/record/event"
	"spoor/internal/workspace/memory"
)

// asAncestor returns what a turn passes down to its children.
func asAncestor(c *config.Config, t *agent.Turn) event.Ancestor {
	id := t.Scope.Agent()
	ancestor := event.Ancestor{
		Agent: id, Model: t.Scope.Model(), MaxDepth: c.ChildLimits(id, t.Scope.Principal()).Depth, Workspace: c.Workspace(id).Folder,
	}
	if runtime := c.CLIRuntime(t.Terms, t.Scope.Model()); runtime != nil {
		ancestor.NativeTools = runtime.NativeTools
	}
	return ancestor
}

// inheritNativeTools takes from a child's models the native tools that its parent lacks, since those never pass the door.
func inheritNativeTools(c *config.Config, terms config.Terms, ancestors []event.Ancestor) {
	if len(ancestors) == 0 {
		return
	}
	parentLacks := func(tool string) bool { return !slices.Contains(ancestors[len(ancestors)-1].NativeTools, tool) }
	for _, name := range append([]string{terms.Model}, terms.Fallbacks...) {
		ref := terms.Ref(name)
		if runtime := c.CLIRuntime(terms, ref); runtime != nil {
			entry := terms.Entry(ref)
			entry.AgentRuntime = new(*runtime)
			entry.AgentRuntime.NativeTools = slices.DeleteFunc(slices.Clone(runtime.NativeTools), parentLacks)
			maps.DeleteFunc(terms.Models, func(key string, _ config.ModelEntry) bool { return config.SameModel(key, ref) })
			terms.Models[ref] = entry
		}
	}
}

// inheritRules binds a child's scope to its ancestors' rules, as the config has them at each call.
func inheritRules(scope door.Scope, ancestors []event.Ancestor) door.Scope {
	if len(ancestors) == 0 {
		return scope
	}
	who := scope.Principal()
	scope.SharedServersOnly = true
	scope.Inherited = func(c *config.Config) (rules door.Rules) {
		for i, ancestor := range ancestors {
			child := scope.Agent()
			if i+1 < len(ancestors) {
				child = ancestors[i+1].Agent
			}
			withheld := policy.Layer{Origin: "the parent's turn"}
			for _, name := range []string{spawnName, memory.WriteName} {
				if !c.OptsIn(ancestor.Agent, name) {
					withheld.Deny = append(withheld.Deny, name)
				}
			}
			if len(ancestors) >= ancestor.MaxDepth || i+1 >= c.ChildLimits(child, who).Depth {
				withheld.Deny = append(withheld.Deny, spawnName)
			}
			if c.Workspace(child).Folder != ancestor.Workspace {
				withheld.Deny = append(withheld.Deny, "group:memory")
			}
			own := c.Policy(ancestor.Agent, ancestor.Model, who)
			rules.Policy = slices.Concat(rules.Policy, own, c.ChildPolicy(ancestor.Agent), policy.Policy{withheld})
			rules.Ask = append(rules.Ask, c.AskRules(ancestor.Agent)...)
		}
		return rules
	}
	return scope
}
