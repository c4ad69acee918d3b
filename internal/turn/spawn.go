package turn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/agent"
	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/lib/plainjson"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	spawnName = "sessions_spawn"
	// maxTaskBytes keeps a task small, since the parent's record repeats it until the child reports.
	maxTaskBytes = 32 << 10
)

// SpawnDefinition is sessions_spawn for a listing. Only a turn has one that can run.
func SpawnDefinition() door.Builtin {
	return door.Builtin{
		Name: spawnName, OptIn: true,
		Description: "Hand a task to a child agent, which sees none of this conversation. Its report comes later, as a message.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"task":{"type":"string"},"agentId":{"type":"string"}},"required":["task"]}`),
	}
}

// spawnTool describes the child that the model asks for, and leaves the rest to the scheduler.
func (r *run) spawnTool(c *config.Config, t *agent.Turn) door.Builtin {
	tool := SpawnDefinition()
	if agents := c.ChildLimits(r.Agent, r.Principal).Agents; len(agents) > 1 {
		tool.Description += " agentId is one of: " + strings.Join(agents, ", ") + "."
	}
	tool.Run = func(ctx context.Context, raw json.RawMessage) (string, error) {
		var args struct{ Task, AgentID string }
		if err := json.Unmarshal(raw, &args); err != nil {
			return "", err
		}
		child := event.ChildSpawned{
			Session: session.NewChildKey(r.session.Key), Agent: cmp.Or(args.AgentID, r.Agent), Task: strings.TrimSpace(args.Task),
			Origin: r.origin, Ancestors: append(slices.Clone(r.Ancestors), asAncestor(r.host.Config.Current(), t)),
		}
		if child.Task == "" || len(child.Task) > maxTaskBytes {
			return "", errors.New("task must say what to do, in at most 32 KiB")
		}
		const accepted = `{"status":"accepted","childSessionKey":%s,"next":"Its report comes later. Say in one line that you are waiting for it."}`
		quoted, _ := plainjson.Marshal(child.Session) // a string always marshals
		return fmt.Sprintf(accepted, quoted), r.Spawn(ctx, child)
	}
	return tool
}
