package config

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"spoor/internal/config/policy"
)

// check finds the mistakes that span several keys, and fills in what is implied.
func (d *decoder) check(c *Config) {
	d.checkTools(c.Tools, keyPath{"tools"})
	for _, id := range slices.Sorted(maps.Keys(c.Agents.Entries)) {
		d.checkTools(c.Agents.Entries[id].Tools, keyPath{"agents", "entries", id, "tools"})
	}
	d.moveAgentList(c)
	if c.MCP.Servers == nil {
		c.MCP.Servers = map[string]Server{"devbench": {Builtin: "devbench"}}
	}
	for _, name := range c.ServerNames() {
		c.MCP.Servers[name] = d.checkServer(c, c.MCP.Servers[name], keyPath{"mcp", "servers", name})
	}
	d.checkExtensions(c)
	d.checkServerNames(c)
	d.checkRuntimes(c)
	d.checkGateway(c)
	c.Secrets = d.secrets
}

func (d *decoder) moveAgentList(c *Config) {
	if len(c.Agents.List) == 0 {
		return
	}
	c.Warnings = append(c.Warnings, d.at(keyPath{"agents", "list"}, "this is the older form; move the agents to agents.entries, keyed by id"))
	if c.Agents.Entries == nil {
		c.Agents.Entries = map[string]Agent{}
	}
	for i, agent := range c.Agents.List {
		path := keyPath{"agents", "list", strconv.Itoa(i)}
		if _, taken := c.Agents.Entries[agent.ID]; taken || agent.ID == "" {
			d.fail(path, "each agent needs an id of its own")
		}
		d.checkTools(agent.Tools, path.with("tools"))
		c.Agents.Entries[agent.ID] = agent
	}
}

func (d *decoder) checkTools(tools Tools, path keyPath) {
	d.checkRules(tools.Rules, path)
	for _, key := range slices.Sorted(maps.Keys(tools.ByProvider)) {
		d.checkRules(tools.ByProvider[key], path.with("byProvider", key))
	}
	for _, key := range slices.Sorted(maps.Keys(tools.ToolsBySender)) {
		d.checkRules(tools.ToolsBySender[key], path.with("toolsBySender", key))
	}
	d.checkRuleList(tools.Ask, path.with("ask"))
}

func (d *decoder) checkRules(rules Rules, path keyPath) {
	if len(rules.Allow) > 0 && len(rules.AlsoAllow) > 0 {
		d.fail(path.with("alsoAllow"), "this extends a profile and cannot stand beside allow; move its entries into allow")
	}
	d.checkRuleList(rules.Allow, path.with("allow"))
	d.checkRuleList(rules.AlsoAllow, path.with("alsoAllow"))
	d.checkRuleList(rules.Deny, path.with("deny"))
}

// checkRuleList refuses a rule that could never match, since in a deny list it would protect nothing.
func (d *decoder) checkRuleList(rules []string, path keyPath) {
	for i, rule := range rules {
		rule = strings.ToLower(strings.TrimSpace(rule))
		switch isGroup := strings.HasPrefix(rule, "group:"); {
		case isGroup && !slices.Contains(policy.Groups(), rule):
			d.fail(path.with(strconv.Itoa(i)), "there is no %s; the groups are %s", rule, strings.Join(policy.Groups(), ", "))
		case !isGroup && (rule == "" || strings.Trim(rule, "abcdefghijklmnopqrstuvwxyz0123456789_-*") != ""):
			d.fail(path.with(strconv.Itoa(i)), "%q can match no tool: write one published name, such as devbench__read_file, with * as the only wildcard", rules[i])
		}
	}
}
