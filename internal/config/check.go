package config

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"spoor/internal/config/policy"
	"spoor/internal/config/safename"
	"spoor/internal/lib/textfile"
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
	d.checkNodeHost(c)
	d.checkStore(c)
	d.readKeys(c)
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

// checkServer returns the entry with its transport chosen and its unsafe variables dropped.
func (d *decoder) checkServer(c *Config, s Server, path keyPath) Server {
	if strings.TrimSpace(path[len(path)-1]) == "" {
		d.fail(path, "a server needs a name")
	}
	if s.Type == "http" {
		s.Type = "streamable-http"
	}
	s.Transport, s.Type = cmp.Or(s.Transport, s.Type), ""
	switch {
	case s.Node != "" || s.Remote != "":
		d.checkNodeName(c, s.Node, path.with("node"))
		d.forbid(path, "a node's server, which that node's own config sets up", "builtin", "root", "encoding", "history",
			"command", "args", "env", "cwd", "url", "transport", "type", "headers", "auth", "paths", "readers")
		for sender := range s.Senders {
			d.forbid(path.with("senders", sender), "a node's server", "env", "headers")
		}
	case s.Builtin != "":
		d.forbid(path, "the built-in server", "command", "args", "env", "cwd", "url", "transport", "headers", "auth", "paths", "readers")
	case s.Command != "" && (s.URL == "" || s.Transport == "" || s.Transport == "stdio"):
		if s.Transport != "" && s.Transport != "stdio" {
			d.fail(path.with("transport"), "%s needs a url; a command runs on stdio", s.Transport)
		}
		s.Transport, s.URL = "stdio", ""
		d.forbid(path, "a server on stdio", "root", "encoding", "history", "auth")
	case s.URL != "" && s.Transport != "stdio":
		s.Command = ""
		d.checkURL(s.URL, path.with("url"))
		d.forbid(path, "a server on HTTP", "root", "encoding", "history")
	case s.IsEnabled():
		d.fail(path, `a server needs a command, a url, a node, or builtin: "devbench"`)
	}
	if _, err := textfile.ParseSetting(s.Encoding); err != nil {
		d.fail(path.with("encoding"), "%v", err)
	}
	if s.Paths != nil {
		for i, pattern := range s.Paths.Deny {
			if pattern == "" || !doublestar.ValidatePattern(pattern) {
				d.fail(path.with("paths", "deny", strconv.Itoa(i)), "%q is not a glob; write it like private/**", pattern)
			}
		}
	}
	for i := range s.Args {
		d.addSecret(secretIn(s.Args, i))
	}
	d.warnOfEditorVariables(c, path)
	d.dropLoaderVariables(c, s.Env, path.with("env"))
	for _, sender := range slices.Sorted(maps.Keys(s.Senders)) {
		d.dropLoaderVariables(c, s.Senders[sender].Env, path.with("senders", sender, "env"))
	}
	return s
}

func (d *decoder) forbid(path keyPath, kind string, keys ...string) {
	for _, key := range keys {
		if _, set := d.offsets[path.with(key).id()]; set {
			d.fail(path.with(key), "this has no effect on %s; remove it", kind)
		}
	}
}

func (d *decoder) checkURL(text string, path keyPath) {
	address, err := url.Parse(text)
	if !strings.Contains(text, "${") && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		d.fail(path, "expected an address that begins with http:// or https://")
	}
}

// dropLoaderVariables removes what would make a server run other code than its command names, as OpenClaw does.
func (d *decoder) dropLoaderVariables(c *Config, env map[string]Scalar, path keyPath) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		upper := strings.ToUpper(name)
		if strings.HasPrefix(upper, "LD_") || strings.HasPrefix(upper, "DYLD_") ||
			slices.Contains(strings.Fields("NODE_OPTIONS PYTHONSTARTUP BASH_ENV PERL5OPT RUBYOPT"), upper) {
			delete(env, name)
			c.Warnings = append(c.Warnings, d.at(path.with(name), "this variable loads other code and is not passed on; set it in a wrapper script"))
		}
	}
}

// checkServerNames refuses a rule for a name that two servers compete for. Reordering them in the file would apply
// the rule to the other server.
func (d *decoder) checkServerNames(c *Config) {
	names := c.ServerNames()
	published := safename.Servers(names)
	if !slices.ContainsFunc(published, func(name safename.Name) bool { return name.Contested }) {
		return
	}
	rules := c.Tools.allRules()
	for _, agent := range c.Agents.Entries {
		rules = append(rules, agent.Tools.allRules()...)
	}
	for i, name := range published {
		spellsIt := func(rule string) bool {
			return strings.HasPrefix(strings.ToLower(strings.TrimSpace(rule)), strings.ToLower(name.Text)+"__")
		}
		if name.Contested && slices.ContainsFunc(rules, spellsIt) {
			d.fail(keyPath{"mcp", "servers", names[i]}, "its name clashes with another server's, and a tool rule spells out %s__; rename one of the servers", name.Text)
		}
	}
}

func (t Tools) allRules() []string {
	rules := slices.Clone(t.Ask)
	for _, scope := range slices.Concat([]Rules{t.Rules}, slices.Collect(maps.Values(t.ByProvider)), slices.Collect(maps.Values(t.ToolsBySender))) {
		rules = slices.Concat(rules, scope.Allow, scope.AlsoAllow, scope.Deny)
	}
	return rules
}
