package turn

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"spoor/internal/agent"
	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/model"
	"spoor/internal/workspace"
	"spoor/internal/workspace/memory"
	"spoor/internal/workspace/skill"
)

const (
	// largeWindow is assumed of a host or runtime that does not say.
	largeWindow = 128_000
	// The workspace's files may take one part of the window, and together with the list of skills another.
	filesShare, ownerShare = 4, 3
	// A page of a skill or of notes takes this part of the window, up to a limit.
	pageShare     = 4
	maxPageTokens = 12_000
)

// equip gives a turn its instructions and Spoor's own tools. A side question gets neither tools nor the owner's files.
func (r *run) equip(c *config.Config, t *agent.Turn, runtime agent.Runtime) {
	if t.Instructions = sideInstructions; !t.Side {
		r.family.lineage.narrow(&t.Scope)
		skills, window := skill.Load(c, t.Scope.Agent), windowOf(runtime)
		t.Scope.Builtins = append(r.host.builtins(c, t.Scope, skills, window), r.spawnTool(c, t))
		offerNewMemory(t, Memory(c, t.Scope.Agent), window)
		text, faults := r.host.ownersText(c, t.Scope, skills, window)
		t.Instructions = instructions + text
		for _, fault := range faults {
			if r.Sender == "" { // they name the owner's paths
				r.warn(r.host.Door.Secrets().Text(fault))
			}
		}
	}
	if r.Instructions != "" {
		t.Instructions += "\n\n" + r.Instructions
	}
}

func windowOf(runtime agent.Runtime) int {
	if models, ok := runtime.(*chain); ok {
		runtime = models.current
	}
	if loop, ok := runtime.(agent.Loop); ok {
		return loop.Info.Window
	}
	return largeWindow
}

// OwnersText returns what the workspace and the skills add to the system text for a window, and names what was cut or skipped.
func (h *Host) OwnersText(c *config.Config, scope door.Scope, window int) (text string, faults []string) {
	return h.ownersText(c, scope, skill.Load(c, scope.Agent), window)
}

func (h *Host) ownersText(c *config.Config, scope door.Scope, skills []skill.Skill, window int) (text string, faults []string) {
	files := []string{workspace.AgentsFile}
	if scope.Sender == "" && scope.Inherited == nil { // memory is the owner's, and a child starts without history
		files = append(files, workspace.MemoryFile)
	}
	secrets := h.Door.Secrets()
	text, faults = workspace.Prompt(c.Workspace(scope.Agent), files, window/filesShare, secrets)
	faults = append(faults, skill.Faults(skills)...)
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

// Memory returns an agent's notes.
func Memory(c *config.Config, agent string) memory.Memory {
	return memory.Memory{Workspace: c.Workspace(agent).Folder, Cache: filepath.Join(c.Home, "cache")}
}

// Builtins returns Spoor's own tools for a caller that has no turn: all but sessions_spawn.
func (h *Host) Builtins(c *config.Config, scope door.Scope) []door.Builtin {
	return h.builtins(c, scope, skill.Load(c, scope.Agent), largeWindow)
}

func (h *Host) builtins(c *config.Config, scope door.Scope, skills []skill.Skill, window int) []door.Builtin {
	var tools []door.Builtin
	if len(skill.Active(skills)) > 0 {
		now := func() []skill.Skill { return skill.Active(skill.Load(h.Config.Current(), scope.Agent)) }
		tools = append(tools, skill.Tool(now, pageTokens(window)))
	}
	if scope.Sender != "" { // a sender neither reads the owner's notes nor plants one
		return tools
	}
	notes := Memory(c, scope.Agent)
	if notes.Exists() {
		tools = append(tools, notes.ReadingTools(pageTokens(window))...)
	}
	return append(tools, notes.WritingTool(h.Door.Secrets))
}

func pageTokens(window int) int { return min(window/pageShare, maxPageTokens) }

// offerNewMemory makes the first note searchable in the turn that wrote it.
func offerNewMemory(t *agent.Turn, notes memory.Memory, window int) {
	tools, reading := t.Scope.Builtins, notes.ReadingTools(pageTokens(window))
	index := func(name string) int {
		return slices.IndexFunc(tools, func(tool door.Builtin) bool { return tool.Name == name })
	}
	if i := index(memory.WriteName); i >= 0 && index(reading[0].Name) < 0 {
		write := tools[i].Run
		tools[i].Run = func(ctx context.Context, args json.RawMessage) (string, error) {
			text, err := write(ctx, args)
			if err == nil {
				t.Scope.Builtins = slices.Concat(tools, reading)
			}
			return text, err
		}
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
