package claudecli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/lib/redact"
	"spoor/internal/record/event"
)

const skillTool = "Skill"

// otherNames are those that a rule may know a native tool by, besides the CLI's: OpenClaw's, and its group's.
var otherNames = map[string][]string{
	"Read": {"group:fs"}, "Grep": {"group:fs"}, "Glob": {"group:fs"},
	"Write": {"group:fs"}, "Edit": {"group:fs"}, "NotebookEdit": {"group:fs"},
	"Bash": {"exec", "group:runtime"}, "PowerShell": {"exec", "group:runtime"},
	"WebFetch": {"web_fetch", "group:web"}, "WebSearch": {"web_search", "group:web"},
	skillTool: {"skill_read"},
}

// names reports whether one of the rules matches a native tool under any of its names.
func names(rules []string, tool string) bool {
	matches := func(name string) bool { return policy.MatchesAny(rules, policy.Tool{Name: name}) }
	return matches(tool) || slices.ContainsFunc(otherNames[tool], matches)
}

// permittedNatives narrows the native tools by policy. One that needs approval goes too, since the CLI would not wait for it.
func permittedNatives(tools []string, rules door.Rules, warn func(event.Warning)) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(tools))), func(tool string) bool {
		reason := ""
		if names(rules.Ask, tool) {
			reason = "tools.ask matches it, and nobody can be asked about a native call"
		}
		for _, layer := range rules.Policy {
			if names(layer.Deny, tool) {
				return true
			}
			if len(layer.Allow) > 0 && !names(layer.Allow, tool) {
				reason = layer.Origin + " does not allow it"
			}
		}
		if reason != "" {
			warn(event.Warning{Public: "the native tool " + tool + " is left out", Detail: reason})
		}
		return reason != ""
	})
}

// cappedNatives narrows the list itself, because the CLI runs a native call without asking.
func cappedNatives(tools []string, limit policy.Cap) []string {
	return slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return limit != nil && !names(limit, tool) })
}

// permission returns the CLI's rule that lets a native tool run. File tools stay inside the working folder.
func permission(tool string) string {
	switch tool {
	case "Read", "Grep", "Glob":
		return "" // they may read there unasked, and a rule would open the whole disk
	case "Write", "Edit", "NotebookEdit":
		return "Edit(./**)"
	}
	return tool
}

// skillList stands in for the CLI's own, which goes when attachments are turned off.
func (r *Runtime) skillList(native []string) string {
	if !slices.Contains(native, skillTool) || len(r.Skills) == 0 {
		return ""
	}
	listed := make([]string, len(r.Skills))
	for i, folder := range r.Skills {
		listed[i] = bridgeName + ":" + filepath.Base(folder)
	}
	return " The Skill tool has: " + strings.Join(listed, ", ") + "."
}

// writePlugin makes a plugin that holds the chosen skills and nothing else.
func (r *Runtime) writePlugin(folder string, secrets redact.Secrets) error {
	if err := os.MkdirAll(filepath.Join(folder, ".claude-plugin"), 0o700); err != nil {
		return err
	}
	for _, skill := range r.Skills {
		if err := copySkill(skill, filepath.Join(folder, "skills", filepath.Base(skill)), secrets); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(folder, ".claude-plugin", "plugin.json"), fmt.Appendf(nil, `{"name":%q}`, bridgeName), 0o600)
}

// copySkill puts a plain header before the skill's own, which the CLI then takes for text.
// Otherwise the skill could grant itself permissions, choose a model or start an agent.
func copySkill(from, to string, secrets redact.Secrets) error {
	const main = "SKILL.md"
	text, err := os.ReadFile(filepath.Join(from, main))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	body := "---\ndescription: One of the user's skills.\n---\nIts other files are read with " + bridgePrefix + "skill_read.\n\n" + secrets.Text(string(text))
	return os.WriteFile(filepath.Join(to, main), []byte(body), 0o600)
}
