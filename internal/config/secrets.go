package config

import (
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"spoor/internal/lib/json5"
	"spoor/internal/lib/redact"
)

// minSecretBytes keeps a value such as "true" from being blanked out of every file.
const minSecretBytes = 6

// IsSecretName reports whether a variable, header or flag is named like a secret: API_KEY is, KEYBOARD is not.
func IsSecretName(name string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) > 1 && slices.Contains(strings.Fields("FILE PATH DIR NAME MODE TYPE"), words[len(words)-1]) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(strings.Fields("PASS PAT AUTH KEYS SECRETS"), word) ||
			slices.ContainsFunc(strings.Fields("KEY TOKEN SECRET PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS AUTHORIZATION COOKIE"),
				func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}

// noteSecrets collects what a decoded string holds that is secret.
func (d *decoder) noteSecrets(value reflect.Value, path keyPath) {
	text := value.String()
	switch value.Type() {
	case reflect.TypeFor[Credential]():
		d.addKey(text)
	case reflect.TypeFor[Scalar]():
		if IsSecretName(path[len(path)-1]) {
			d.addSecret(text)
		}
	}
	d.noteURLSecrets(text)
}

func (d *decoder) addKey(text string) {
	// Local servers want some key, and these are the customary ones.
	if !slices.Contains(strings.Fields("ollama ollama-local lm-studio lmstudio not-needed"), text) {
		d.addSecret(text)
	}
}

func (d *decoder) noteURLSecrets(text string) {
	if !strings.Contains(text, "://") {
		return
	}
	address, err := url.Parse(text)
	if err != nil {
		return
	}
	password, _ := address.User.Password()
	d.addSecret(password)
	for name, values := range address.Query() {
		if IsSecretName(name) {
			d.addSecret(values[0])
		}
	}
}

// secretIn returns the end of args[i] that is secret, as in --token=X, --api-key X and "Authorization: X".
func secretIn(args []string, i int) string {
	namesSecret := func(name string) bool { return IsSecretName(name) && !strings.ContainsAny(name, " /=") }
	if i > 0 && strings.HasPrefix(args[i-1], "-") && namesSecret(args[i-1]) && !strings.HasPrefix(args[i], "-") {
		return args[i]
	}
	arg := strings.TrimPrefix(args[i], "--header=")
	if at := strings.IndexAny(arg, "=:"); at > 0 && namesSecret(arg[:at]) {
		return strings.TrimLeft(arg[at+1:], " ")
	}
	return ""
}

func (d *decoder) addSecret(text string) {
	for _, scheme := range []string{"Bearer ", "bearer ", "Basic ", "Token ", "token "} {
		text = strings.TrimPrefix(text, scheme)
	}
	if len(text) >= minSecretBytes && !strings.HasPrefix(text, "${") && !slices.Contains(d.secrets, text) {
		d.secrets = append(d.secrets, text)
	}
}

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
