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

// Bundle is a folder of MCP servers and skills that someone packaged. Nothing else in it is ever read or run.
type Bundle struct {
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

// bundleReader reads one bundle. A fault in it is a warning, since it must not lock anyone out of their own config.
type bundleReader struct {
	*decoder
	config *Config
	Bundle
	marker   string
	manifest *json5.Value
}

func (d *decoder) loadBundles(c *Config) {
	var seen []string
	for i, path := range c.Plugins.Load.Paths {
		folders, err := bundlesAt(c.Resolve(path))
		if err != nil && (c.Plugins.Enabled == nil || *c.Plugins.Enabled) {
			c.Warnings = append(c.Warnings, d.at(keyPath{"plugins", "load", "paths", strconv.Itoa(i)}, "skipped: %v", err))
		}
		var found []*bundleReader
		for _, folder := range folders {
			if slices.Contains(seen, folder) {
				continue
			}
			seen = append(seen, folder)
			b := &bundleReader{decoder: d, config: c, Bundle: Bundle{Name: filepath.Base(folder), Folder: folder}, marker: markerOf(folder)}
			if err := b.readManifest(); err != nil {
				b.warn("skipped: %v", err)
			} else {
				found = append(found, b)
			}
		}
		for _, b := range found {
			b.load(found)
		}
	}
}

// bundlesAt returns a folder that is a bundle, or else the bundles right inside it.
func bundlesAt(folder string) ([]string, error) {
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

// markerOf returns what makes a folder a bundle. OpenClaw's own manifest comes late, since it mostly describes code.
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

func (b *bundleReader) warn(format string, args ...any) {
	b.config.Warnings = append(b.config.Warnings, "bundle "+b.Name+": "+fmt.Sprintf(format, args...))
}

// load adds the bundle. Its name is what turns it on, so it cannot take a neighbour's by sorting first.
func (b *bundleReader) load(neighbours []*bundleReader) {
	rival := slices.IndexFunc(neighbours, func(other *bundleReader) bool { return other != b && other.Name == b.Name })
	if rival >= 0 && filepath.Base(b.Folder) != b.Name {
		b.warn("skipped %s, since %s has that name already; remove one, or name the folder after the bundle", b.Folder, neighbours[rival].Folder)
		return
	}
	if i := slices.IndexFunc(b.config.Bundles, func(other Bundle) bool { return other.Name == b.Name }); i >= 0 {
		b.warn("skipped %s, since %s has that name already", b.Folder, b.config.Bundles[i].Folder)
		return
	}
	b.Off = b.config.whyOff(b.Name)
	b.Skills, b.Commands = b.places("skills", "skills"), b.places("commands", "commands")
	if strings.HasPrefix(b.marker, ".cursor-plugin") {
		b.Commands = append(b.Commands, filepath.Join(".cursor", "commands"))
	}
	if b.Off == "" {
		b.loadServers()
	}
	b.config.Bundles = append(b.config.Bundles, b.Bundle)
}

func (b *bundleReader) readManifest() error {
	if !strings.HasSuffix(b.marker, "plugin.json") {
		return nil
	}
	var err error
	if b.manifest, _, err = b.readObject(b.marker); err != nil {
		return err
	}
	name := b.manifest.Get("name")
	if b.marker == "openclaw.plugin.json" {
		name = b.manifest.Get("id")
	}
	switch {
	case name == nil && b.marker != agentPlugins:
	case name == nil || name.Kind != json5.String || strings.Trim(name.Text, ". ") == "" || len(name.Text) > 200 || strings.ContainsFunc(name.Text, unicode.IsControl):
		return fmt.Errorf("%s needs a name: one line of at most 200 bytes", filepath.Join(b.Folder, b.marker))
	default:
		b.Name = name.Text
	}
	return nil
}

// readObject reads a JSON file of the bundle through the config's reader, so that an edit of it is a reload.
func (b *bundleReader) readObject(name string) (*json5.Value, *origin, error) {
	path, err := b.inside(name)
	if err != nil {
		return nil, nil, err
	}
	source, err := b.read(path)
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

// inside makes a path of the bundle absolute, unless it or a link on it leads out.
func (b *bundleReader) inside(name string) (string, error) {
	path := filepath.Join(b.Folder, name)
	folder, folderErr := filepath.EvalSymlinks(b.Folder)
	target, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(name) {
		return path, nil
	}
	if relative, _ := filepath.Rel(folder, target); !filepath.IsLocal(name) || err == nil && !filepath.IsLocal(relative) {
		return "", fmt.Errorf("%s leads outside the bundle %s", name, b.Folder)
	}
	return path, cmp.Or(folderErr, err)
}

// places returns the usual folder for a part, and those that the manifest adds.
func (b *bundleReader) places(key, usual string) []string {
	places := []string{usual}
	for _, item := range oneOrMany(b.manifest.Get(key)) {
		if place := filepath.Clean(item.Text); item.Kind != json5.String || !filepath.IsLocal(place) {
			b.warn("skipped an entry of %s in %s, which is not a path inside the bundle", key, b.marker)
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

func (c *Config) whyOff(bundle string) string {
	plugins, enabled := c.Plugins, c.Plugins.Entries[bundle].Enabled
	switch {
	case plugins.Enabled != nil && !*plugins.Enabled:
		return "plugins.enabled is false"
	case slices.Contains(plugins.Deny, bundle):
		return "plugins.deny has " + bundle
	case len(plugins.Allow) > 0 && !slices.Contains(plugins.Allow, bundle):
		return "plugins.allow lacks " + bundle
	case enabled != nil && !*enabled, enabled == nil && len(plugins.Allow) == 0:
		return "set plugins.entries." + bundle + ".enabled to true to use it"
	}
	return ""
}
