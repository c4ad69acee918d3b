package turn

import (
	"spoor/internal/agent"
	"spoor/internal/config"
	"spoor/internal/door"
)

// equip gives a turn its instructions and Spoor's own tools.
func (r *run) equip(c *config.Config, t *agent.Turn, _ agent.Runtime) {
	if t.Instructions = instructions; t.Side {
		t.Instructions = sideInstructions
	} else {
		r.family.lineage.narrow(&t.Scope)
		t.Scope.Builtins = append(r.host.Builtins(c, t.Scope), r.spawnTool(c, t))
	}
	if r.Instructions != "" {
		t.Instructions += "\n\n" + r.Instructions
	}
}

// Builtins returns Spoor's own tools for a caller that has no turn: all but sessions_spawn.
func (h *Host) Builtins(*config.Config, door.Scope) []door.Builtin { return nil }

// SkillFolders returns the folders of an agent's active skills.
func (h *Host) SkillFolders(*config.Config, string) []string { return nil }
