package config

import (
	"encoding/json"
	"slices"
	"strings"

	"spoor/internal/lib/json5"
	"spoor/internal/lib/redact"
)

func (c *Config) writtenServers() *json5.Value { return c.origin.tree.Get("mcp").Get("servers") }

// ShownServer returns a server's entry as it was written, with each ${VAR} as it stands and each secret blanked.
func (c *Config) ShownServer(name string) *json5.Value {
	entry := valueOf(c.MCP.Servers[name]) // one that is implied, or comes from a plugin
	if written := c.writtenServers().Get(name); written != nil {
		entry = valueOf(written)
	}
	if args := entry.Get("args"); args != nil {
		blankArguments(args.Items)
	}
	secrets := redact.New(c.Secrets...)
	entry.Walk(func(v *json5.Value) {
		for _, member := range v.Members {
			// These two sound like secrets, but hold a mode and a file's name.
			isSetting := v == entry && (member.Key == "auth" || member.Key == "clientKey")
			if IsSecretName(member.Key) && !isSetting && member.Value.Text != "" && !isReference(member.Value.Text) {
				*member.Value = json5.Value{Kind: json5.String, Text: redact.Mark}
			}
		}
		if v.Kind == json5.String {
			v.Text = secrets.Text(blankAddress(v.Text))
		}
	})
	return entry
}

// valueOf copies plain data into a tree of its own.
func valueOf(data any) *json5.Value {
	text, _ := json.Marshal(data) // plain data marshals, and JSON is JSON5
	v, _ := json5.Parse(text)
	return v
}

// isReference reports whether text names a variable and holds nothing else but, perhaps, a scheme such as Bearer.
func isReference(text string) bool {
	scheme, rest, _ := strings.Cut(text, "${")
	name, closed := strings.CutSuffix(rest, "}")
	return closed && isVariableName(name) && slices.Contains([]string{"", "bearer ", "basic ", "token "}, strings.ToLower(scheme))
}

func blankArguments(items []*json5.Value) {
	args := make([]string, len(items))
	for i, item := range items {
		args[i] = item.Text
	}
	for i, item := range items {
		if secret := secretIn(args, i); secret != "" && !isReference(secret) {
			item.Text = strings.TrimSuffix(item.Text, secret) + redact.Mark
		}
	}
}

// blankAddress works on the text, since an address with a ${VAR} in it does not parse.
func blankAddress(text string) string {
	scheme, rest, isAddress := strings.Cut(text, "://")
	if !isAddress {
		return text
	}
	rest, query, hasQuery := strings.Cut(rest, "?")
	host, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		rest = redact.Mark + rest[at:]
	}
	if !hasQuery {
		return scheme + "://" + rest
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, value, _ := strings.Cut(pair, "="); IsSecretName(name) && !isReference(value) {
			pairs[i] = name + "=" + redact.Mark
		}
	}
	return scheme + "://" + rest + "?" + strings.Join(pairs, "&")
}
