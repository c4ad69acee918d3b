package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"spoor/internal/config/safename"
)

// WatchWith is Watch with further servers, which an editor brings. Their values are taken as they are, with no variables.
func WatchWith(at Location, servers map[string]Server) (*Live, error) {
	l := &Live{at: at, added: servers}
	if l.load(); l.broken != nil {
		return nil, l.broken
	}
	return l, nil
}

// isTaken reports whether a server of that name could take over the rules that were written for another.
func (c *Config) isTaken(name string) bool {
	names := append(c.ServerNames(), name)
	_, taken := c.MCP.Servers[name]
	return taken || safename.Servers(names)[len(names)-1].Contested
}

func (c *Config) addServers(servers map[string]Server) {
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		server.Env = maps.Clone(server.Env) // the check drops some
		d := &decoder{origin: &origin{files: []file{{path: "the editor"}}, tree: c.origin.tree}}
		switch server = d.checkServer(c, server, keyPath{"mcpServers", name}); {
		case len(d.mistakes) > 0:
			c.Warnings = append(c.Warnings, fmt.Sprintf("skipped the editor's server %q: it needs a name, and a command or an http(s) address", name))
			continue
		case c.isTaken(name):
			c.Warnings = append(c.Warnings, fmt.Sprintf("skipped the editor's server %q, since another server has that name", name))
			continue
		}
		for _, values := range []map[string]Scalar{server.Env, server.Headers} {
			for key, value := range values {
				d.noteSecrets(reflect.ValueOf(value), keyPath{key})
			}
		}
		for _, text := range append([]string{server.URL}, server.Args...) {
			d.noteURLSecrets(text)
		}
		c.MCP.Servers[name], c.Secrets = server, append(c.Secrets, d.secrets...)
	}
}
