package gateway

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"spoor/internal/agent/provider"
	"spoor/internal/door"
	"spoor/internal/turn"
)

type agentRow struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Model is absent when Spoor is to choose.
	Model   string `json:"model,omitempty"`
	Default bool   `json:"default"`
}

type serverRow struct {
	Name string `json:"name"`
	// State is ready, skipped or failed, and Reason says why.
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
}

type toolRow struct {
	Name          string          `json:"name"`
	Server        string          `json:"server"`
	Description   string          `json:"description"`
	Offered       bool            `json:"offered"`
	Objection     string          `json:"objection,omitempty"`
	NeedsApproval bool            `json:"needsApproval"`
	Parameters    json.RawMessage `json:"parameters,omitempty"`
}

func (g *Gateway) listAgents(w http.ResponseWriter, _ *http.Request, who caller) error {
	c, rows := g.host.Config.Current(), []agentRow{}
	usual, _ := who.agent(c, "") // there need not be one
	for _, id := range c.AgentsOf(who.sender) {
		terms, err := c.Terms(id)
		if err != nil {
			return err
		}
		rows = append(rows, agentRow{ID: id, Name: c.Agents.Entries[id].Name, Model: provider.Ref(terms, terms.Model), Default: id == usual})
	}
	writeJSON(w, http.StatusOK, object{"agents": rows})
	return nil
}

// scope returns the terms on which a caller reaches an agent's tools outside a turn.
func (g *Gateway) scope(who caller, agent string) (door.Scope, error) {
	c := g.host.Config.Current()
	agent, err := who.agent(c, agent)
	if err != nil {
		return door.Scope{}, err
	}
	terms, err := c.Terms(agent)
	scope := door.Scope{Agent: agent, Model: provider.PolicyRef(terms, terms.Model), Root: g.root, Sender: who.sender}
	scope.Builtins = g.host.Builtins(c, scope)
	return scope, err
}

func (g *Gateway) listTools(w http.ResponseWriter, r *http.Request, who caller) error {
	scope, err := g.scope(who, r.URL.Query().Get("agent"))
	if err != nil {
		return err
	}
	scope.Builtins = append(scope.Builtins, turn.SpawnDefinition())
	catalog, err := g.host.Door.Catalog(r.Context(), scope)
	if err != nil {
		return err
	}
	secrets, tools, servers := g.host.Door.Secrets(), []toolRow{}, []serverRow{}
	for _, tool := range catalog.Tools {
		row := toolRow{
			Name: tool.Name, Server: tool.Server, Description: secrets.Text(tool.Description),
			Offered: tool.Objection == "", Objection: tool.Objection, NeedsApproval: tool.NeedsApproval,
		}
		if row.Offered {
			row.Parameters = secrets.JSON(tool.Definition().Parameters)
		}
		if row.Offered || who.isOwner() {
			tools = append(tools, row)
		}
	}
	for _, server := range catalog.Servers {
		row := serverRow{Name: server.Name, State: "ready", Reason: secrets.Text(cmp.Or(server.Fault, server.Skipped))}
		if server.Fault != "" {
			row.State = "failed"
		} else if server.Skipped != "" {
			row.State = "skipped"
		}
		if who.isOwner() || slices.ContainsFunc(tools, func(tool toolRow) bool { return tool.Server == server.Name }) {
			servers = append(servers, row)
		}
	}
	writeJSON(w, http.StatusOK, object{"agent": scope.Agent, "servers": servers, "tools": tools})
	return nil
}
