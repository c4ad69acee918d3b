package turn

import (
	"maps"
	"slices"

	"spoor/internal/agent"
	"spoor/internal/agent/provider"
	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/workspace/memory"
)

// lineage is what a child takes from the turn that spawned it.
type lineage struct {
	parent            door.Scope
	depth, concurrent int
	// maxDepth is the lowest limit of any ancestor, and memory the workspace whose notes the spawning turn could reach.
	maxDepth int
	memory   string
	// native are the tools of its own that the spawning turn's runtime was given.
	native []string
}

// below returns the lineage of a turn's child. The receiver is the turn's own, which is nil unless it is a child's.
func (l *lineage) below(c *config.Config, t *agent.Turn, limits config.ChildLimits) *lineage {
	line := &lineage{parent: t.Scope, depth: 1, concurrent: limits.Concurrent, maxDepth: limits.Depth, memory: c.Workspace(t.Scope.Agent).Folder}
	if l != nil {
		line.depth, line.maxDepth = l.depth+1, min(line.maxDepth, l.maxDepth)
	}
	if runtime := c.CLIRuntime(t.Terms, t.Scope.Model); runtime != nil {
		line.native = runtime.NativeTools
	}
	return line
}

// narrowNative takes from a child's models the native tools that its parent lacks, since those never pass the door.
func (l *lineage) narrowNative(c *config.Config, terms config.Terms) {
	if l == nil {
		return
	}
	for _, name := range append([]string{terms.Model}, terms.Fallbacks...) {
		ref := provider.Ref(terms, name)
		if runtime := c.CLIRuntime(terms, ref); runtime != nil {
			entry := terms.Entry(ref)
			entry.AgentRuntime = new(*runtime)
			entry.AgentRuntime.NativeTools = slices.DeleteFunc(slices.Clone(runtime.NativeTools), func(tool string) bool { return !slices.Contains(l.native, tool) })
			maps.DeleteFunc(terms.Models, func(key string, _ config.ModelEntry) bool { return config.SameModel(key, ref) })
			terms.Models[ref] = entry
		}
	}
}

// narrow binds a scope to its ancestors' rules, as the config has them at each call. A nil lineage has none.
func (l *lineage) narrow(scope *door.Scope) {
	if l == nil {
		return
	}
	id := scope.Agent
	scope.SharedServersOnly = true
	scope.Inherited = func(c *config.Config) door.Inheritance {
		withheld := policy.Layer{Origin: "the parent's turn"}
		for _, name := range []string{spawnName, memory.WriteName} {
			if !c.OptsIn(l.parent.Agent, name) {
				withheld.Deny = append(withheld.Deny, name)
			}
		}
		if l.depth >= min(l.maxDepth, c.ChildLimits(id, "").Depth) {
			withheld.Deny = append(withheld.Deny, spawnName)
		}
		if c.Workspace(id).Folder != l.memory {
			withheld.Deny = append(withheld.Deny, "group:memory")
		}
		rules := l.parent.Rules(c)
		rules.Policy = slices.Concat(rules.Policy, c.ChildPolicy(l.parent.Agent), policy.Policy{withheld})
		return rules
	}
}
