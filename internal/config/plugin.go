package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"spoor/internal/lib/json5"
)

// Plugin is a folder of MCP servers and skills that someone packaged. Nothing else in it is ever read or run.
// Messages call it a bundle, as OpenClaw does.
type Plugin struct {
	Name, Folder string
	// Off says why it is not used, and is empty when it is.
	Off string
	// Servers are the names that it added to mcp.servers.
	Servers []string
	// Skills and Commands are places inside Folder, which need not exist.
	Skills, Commands []string
}

// agentPlugins is the manifest of the one layout that keeps its servers in mcp.json.
const agentPlugins = "plugin.json"

// pluginReader reads one plugin. A mistake in it is only a warning, so that a broken plugin does not stop Spoor.
type pluginReader struct {
	*decoder
	config *Config
	Plugin
	marker   string
	manifest *json5.Value
}

func (d *decoder) loadPlugins(c *Config) {
	var seen []string
	for i, path := range c.Plugins.Load.Paths {
		folders, err := pluginsAt(c.Resolve(path))
		if err != nil && (c.Plugins.Enabled == nil || *c.Plugins.Enabled) {
			c.Warnings = append(c.Warnings, d.at(keyPath{"plugins", "load", "paths", strconv.Itoa(i)}, "skipped: %v", err))
		}
		var found []*pluginReader
		for _, folder := range folders {
			if slices.Contains(seen, folder) {
				continue
			}
			seen = append(seen, folder)
			p := &pluginReader{decoder: d, config: c, Plugin: Plugin{Name: filepath.Base(folder), Folder: folder}, marker: markerOf(folder)}
			if err := p.readManifest(); err != nil {
				p.warn("skipped: %v", err)
			} else {
				found = append(found, p)
			}
		}
		for _, p := range found {
			p.load(found)
		}
	}
}

// pluginsAt returns a folder that is a plugin, or else the plugins right inside it.
func pluginsAt(folder string) ([]string, error) {
	if info, err := os.Stat(folder); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, and Spoor runs no plugin code; give a bundle's folder", folder)
	}
	if markerOf(folder) != "" {
		return []string{folder}, nil
	}
	entries, err := os.ReadDir(folder)
	var found []string
	for _, entry := range entries {
		if inner := filepath.Join(folder, entry.Name()); !strings.HasPrefix(entry.Name(), ".") && markerOf(inner) != "" {
			found = append(found, inner)
		}
	}
	if err == nil && found == nil {
		err = fmt.Errorf("%s holds no bundle: it has no plugin.json, .mcp.json or skills folder", folder)
	}
	return found, err
}

// markerOf returns the file or folder that marks a folder as a plugin. OpenClaw's own manifest comes late, since it mostly describes code.
func markerOf(folder string) string {
	for _, marker := range []string{
		".codex-plugin/plugin.json", ".cursor-plugin/plugin.json", ".claude-plugin/plugin.json", agentPlugins, "openclaw.plugin.json",
		".mcp.json", "skills", "commands", "agents", "hooks",
	} {
		if _, err := os.Lstat(filepath.Join(folder, marker)); err == nil {
			return marker
		}
	}
	return ""
}

func (p *pluginReader) warn(format string, args ...any) {
	p.config.Warnings = append(p.config.Warnings, "bundle "+p.Name+": "+fmt.Sprintf(format, args...))
}

// load adds the plugin. The config enables plugins by name, so of two with one name only the one whose folder has that
// name is loaded: otherwise a plugin could pose as another by sorting first.
func (p *pluginReader) load(siblings []*pluginReader) {
	clash := slices.IndexFunc(siblings, func(other *pluginReader) bool { return other != p && other.Name == p.Name })
	if clash >= 0 && filepath.Base(p.Folder) != p.Name {
		p.warn("skipped %s, since %s has that name already; remove one, or name the folder after the bundle", p.Folder, siblings[clash].Folder)
		return
	}
	if i := slices.IndexFunc(p.config.FoundPlugins, func(other Plugin) bool { return other.Name == p.Name }); i >= 0 {
		p.warn("skipped %s, since %s has that name already", p.Folder, p.config.FoundPlugins[i].Folder)
		return
	}
	p.Off = p.config.whyOff(p.Name)
	p.Skills, p.Commands = p.places("skills", "skills"), p.places("commands", "commands")
	if strings.HasPrefix(p.marker, ".cursor-plugin") {
		p.Commands = append(p.Commands, filepath.Join(".cursor", "commands"))
	}
	if p.Off == "" {
		p.loadServers()
	}
	p.config.FoundPlugins = append(p.config.FoundPlugins, p.Plugin)
}

func (p *pluginReader) readManifest() error {
	if !strings.HasSuffix(p.marker, "plugin.json") {
		return nil
	}
	var err error
	if p.manifest, _, err = p.readObject(p.marker); err != nil {
		return err
	}
	name := p.manifest.Get("name")
	if p.marker == "openclaw.plugin.json" {
		name = p.manifest.Get("id")
	}
	switch {
	case name == nil && p.marker != agentPlugins:
	case name == nil || name.Kind != json5.String || strings.Trim(name.Text, ". ") == "" || len(name.Text) > 200 || strings.ContainsFunc(name.Text, unicode.IsControl):
		return fmt.Errorf("%s needs a name: one line of at most 200 bytes", filepath.Join(p.Folder, p.marker))
	default:
		p.Name = name.Text
	}
	return nil
}

// readObject reads a JSON file of the plugin through the config's reader, so that an edit of it is a reload.
func (p *pluginReader) readObject(name string) (*json5.Value, *origin, error) {
	path, err := p.inside(name)
	if err != nil {
		return nil, nil, err
	}
	source, err := p.read(path)
	if err != nil {
		return nil, nil, err
	}
	from := &origin{}
	value, err := from.parseFile(path, source)
	if err == nil && value.Kind != json5.Object {
		err = from.errorAt(value.Start, "expected an object, found %s", value.Kind)
	}
	return value, from, err
}

// inside makes a path of the plugin absolute, unless it or a link on it leads out.
func (p *pluginReader) inside(name string) (string, error) {
	path := filepath.Join(p.Folder, name)
	folder, folderErr := filepath.EvalSymlinks(p.Folder)
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(name) {
		return path, nil
	}
	if relative, _ := filepath.Rel(folder, target); !filepath.IsLocal(name) || err == nil && !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%s leads outside the bundle %s", name, p.Folder)
	}
	return path, cmp.Or(folderErr, err)
}

// places returns the usual folder for a part, and those that the manifest adds.
func (p *pluginReader) places(key, usual string) []string {
	places := []string{usual}
	for _, item := range oneOrMany(p.manifest.Get(key)) {
		if place := filepath.Clean(item.Text); item.Kind != json5.String || !filepath.IsLocal(place) {
			p.warn("skipped an entry of %s in %s, which is not a path inside the bundle", key, p.marker)
		} else if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

func oneOrMany(v *json5.Value) []*json5.Value {
	switch {
	case v == nil || v.Kind == json5.Null:
		return nil
	case v.Kind == json5.Array:
		return v.Items
	}
	return []*json5.Value{v}
}

func (c *Config) whyOff(plugin string) string {
	plugins, enabled := c.Plugins, c.Plugins.Entries[plugin].Enabled
	switch {
	case plugins.Enabled != nil && !*plugins.Enabled:
		return "plugins.enabled is false"
	case slices.Contains(plugins.Deny, plugin):
		return "plugins.deny has " + plugin
	case len(plugins.Allow) > 0 && !slices.Contains(plugins.Allow, plugin):
		return "plugins.allow lacks " + plugin
	case enabled != nil && !*enabled, enabled == nil && len(plugins.Allow) == 0:
		return "set plugins.entries." + plugin + ".enabled to true to use it"
	}
	return ""
}
