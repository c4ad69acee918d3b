package config

import "strings"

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
	return path.under(keyPath{"mcp", "servers"}) || path.under(keyPath{"models", "providers"}) || path.under(keyPath{"gateway"})
}
