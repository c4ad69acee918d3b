package config

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"spoor/internal/lib/json5"
)

const (
	maxPluginServers = 64
	// pluginServerKeys say how to reach a server. How far it is trusted is for the owner's config alone to say.
	pluginServerKeys = "command args env cwd url type transport headers enabled toolFilter connectionTimeoutMs requestTimeoutMs"
)

// loadServers adds the servers that the manifest holds or points to, and then those in the usual file.
func (p *pluginReader) loadServers() {
	var files []string
	for _, item := range oneOrMany(p.manifest.Get("mcpServers")) {
		if item.Kind == json5.String {
			files = append(files, filepath.Clean(item.Text))
		} else if p.marker != agentPlugins {
			_, from, _ := p.readObject(p.marker)
			p.addServers(item, from)
		}
	}
	usual := []string{".mcp.json"}
	switch {
	case p.marker == agentPlugins:
		files, usual = nil, []string{"mcp.json"}
	case strings.HasPrefix(p.marker, ".cursor-plugin"):
		usual = append(usual, "mcp.json")
	}
	for i, file := range slices.Concat(files, slices.DeleteFunc(usual, func(name string) bool { return slices.Contains(files, name) })) {
		if servers, from, err := p.readObject(file); err == nil {
			p.addServers(servers, from)
		} else if i < len(files) || !errors.Is(err, fs.ErrNotExist) {
			p.warn("skipped its servers: %v", err)
		}
	}
}

func (p *pluginReader) addServers(servers *json5.Value, from *origin) {
	servers = cmp.Or(servers.Get("mcpServers"), servers.Get("servers"), servers)
	if servers.Kind != json5.Object || from == nil {
		p.warn("skipped its servers: mcpServers must be an object of servers by name")
		return
	}
	for _, member := range servers.Members {
		own, taken := p.config.MCP.Servers[member.Key]
		switch {
		case member.Key == "$schema", slices.Contains(p.Servers, member.Key), taken && !own.IsEnabled():
		case len(p.Servers) == maxPluginServers:
			p.warn("skipped the servers past the limit of %d", maxPluginServers)
			return
		case p.config.isTaken(member.Key):
			p.warn("skipped the server %q, since another server has that name", member.Key)
		default:
			if server, err := p.decodeServer(member, from); err != nil {
				p.warn("skipped a server: %v", err)
			} else {
				p.config.MCP.Servers[member.Key], p.Servers = server, append(p.Servers, member.Key)
			}
		}
	}
}

// decodeServer runs the same checks on a plugin's server as on the config's own.
func (p *pluginReader) decodeServer(member json5.Member, from *origin) (server Server, err error) {
	path, entry := keyPath{"mcpServers", member.Key}, *member.Value
	d := &decoder{origin: &origin{files: from.files, offsets: map[string]int{path.id(): member.KeyStart}}, getenv: p.variable}
	disabled := entry.Get("disabled")
	entry.Members = slices.DeleteFunc(slices.Clone(entry.Members), func(m json5.Member) bool {
		return !slices.Contains(strings.Fields(pluginServerKeys), m.Key)
	})
	entry.Walk(func(v *json5.Value) { v.Text = p.withDefaults(v.Text) })
	d.decode(&entry, reflect.ValueOf(&server).Elem(), "", path)
	if disabled != nil && disabled.Bool {
		server.Enabled = new(false)
	}
	if len(d.unset) > 0 && p.marker != agentPlugins && server.IsEnabled() {
		return server, errors.New(d.describe(d.unset[0]))
	}
	if len(d.mistakes) == 0 {
		server = d.checkServer(p.config, server, path)
	}
	if len(d.mistakes) > 0 {
		return server, errors.New(d.mistakes[0])
	}
	for _, secret := range d.secrets {
		p.addSecret(secret)
	}
	if server.Command != "" {
		err = p.startInFolder(&server)
	}
	return server, err
}

// startInFolder makes a server start in its plugin's folder, so that nothing is picked up from the project.
func (p *pluginReader) startInFolder(server *Server) (err error) {
	if !filepath.IsAbs(server.Command) && strings.ContainsAny(server.Command, `/\`) {
		if server.Command, err = p.inside(server.Command); err != nil {
			return err
		}
	}
	if !filepath.IsAbs(server.Cwd) {
		server.Cwd, err = p.inside(cmp.Or(server.Cwd, "."))
	}
	if server.Env == nil {
		server.Env = map[string]Scalar{}
	}
	server.Env["PLUGIN_ROOT"], server.Env["CLAUDE_PLUGIN_ROOT"] = Scalar(p.Folder), Scalar(p.Folder)
	return err
}

// variable gives what ${NAME} means in a plugin. Agent Plugins have their own two variables, and no others.
func (p *pluginReader) variable(name string) string {
	for _, host := range []string{"CLAUDE_", "CODEX_", "CURSOR_", ""} {
		switch name {
		case host + "PLUGIN_ROOT":
			return p.Folder
		case host + "PLUGIN_DATA":
			folder := filepath.Join(p.config.Home, "bundles", url.QueryEscape(p.Name))
			_ = os.MkdirAll(folder, 0o700) // the server expects it, and will say so if it is missing
			return folder
		}
	}
	if p.marker == agentPlugins {
		return ""
	}
	return p.getenv(name)
}

// withDefaults turns ${NAME:-text} into ${NAME} when that is set, and else into the text.
func (p *pluginReader) withDefaults(text string) string {
	parts := strings.Split(text, "${")
	for i, part := range parts[1:] {
		inner, after, closed := strings.Cut(part, "}")
		switch name, fallback, found := strings.Cut(inner, ":-"); {
		case !closed || !found || !isVariableName(name):
			parts[i+1] = "${" + part
		case p.variable(name) == "":
			parts[i+1] = fallback + after
		default:
			parts[i+1] = "${" + name + "}" + after
		}
	}
	return strings.Join(parts, "")
}
