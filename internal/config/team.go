package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Node is a machine that dials the gateway and offers its own tools.
type Node struct {
	Token Credential `json:"token" doc:"The node's own token. It opens nothing else."`
}

// NodeHost is what a machine offers when it runs as a node.
type NodeHost struct {
	MCP struct {
		Servers map[string]Server `json:"servers" doc:"MCP servers by name, besides devbench on the node's root."`
	} `json:"mcp" doc:"The node's tools."`
	AgentRuns struct {
		Claude struct {
			Enabled bool              `json:"enabled" doc:"Whether gateways may run turns on this machine's Claude CLI. Default false."`
			Command string            `json:"command" doc:"The CLI's program. Default claude, from PATH."`
			Env     map[string]Scalar `json:"env" doc:"Variables for the CLI, besides a minimal set."`
		} `json:"claude" doc:"The Claude Code CLI."`
	} `json:"agentRuns" doc:"Runtimes that gateways may use here."`
}

// AsNode returns the config with the servers that a node offers in the place of the machine's own.
func (c *Config) AsNode() *Config {
	node := *c
	node.MCP.Servers = map[string]Server{"devbench": {Builtin: "devbench"}}
	maps.Copy(node.MCP.Servers, c.NodeHost.MCP.Servers)
	return &node
}

// CheckStoreURL says what is wrong with the address of a store.
func CheckStoreURL(url string) error {
	if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return Errorf("expected a URL such as postgres://USER:PASSWORD@HOST:5432/DATABASE")
	}
	return nil
}

func (d *decoder) checkStore(c *Config) {
	path := keyPath{"store", "url"}
	if _, set := d.offsets[path.id()]; set && c.Need(path...) == nil {
		if err := CheckStoreURL(c.Store.URL); err != nil {
			d.fail(path, "%v", err)
		}
	}
}

func (d *decoder) checkNodeHost(c *Config) {
	servers := c.NodeHost.MCP.Servers
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		path := keyPath{"nodeHost", "mcp", "servers", name}
		d.forbid(path, "a server that a node offers", "node", "server", "senders")
		servers[name] = d.checkServer(c, servers[name], path)
	}
}

func (d *decoder) checkNodeName(c *Config, name string, path keyPath) {
	if _, known := c.Gateway.Auth.Nodes[name]; !known {
		// A warning, so that removing a node takes effect even while something still names it.
		c.Warnings = append(c.Warnings, d.at(path, "there is no node %q; give it a token under gateway.auth.nodes", name))
	}
	if name == "" {
		d.fail(path, "name the node, as in node: \"desk\"")
	}
}

func (d *decoder) checkNodes(c *Config, path keyPath) {
	auth := c.Gateway.Auth
	holders := map[Credential]string{cmp.Or(auth.Token, Credential(c.Gateway.GeneratedToken)): "the owner"}
	for name, sender := range auth.Senders {
		holders[sender.Token] = name
	}
	for _, name := range slices.Sorted(maps.Keys(auth.Nodes)) {
		token, tokenPath := auth.Nodes[name].Token, path.with(name, "token")
		if name == "" || len(name) > maxSenderBytes || strings.ContainsFunc(name, invalidInName) {
			d.fail(path.with(name), "a node's name is up to %d bytes of letters, digits and . _ - + @", maxSenderBytes)
		}
		d.checkToken(token, tokenPath)
		if token == "" {
			d.fail(tokenPath, "each node needs a token; give one, or remove the node")
		} else if holder, taken := holders[token]; taken {
			d.fail(tokenPath, "this is also the token of %s, and a node's must open nothing else; give it its own", holder)
		}
		holders[token] = name
	}
}
