package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"spoor/internal/config/policy"
)

// Switch turns one skill or plugin on or off.
type Switch struct {
	Enabled *bool `json:"enabled" short:"true" doc:"Whether it is used."`
}

// AgentExtensions are an agent's keys for its workspace, skills and children.
type AgentExtensions struct {
	Workspace              string   `json:"workspace" doc:"The folder of AGENTS.md, MEMORY.md, memory/ and skills/. Default: workspace in Spoor's home."`
	Skills                 []string `json:"skills" doc:"Only these skills. Empty means none. Default: all."`
	ContextInjection       string   `json:"contextInjection" enum:"always continuation-skip never" doc:"never keeps AGENTS.md and MEMORY.md out of the prompt."`
	BootstrapMaxChars      int      `json:"bootstrapMaxChars" min:"1" doc:"Characters of each of those files in the prompt. Default 20000."`
	BootstrapTotalMaxChars int      `json:"bootstrapTotalMaxChars" min:"1" doc:"Characters of both together. Default 60000."`
	Subagents              struct {
		MaxSpawnDepth       int         `json:"maxSpawnDepth" min:"1" max:"5" doc:"Generations of children. Default 2."`
		MaxChildrenPerAgent int         `json:"maxChildrenPerAgent" min:"1" max:"20" doc:"Children for one question, and at once for one session. Default 5."`
		MaxConcurrent       int         `json:"maxConcurrent" min:"1" max:"1000" doc:"Children that work at once for each sender, in one process; the rest wait. Default 8."`
		RunTimeoutSeconds   *float64    `json:"runTimeoutSeconds" min:"0" doc:"The time limit of a child. Default 1800; 0 is none."`
		AllowAgents         []string    `json:"allowAgents" doc:"Other agents that a child may be, or * for any."`
		Model               ModelChoice `json:"model" doc:"The children's model. Default: their agent's."`
	} `json:"subagents" doc:"Limits on the children that sessions_spawn starts." ignore:"archiveAfterMinutes thinking announceTimeoutMs delegationMode"`
}

// Workspace is where an agent's own files are, and how much of them it is shown.
type Workspace struct {
	Folder string
	// Skills is nil when every skill is chosen.
	Skills []string
	// FileChars and TotalChars are 0 when the files stay out of the prompt.
	FileChars, TotalChars int
}

// Workspace returns an agent's workspace, which need not exist.
func (c *Config) Workspace(agent string) Workspace {
	own, shared := c.Agents.Entries[agent].AgentExtensions, c.Agents.Defaults.AgentExtensions
	w := Workspace{Folder: c.Resolve(cmp.Or(own.Workspace, shared.Workspace, filepath.Join(c.Home, "workspace"))), Skills: own.Skills}
	if w.Skills == nil {
		w.Skills = shared.Skills
	}
	if cmp.Or(own.ContextInjection, shared.ContextInjection) != "never" {
		w.FileChars = cmp.Or(own.BootstrapMaxChars, shared.BootstrapMaxChars, 20_000)
		w.TotalChars = cmp.Or(own.BootstrapTotalMaxChars, shared.BootstrapTotalMaxChars, 60_000)
	}
	return w
}

// ChildLimits bound what an agent may spawn.
type ChildLimits struct {
	Depth, Count, Concurrent int
	Timeout                  time.Duration
	Model                    string
	Fallbacks                []string
	// Agents are those that a child may be, its parent's included.
	Agents []string
}

// ChildLimits returns the limits for an agent that works for a principal.
func (c *Config) ChildLimits(agent string, who policy.Principal) ChildLimits {
	own, shared := c.Agents.Entries[agent].Subagents, c.Agents.Defaults.Subagents
	allowed := own.AllowAgents
	if allowed == nil {
		allowed = shared.AllowAgents
	}
	return ChildLimits{
		Depth:      cmp.Or(own.MaxSpawnDepth, shared.MaxSpawnDepth, 2),
		Count:      cmp.Or(own.MaxChildrenPerAgent, shared.MaxChildrenPerAgent, 5),
		Concurrent: cmp.Or(own.MaxConcurrent, shared.MaxConcurrent, 8),
		Timeout:    Seconds(*cmp.Or(own.RunTimeoutSeconds, shared.RunTimeoutSeconds, new(1800.0))),
		Model:      cmp.Or(own.Model.Primary, shared.Model.Primary),
		Fallbacks:  own.Model.fallbacksOr(shared.Model),
		Agents: slices.DeleteFunc(c.AgentIDs(), func(id string) bool {
			listed := slices.Contains(allowed, id) || slices.Contains(allowed, "*")
			return id != agent && (!listed || !who.IsOwner() && !slices.Contains(c.Gateway.Auth.Senders[who.Name()].Agents, id))
		}),
	}
}

// ChildPolicy returns the rules that bind an agent's children besides its own.
func (c *Config) ChildPolicy(agent string) policy.Policy {
	return slices.Concat(
		c.Tools.Subagents.Tools.layers("tools.subagents.tools"),
		c.Agents.Entries[agent].Tools.Subagents.Tools.layers("agents.entries."+agent+".tools.subagents.tools"))
}

func (d *decoder) checkExtensions(c *Config) {
	d.loadPlugins(c)
	d.checkRules(c.Tools.Subagents.Tools, keyPath{"tools", "subagents", "tools"})
	for _, id := range c.AgentIDs() {
		d.checkRules(c.Agents.Entries[id].Tools.Subagents.Tools, keyPath{"agents", "entries", id, "tools", "subagents", "tools"})
	}
}
