package config

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"spoor/internal/lib/json5"
)

// expand replaces ${NAME} with the variable's value, and $${NAME} with the text ${NAME}.
func (d *decoder) expand(text string, path keyPath) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		if !found {
			return out.String() + text
		}
		name, after, closed := strings.Cut(rest, "}")
		switch {
		case !closed || !isVariableName(name):
			out.WriteString(before + "${")
			after = rest
		case strings.HasSuffix(before, "$"):
			out.WriteString(before + "{" + name + "}")
		default:
			out.WriteString(before + d.variable(name, path))
		}
		text = after
	}
}

func (d *decoder) variable(name string, path keyPath) string {
	value := d.getenv(name)
	if value == "" {
		d.unset = append(d.unset, unsetVariable{path: path, name: name})
		return "${" + name + "}"
	}
	if IsSecretName(name) {
		d.addSecret(value)
	}
	return value
}

func isVariableName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == ""
}

// neededOnlyWhenUsed reports whether an unset variable at path can wait until Config.Need asks about it.
func neededOnlyWhenUsed(path keyPath) bool {
	return path.under(keyPath{"mcp", "servers"}) || path.under(keyPath{"models", "providers"}) || path.under(keyPath{"gateway"}) || path.under(keyPath{"env"}) ||
		path.under(keyPath{"store"}) || path.under(keyPath{"nodeHost"})
}

// withFileVariables falls back on the config's env, where OpenClaw's users keep their keys.
func withFileVariables(getenv func(string) string, env *json5.Value) func(string) string {
	return func(name string) string {
		if written := cmp.Or(env.Get("vars").Get(name), env.Get(name)); written != nil && !strings.Contains(written.Text, "${") {
			return cmp.Or(getenv(name), written.Text)
		}
		return getenv(name)
	}
}

var (
	anyVariable    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^{}]*\}`) })
	editorVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\$\{(workspace(Folder|Root)[^{}]*|userHome|pathSeparator|/|cwd|(env|input|config|command):[^{}]*)\}`)
	})
)

// warnOfEditorVariables is for a server's entry that was pasted in from an editor's file.
func (d *decoder) warnOfEditorVariables(c *Config, path keyPath) {
	entry := c.writtenServers().Get(path[len(path)-1])
	if entry == nil {
		return
	}
	entry.Walk(func(v *json5.Value) {
		if strings.Contains(v.Text, "${") && editorVariable().MatchString(v.Text) {
			c.Warnings = append(c.Warnings, d.atOffset(v.Start, "%s: %s is an editor's variable, which the server is given as text; write the value, or ${NAME}",
				path, editorVariable().FindString(v.Text)))
		}
	})
}

// fillEditorVariables rewrites the variables of VS Code, Cursor and Claude Code in a value from their file at path.
func (d *decoder) fillEditorVariables(v *json5.Value, path string) (notes []string) {
	values := editorValues(path)
	v.Text = anyVariable().ReplaceAllStringFunc(v.Text, func(written string) string {
		name := strings.TrimPrefix(written[2:len(written)-1], "env:")
		variable, fallback, hasFallback := strings.Cut(name, ":-")
		asked, isInput := strings.CutPrefix(name, "input:")
		asked = strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(asked))
		switch {
		case values[name] != "":
			return values[name]
		case hasFallback && isVariableName(variable) && d.getenv(variable) == "":
			notes = append(notes, d.atOffset(v.Start, "%s is not set, so its default was written in", variable))
			return fallback
		case isVariableName(variable):
			return "${" + variable + "}"
		case isInput && isVariableName(asked):
			notes = append(notes, d.atOffset(v.Start, "Spoor does not ask for %s; set the variable %s", written, asked))
			return "${" + asked + "}"
		}
		notes = append(notes, d.atOffset(v.Start, "Spoor expands only ${NAME}, in capitals; replace %s in the new config", written))
		return written
	})
	return notes
}

// editorValues has the project only for a file that lies in one, as .vscode/mcp.json and .mcp.json do.
func editorValues(path string) map[string]string {
	home, _ := os.UserHomeDir() // without one, its variable is reported
	values := map[string]string{"userHome": home, "pathSeparator": string(filepath.Separator), "/": string(filepath.Separator)}
	project := filepath.Dir(path)
	if strings.HasPrefix(filepath.Base(project), ".") {
		project = filepath.Dir(project)
	} else if filepath.Base(path) != ".mcp.json" {
		return values
	}
	if project != home {
		values["workspaceFolder"], values["workspaceRoot"], values["workspaceFolderBasename"] = project, project, filepath.Base(project)
	}
	return values
}
