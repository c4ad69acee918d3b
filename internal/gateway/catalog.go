package gateway

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"spoor/internal/door"
	"spoor/internal/gateway/api"
	"spoor/internal/turn"
)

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
	c, rows := g.host.Config.Current(), []api.Agent{}
	usual, _ := who.agent(c, "") // there need not be one
	for _, id := range c.AgentsOf(who.Principal) {
		terms, err := c.Terms(id)
		if err != nil {
			return err
		}
		rows = append(rows, api.Agent{ID: id, Name: c.Agents.Entries[id].Name, Model: terms.Ref(terms.Model), Default: id == usual})
	}
	writeJSON(w, http.StatusOK, object{"agents": rows})
	return nil
}

// scope returns the terms on which a caller reaches an agent's tools outside a turn.
func (g *Gateway) scope(who caller, agent string, more ...door.Builtin) (door.Scope, error) {
	c := g.host.Config.Current()
	agent, err := who.agent(c, agent)
	if err != nil {
		return door.Scope{}, err
	}
	terms, err := c.Terms(agent)
	return g.host.Scope(who.Principal, terms, g.root, more...), err
}

func (g *Gateway) listTools(w http.ResponseWriter, r *http.Request, who caller) error {
	scope, err := g.scope(who, r.URL.Query().Get("agent"), turn.SpawnDefinition())
	if err != nil {
		return err
	}
	catalog, err := g.host.Door.Catalog(r.Context(), scope)
	if err != nil {
		return err
	}
	secrets, tools, servers := g.host.Door.Secrets(), []toolRow{}, []serverRow{}
	for _, tool := range catalog.Tools {
		row := toolRow{
			Name: tool.Name, Server: tool.Server, Description: secrets.Text(tool.Description),
			Offered: tool.Withheld == "", Objection: tool.Withheld, NeedsApproval: tool.NeedsApproval,
		}
		if row.Offered {
			row.Parameters = secrets.JSON(tool.Definition().Parameters)
		}
		if row.Offered || who.IsOwner() {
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
		if who.IsOwner() || slices.ContainsFunc(tools, func(tool toolRow) bool { return tool.Server == server.Name }) {
			servers = append(servers, row)
		}
	}
	writeJSON(w, http.StatusOK, object{"agent": scope.Agent(), "servers": servers, "tools": tools})
	return nil
}
