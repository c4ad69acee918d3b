package config

import (
	"bytes"
	_ "embed" // for starter
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"

	"spoor/internal/lib/json5"
)

// Starter is a commented config with the agents main and research.
//
//go:embed starter.json5
var Starter string

// Import returns a valid config made from an openclaw.json, or from the file in which another host lists
// its MCP servers. The notes say what could not be carried over.
func Import(from Location) (content []byte, notes []string, err error) {
	source, err := readFile(from.Path)
	if err != nil {
		return nil, nil, Errorf("cannot import: %v", err)
	}
	d := &decoder{origin: &origin{}, getenv: os.Getenv, read: readFile}
	if err := d.readTree(from.Path, source); err != nil {
		return nil, nil, err
	}
	for _, key := range []string{"mcpServers", "servers"} {
		if servers := d.tree.Get(key); servers != nil && d.tree.Get("agents") == nil && d.tree.Get("mcp").Get("servers") == nil {
			return d.importServers(from, servers)
		}
	}
	return importConfig(from, source)
}

// importConfig takes an openclaw.json without the keys that Spoor can safely leave out.
func importConfig(from Location, source []byte) (content []byte, notes []string, err error) {
	d := &decoder{origin: &origin{offsets: map[string]int{}}, getenv: os.Getenv, read: readFile, dropped: map[int]string{}}
	if err := d.readTree(from.Path, source); err != nil {
		return nil, nil, err
	}
	c := &Config{Path: from.Path, Home: from.Home, origin: d.origin}
	if err := d.fill(c); err != nil {
		return nil, nil, err
	}
	offsets := slices.Sorted(maps.Keys(d.dropped))
	for _, offset := range offsets {
		notes = append(notes, d.dropped[offset])
	}
	faults, _ := c.ModelFaults() // the user may yet choose another model
	notes = slices.Concat(notes, c.Warnings, faults)
	if len(d.files) > 1 {
		d.tree.Walk(func(v *json5.Value) {
			v.Members = slices.DeleteFunc(v.Members, func(m json5.Member) bool { return d.dropped[m.KeyStart] != "" })
		})
		var flat bytes.Buffer
		joined, _ := d.tree.MarshalJSON() // it cannot fail
		err = json.Indent(&flat, append(joined, '\n'), "", "  ")
		return flat.Bytes(), append(notes, "the included files were merged into one, without their comments"), err
	}
	text := d.files[0].source
	for _, offset := range slices.Backward(offsets) {
		root, _ := json5.Parse(text) // it was parsed before
		text = json5.Remove(text, root, offset)
	}
	return d.files[0].encode(text), notes, nil
}

func (d *decoder) importServers(from Location, servers *json5.Value) (content []byte, notes []string, err error) {
	if servers.Kind != json5.Object {
		return nil, nil, d.errorAt(servers.Start, "expected an object of servers by name, found %s", servers.Kind)
	}
	for _, server := range servers.Members {
		notes = append(notes, d.translate(server.Value)...)
		server.Value.Walk(func(v *json5.Value) { notes = append(notes, d.fillEditorVariables(v, from.Path)...) })
	}
	// They are checked before they are copied, so that a mistake points into the user's own file.
	d.tree, d.offsets = wrap("mcp", wrap("servers", servers)), map[string]int{}
	if err := d.fill(&Config{Path: from.Path, Home: from.Home, origin: d.origin}); err != nil {
		return nil, nil, err
	}
	content = []byte(Starter)
	for _, server := range servers.Members {
		if server.Key == "devbench" {
			content = bytes.Replace(content, []byte("      devbench: { builtin: \"devbench\" },\n"), nil, 1)
		}
		content = insert(content, serverKeys(server.Key), server.Value)
	}
	return content, notes, nil
}

func wrap(key string, value *json5.Value) *json5.Value {
	return &json5.Value{Kind: json5.Object, Members: []json5.Member{{Key: key, KeyStart: value.Start, Value: value}}}
}

// translate renames the keys of another host's entry to Spoor's.
func (d *decoder) translate(entry *json5.Value) (notes []string) {
	known, _ := keysOf(reflect.TypeFor[Server]())
	members := entry.Members
	entry.Members = nil
	for _, m := range members {
		switch v := m.Value; {
		case m.Key == "disabled" && v.Kind == json5.Bool:
			m.Key, v.Bool, v.Text = "enabled", !v.Bool, fmt.Sprint(!v.Bool)
		case m.Key == "serverUrl" || m.Key == "httpUrl":
			m.Key = "url"
		case m.Key == "type" && v.Text == "streamableHttp":
			v.Text = "streamable-http"
		case m.Key == "includeTools" || m.Key == "allowedTools" || m.Key == "enabledTools" || m.Key == "tools" && v.Kind == json5.Array:
			m.Key, m.Value = "toolFilter", wrap("include", v)
		case m.Key == "excludeTools" || m.Key == "disabledTools":
			m.Key, m.Value = "toolFilter", wrap("exclude", v)
			if v.Kind == json5.Array && len(v.Items) == 0 {
				continue
			}
		case !slices.Contains(known, m.Key) && !limitsAccess(m):
			notes = append(notes, d.atOffset(m.KeyStart, "%s was left out, since Spoor has no such key", m.Key))
			continue
		}
		entry.Members = merge(entry, &json5.Value{Kind: json5.Object, Members: []json5.Member{m}}).Members
	}
	return notes
}
