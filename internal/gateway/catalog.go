package gateway

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"spoor/internal/door"
	"spoor/internal/gateway/api"
	"spoor/internal/turn"
)

const surveyPatience = time.Second

type serverRow struct {
	Name string `json:"name"`
	// State is ready, skipped or failed, or for the viewer starting, and Reason says why.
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
	listed, _, err := g.toolsOf(r, who, 0, false)
	if err == nil {
		writeJSON(w, http.StatusOK, listed)
	}
	return err
}

// surveyTools is listTools for the viewer, which does not wait long for a server, and says what else stands in the way.
func (g *Gateway) surveyTools(w http.ResponseWriter, r *http.Request, who caller) error {
	listed, catalog, err := g.toolsOf(r, who, surveyPatience, who.IsOwner() && r.URL.Query().Has("retry"))
	if err != nil {
		return err
	}
	warnings := []string{}
	if broken := g.host.Config.Broken(); broken != nil && who.IsOwner() {
		warnings = append(warnings, "The config's last edit is broken, so this shows the one before it: "+g.host.Door.Secrets().Text(broken.Error()))
	}
	if slices.ContainsFunc(catalog.Servers, func(s door.Server) bool { return s.Misconfigured }) {
		warnings = append(warnings, "A server has a mistake in the config, so every question to this agent fails until that is mended.")
	}
	listed["warnings"] = warnings
	writeJSON(w, http.StatusOK, listed)
	return nil
}

func (g *Gateway) toolsOf(r *http.Request, who caller, patience time.Duration, retry bool) (object, *door.Catalog, error) {
	scope, err := g.scope(who, r.URL.Query().Get("agent"), turn.SpawnDefinition())
	if err != nil {
		return nil, nil, err
	}
	catalog := g.host.Door.Survey(r.Context(), scope, patience, retry)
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
		if row.Reason != "" {
			row.Reason = scope.Cause(row.Reason)
		}
		switch {
		case server.Starting:
			row.State = "starting"
		case server.Fault != "":
			row.State = "failed"
		case server.Skipped != "":
			row.State = "skipped"
		}
		if who.IsOwner() || slices.ContainsFunc(tools, func(tool toolRow) bool { return tool.Server == server.Name }) {
			servers = append(servers, row)
		}
	}
	return object{"agent": scope.Agent(), "servers": servers, "tools": tools}, catalog, r.Context().Err()
}
