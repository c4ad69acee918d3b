package policy

import (
	"slices"
	"strings"
)

// profiles has what each profile allows. One that is not here, such as full, restricts nothing.
var profiles = map[string][]string{
	"minimal":   {"session_status"},
	"coding":    {"bundle-mcp", "group:fs", "group:memory", "group:sessions", "skill_read"},
	"messaging": {"bundle-mcp", "group:sessions"},
}

// ProfileLayer returns the layer for a profile, widened by alsoAllow.
func ProfileLayer(origin, profile string, alsoAllow []string) Layer {
	if profiles[profile] == nil {
		return Layer{Origin: origin}
	}
	return Layer{Origin: origin, Allow: slices.Concat(profiles[profile], alsoAllow)}
}

// Groups are the group names that a rule may use. Those that OpenClaw fills with tools that Spoor lacks match nothing.
func Groups() []string {
	return strings.Fields(`group:plugins group:openclaw group:memory group:sessions group:fs group:runtime group:web
		group:ui group:automation group:messaging group:nodes group:agents group:media`)
}

// MatchesAny reports whether one of the rules names the tool, by wildcard, group or name, ignoring case.
func MatchesAny(rules []string, tool Tool) bool {
	return slices.ContainsFunc(rules, func(rule string) bool { return matches(rule, tool) })
}

func matches(rule string, tool Tool) bool {
	rule, name, own := normal(rule), strings.ToLower(tool.Name), tool.Server == ""
	switch {
	case isServerGroup(rule):
		return !own
	case rule == "group:openclaw":
		return own
	case rule == "group:memory" || rule == "group:sessions":
		return own && strings.HasPrefix(name, strings.TrimPrefix(rule, "group:")+"_")
	}
	return Glob(rule, name)
}

func normal(rule string) string { return strings.ToLower(strings.TrimSpace(rule)) }

func isServerGroup(rule string) bool { return rule == "bundle-mcp" || rule == "group:plugins" }

// deniesFileReading recognises how an OpenClaw config forbids its own file tools.
// Such a config must not gain file access through the server that Spoor adds by default.
func deniesFileReading(rule string) bool { return normal(rule) == "read" || normal(rule) == "group:fs" }

// Glob matches name against a pattern whose only wildcard is *. Case matters.
func Glob(pattern, name string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}
	name, found := strings.CutPrefix(name, head)
	for found {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(name, part)
		}
		_, name, found = strings.Cut(name, part)
	}
	return false
}
