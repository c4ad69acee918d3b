package config

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode"

	"spoor/internal/lib/json5"
	"spoor/internal/lib/plainjson"
)

// AddServer adds an entry to mcp.servers. If it is the first, the devbench that was implied is written out too.
func AddServer(name string, entry Server) Edit { return addServer(name, valueOf(entry)) }

func addServer(name string, entry *json5.Value) Edit {
	return Edit{change: func(c *Config) (file, []byte, error) {
		main, written := c.origin.files[0], c.writtenServers()
		if strings.TrimSpace(name) == "" || name == includeKey || strings.ContainsFunc(name, unicode.IsControl) {
			return main, nil, Errorf("%q cannot name a server; choose a short word, such as docs", name)
		}
		if written.Get(name) != nil {
			return main, nil, c.ErrorAt(serverKeys(name), "this server exists; choose another name, or remove it first with `spoor mcp unset`")
		}
		text := main.source
		if written == nil && name != "devbench" {
			text = insert(text, serverKeys("devbench"), valueOf(Server{Builtin: "devbench"}))
		}
		return main, insert(text, serverKeys(name), entry), nil
	}}
}

// RemoveServer takes an entry out of mcp.servers, in whichever file it stands.
func RemoveServer(name string) Edit {
	return Edit{
		change: func(c *Config) (file, []byte, error) {
			offset, isWritten := c.origin.offsets[keyPath(serverKeys(name)).id()]
			f := c.origin.fileAt(offset)
			switch {
			case isWritten:
				root, err := json5.Parse(f.source)
				return f, json5.Remove(f.source, root, offset-f.base), err
			case name == "devbench" && c.writtenServers() == nil:
				return f, insert(f.source, []string{"mcp", "servers"}, &json5.Value{Kind: json5.Object}), nil
			}
			return f, nil, Errorf("%s has no entry for the server %q; if a bundle brings it, disable the bundle", c.Path, name)
		},
		check: func(c *Config) error {
			if c.writtenServers().Get(name) != nil {
				return c.ErrorAt(serverKeys(name), "this server is spread over several files; remove it in an editor")
			}
			return nil
		},
	}
}

func serverKeys(name string) []string { return []string{"mcp", "servers", name} }

// SetServer adds or replaces a whole entry, given as an object in JSON5.
func SetServer(name, text string) (Edit, error) {
	entry, err := json5.Parse([]byte(text))
	if err != nil || entry.Kind != json5.Object {
		return Edit{}, Errorf(`the server's entry is not a JSON object; write it like '{"command": "node", "args": ["server.js"]}'`)
	}
	return Edit{
		change: func(c *Config) (file, []byte, error) {
			if c.writtenServers().Get(name) == nil {
				return addServer(name, entry).change(c)
			}
			f, written := c.serverInFile(name)
			return f, json5.Replace(f.source, written, entry), nil
		},
		check: func(c *Config) error { return c.checkWritten(name, c.writtenServers().Get(name), entry) },
	}, nil
}

// ChangeServer sets keys of an entry, and removes those whose value is nil. A key may be a path, as in toolFilter.include.
func ChangeServer(name string, changes map[string]any) Edit {
	return Edit{
		change: func(c *Config) (f file, text []byte, err error) {
			var keys []string // what leads to the entry in its file
			switch {
			case c.writtenServers().Get(name) != nil:
				f, _ = c.serverInFile(name)
				root, _ := json5.Parse(f.source) // it was loaded
				text, keys = f.source, root.KeysTo(c.origin.offsets[keyPath(serverKeys(name)).id()]-f.base)
			case name == "devbench" && c.writtenServers() == nil:
				f, text, err = AddServer(name, Server{Builtin: name}).change(c)
				keys = serverKeys(name)
			default:
				return f, nil, Errorf("%s has no entry for the server %q; a bundle's servers are changed in the bundle", c.Path, name)
			}
			for _, key := range slices.Sorted(maps.Keys(changes)) {
				text = set(text, slices.Concat(keys, strings.Split(key, ".")), changes[key])
			}
			return f, text, err
		},
		check: func(c *Config) error {
			for key, value := range changes {
				got := c.writtenServers().Get(name).At(strings.Split(key, "."))
				if value == nil && got == nil {
					continue
				}
				if err := c.checkWritten(name, got, valueOf(value)); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// serverInFile returns the file that has a server's entry, and the entry with that file's own offsets.
func (c *Config) serverInFile(name string) (file, *json5.Value) {
	offset := c.origin.offsets[keyPath(serverKeys(name)).id()]
	f := c.origin.fileAt(offset)
	root, _ := json5.Parse(f.source) // it was loaded
	return f, root.At(root.KeysTo(offset - f.base))
}

// checkWritten fails if an included file adds to what an edit wrote, as it would to a list.
func (c *Config) checkWritten(name string, got, want *json5.Value) error {
	if !bytes.Equal(plainjson.Of(got), plainjson.Of(want)) {
		return c.ErrorAt(serverKeys(name), "this server is spread over several files; change it in an editor")
	}
	return nil
}

// set gives a key of the valid text a value, or removes it for nil.
func set(source []byte, keys []string, value any) []byte {
	root, _ := json5.Parse(source)
	switch old, parent := root.At(keys), root.At(keys[:len(keys)-1]); {
	case old == nil && value == nil:
		return source
	case old == nil:
		return insert(source, keys, valueOf(value))
	case value == nil:
		at := slices.IndexFunc(parent.Members, func(m json5.Member) bool { return m.Value == old })
		return json5.Remove(source, root, parent.Members[at].KeyStart)
	default:
		return json5.Replace(source, old, valueOf(value))
	}
}
