package config

import (
	"bytes"
	_ "embed" // for starter
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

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
	c, err := Parse(from, source, os.Getenv)
	if err != nil {
		return nil, nil, err
	}
	if len(c.origin.files) == 1 {
		return source, c.Warnings, nil
	}
	var flat bytes.Buffer
	joined, _ := c.origin.tree.MarshalJSON() // it cannot fail
	err = json.Indent(&flat, append(joined, '\n'), "", "  ")
	return flat.Bytes(), append(c.Warnings, "the included files were merged into one, without their comments"), err
}

func (d *decoder) importServers(from Location, servers *json5.Value) (content []byte, notes []string, err error) {
	if servers.Kind != json5.Object {
		return nil, nil, d.errorAt(servers.Start, "expected an object of servers by name, found %s", servers.Kind)
	}
	for _, server := range servers.Members {
		notes = append(notes, d.translate(server.Value)...)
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
		case m.Key == "includeTools":
			m.Key, m.Value = "toolFilter", wrap("include", v)
		case m.Key == "excludeTools" || m.Key == "disabledTools":
			m.Key, m.Value = "toolFilter", wrap("exclude", v)
			if v.Kind == json5.Array && len(v.Items) == 0 {
				continue
			}
		case !slices.Contains(known, m.Key):
			notes = append(notes, d.atOffset(m.KeyStart, "%s was left out, since Spoor has no such key", m.Key))
			continue
		}
		entry.Members = merge(entry, &json5.Value{Kind: json5.Object, Members: []json5.Member{m}}).Members
	}
	entry.Walk(func(v *json5.Value) {
		v.Text = strings.ReplaceAll(v.Text, "${env:", "${")
		for _, part := range strings.Split(v.Text, "${")[1:] {
			if name, _, _ := strings.Cut(part, "}"); !isVariableName(name) {
				notes = append(notes, d.atOffset(v.Start, "Spoor expands only ${NAME}, in capitals; replace the other variable in the new config"))
			}
		}
	})
	return notes
}
