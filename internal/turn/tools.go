package turn

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"

	"spoor/internal/agent"
	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/lib/redact"
	"spoor/internal/model"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/workspace"
	"spoor/internal/workspace/memory"
	"spoor/internal/workspace/skill"
)

const (
	// largeWindow is assumed of another MCP host, which does not say.
	largeWindow = 128_000
	// The workspace's files may take one part of the window, and together with the list of skills another.
	filesShare, ownerShare = 4, 3
	// A page of a skill or of notes takes this part of the window, up to a limit.
	pageShare     = 4
	maxPageTokens = 12_000
)

// equip gives a turn its instructions and Spoor's own tools. A side question gets neither tools nor the owner's files.
func (r *run) equip(c *config.Config, t *agent.Turn, window int) {
	t.Instructions = sideInstructions
	if !t.Side {
		skills := skill.Load(c, r.Agent)
		t.Scope = inheritRules(t.Scope, r.Ancestors)
		t.Scope.Builtins = r.host.builtins(c, t.Scope, skills, window, r.spawnTool(c, t))
		text, faults := r.host.ownersText(c, t.Scope, skills, window)
		t.Instructions = instructions + redact.Known.Text(text)
		for _, fault := range faults {
			r.warn(event.Warning{Detail: fault})
		}
	}
	if r.Instructions != "" {
		t.Instructions += "\n\n" + r.Instructions
	}
}

// OwnersText returns what the workspace and the skills add to the system text for a window, and names what was cut or skipped.
func (h *Host) OwnersText(c *config.Config, scope door.Scope, window int) (text string, faults []string) {
	return h.ownersText(c, scope, skill.Load(c, scope.Agent()), window)
}

func (h *Host) ownersText(c *config.Config, scope door.Scope, skills []skill.Skill, window int) (text string, faults []string) {
	files := []string{workspace.AgentsFile}
	if scope.Principal().IsOwner() && scope.Inherited == nil { // memory is the owner's, and a child starts without history
		files = append(files, workspace.MemoryFile)
	}
	secrets := h.Door.Secrets()
	text, faults = workspace.Prompt(c.Workspace(scope.Agent()), files, window/filesShare, secrets)
	faults = append(faults, skill.Warnings(skills)...)
	active := skill.Active(skills)
	if len(active) == 0 || !scope.Rules(c).Policy.Allows(policy.Tool{Name: skill.ToolName}) {
		return text, faults
	}
	for i := range active { // before any is cut, which could leave half of a secret
		active[i].Description = secrets.Text(active[i].Description)
	}
	list, fault := skill.Prompt(active, window/ownerShare-model.EstimateTokens(text))
	if fault != "" {
		faults = append(faults, fault)
	}
	return text + list, faults
}

// Memory returns an agent's notes. shared may be nil.
func Memory(c *config.Config, agent string, shared record.Shared) memory.Memory {
	m := memory.Memory{Workspace: c.Workspace(agent).Folder, Cache: filepath.Join(c.Home, "cache")}
	if shared != nil {
		name, err := filepath.Rel(c.Home, m.Workspace) // a workspace in the home has the same name on every machine
		if err != nil || !filepath.IsLocal(name) {
			name = m.Workspace
		}
		m.Shared = &memory.Shared{Store: shared, Prefix: "notes/" + url.PathEscape(filepath.ToSlash(name)) + "/"}
	}
	return m
}

// Scope returns the scope of a caller that has no turn. It has Spoor's own tools, and any more that are given.
func (h *Host) Scope(who policy.Principal, terms config.Terms, root string, more ...door.Builtin) door.Scope {
	c, scope := h.Config.Current(), door.NewScope(who, terms, root)
	scope.Builtins = h.builtins(c, scope, skill.Load(c, terms.Agent), largeWindow, more...)
	return scope
}

// builtins lists Spoor's own tools. It returns a function, so that the first note can be searched as soon as it is written.
func (h *Host) builtins(c *config.Config, scope door.Scope, skills []skill.Skill, window int, more ...door.Builtin) func() []door.Builtin {
	tools, pageTokens := slices.Clone(more), min(window/pageShare, maxPageTokens)
	if len(skill.Active(skills)) > 0 {
		now := func() []skill.Skill { return skill.Active(skill.Load(h.Config.Current(), scope.Agent())) }
		tools = append(tools, skill.Tool(now, pageTokens))
	}
	shared, _ := h.Shared(context.Background()) // without its store, no call runs
	notes := Memory(c, scope.Agent(), shared)
	return func() []door.Builtin {
		if !scope.Principal().IsOwner() { // a sender neither reads the owner's notes nor plants one
			return tools
		}
		own := []door.Builtin{notes.WritingTool(h.Door.Secrets)}
		if notes.Exists() {
			own = append(own, notes.ReadingTools(pageTokens)...)
		}
		return append(own, tools...)
	}
}

// SkillFolders returns the folders of an agent's active skills.
func (h *Host) SkillFolders(c *config.Config, agent string) []string {
	var folders []string
	for _, s := range skill.Active(skill.Load(c, agent)) {
		if folder := s.Folder(); folder != "" {
			folders = append(folders, folder)
		}
	}
	return folders
}
