package turn

import (
	"spoor/internal/agent"
)

// equip gives a turn its instructions and Spoor's own tools.
func (r *run) equip(t *agent.Turn) {
	if t.Instructions = instructions; t.Side {
		t.Instructions = sideInstructions
	}
	if r.Instructions != "" {
		t.Instructions += "\n\n" + r.Instructions
	}
}
