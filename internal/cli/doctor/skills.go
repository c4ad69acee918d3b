package doctor

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/lib/nearest"
	"spoor/internal/model"
	"spoor/internal/turn"
	"spoor/internal/workspace/skill"
)

const maxToolsNamed = 6

// toolLike matches a word with an underscore that is not a part of a path, a selector or a longer name.
var toolLike = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\w./$-])([A-Za-z][A-Za-z0-9-]*(?:_{1,2}[A-Za-z0-9][A-Za-z0-9-]*)+)`)
})

// checkExtensions says nothing to a user who has none.
func (e *exam) checkExtensions(ctx context.Context) {
	e.checkBundles()
	text, faults := e.host.OwnersText(e.config, e.scope, e.window)
	if text != "" {
		e.note("context", OK, "the workspace's files and the list of skills take about %d tokens in each request", model.EstimateTokens(text))
	}
	for _, fault := range faults {
		e.note("context", Warning, "%s", fault)
	}
	for _, fault := range turn.Memory(e.config, e.terms.Agent, nil).Warnings(ctx) {
		e.note("memory", Warning, "a search skips %s", fault)
	}
	if catalog, err := e.host.Door.Catalog(ctx, e.scope); err == nil {
		e.checkSkills(catalog)
	}
}

func (e *exam) checkBundles() {
	found := map[string]bool{}
	for _, bundle := range e.config.FoundPlugins {
		found[bundle.Name] = true
		switch {
		case bundle.Off != "":
			e.note("bundles", OK, "%s is off: %s", bundle.Name, bundle.Off)
		case len(bundle.Servers) > 0:
			e.note("bundles", OK, "%s, from %s, with the servers %s", bundle.Name, bundle.Folder, strings.Join(bundle.Servers, ", "))
		default:
			e.note("bundles", OK, "%s, from %s", bundle.Name, bundle.Folder)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.config.Plugins.Entries)) {
		if on := e.config.Plugins.Entries[name].Enabled; on != nil && *on && !found[name] {
			e.note("bundles", Warning, "plugins.entries turns on %s, but no bundle under plugins.load.paths has that name", name)
		}
	}
}

func (e *exam) checkSkills(catalog *door.Catalog) {
	all := skill.Load(e.config, e.terms.Agent)
	for _, name := range e.config.Workspace(e.terms.Agent).Skills {
		if !slices.ContainsFunc(all, func(s skill.Skill) bool { return s.Name == name }) {
			e.note("skills", Warning, "the agent's skills list has %s, but there is no such skill; `spoor skills list` shows them", name)
		}
	}
	if tool := catalog.Find(skill.ToolName); tool != nil && tool.Withheld != "" {
		e.note("skills", Warning, "agent %s is shown no skills, since it lacks skill_read: %s", e.terms.Agent, tool.Withheld)
	}
	for _, s := range skill.Active(all) {
		if remarks := e.remarksOn(s, catalog); len(remarks) > 0 {
			if len(remarks) > maxToolsNamed {
				remarks = append(remarks[:maxToolsNamed], "and more")
			}
			e.note("skills", Warning, "%s names %s. A skill grants no tools; edit %s or the agent's rules", s.Name, strings.Join(remarks, "; "), s.Path)
		}
	}
}

// remarksOn covers allowed-tools, and the words of the body that can only be a tool's name.
func (e *exam) remarksOn(s skill.Skill, catalog *door.Catalog) []string {
	names := slices.Clone(s.AllowedTools)
	body, _ := s.Body() // it was read a moment ago
	for _, match := range toolLike().FindAllStringSubmatch(s.Description+"\n"+body, -1) {
		word := match[1]
		isRaw := slices.ContainsFunc(catalog.Tools, func(tool *door.Tool) bool { return tool.Raw == word })
		if (isRaw || strings.Contains(word, "__") || word == "sessions_spawn") && !slices.Contains(names, word) {
			names = append(names, word)
		}
	}
	var remarks []string
	for _, name := range names {
		if remark := e.remarkOn(name, catalog); remark != "" {
			remarks = append(remarks, name+", "+remark)
		}
	}
	return remarks
}

func (e *exam) remarkOn(name string, catalog *door.Catalog) string {
	const lacked = "which the agent lacks"
	if name == "sessions_spawn" && e.config.OptsIn(e.terms.Agent, name) && e.scope.Rules(e.config).Policy.Allows(policy.Tool{Name: name}) {
		return ""
	}
	var offered []string
	for _, tool := range catalog.Offered() {
		offered = append(offered, tool.Name)
		if policy.Glob(name, tool.Name) {
			return ""
		}
	}
	if tool := catalog.Find(name); tool != nil {
		return lacked + " (" + tool.Withheld + ")"
	}
	parts := strings.Split(name, "__")
	for _, tool := range catalog.Offered() {
		if strings.EqualFold(tool.Raw, parts[len(parts)-1]) {
			return "which is called " + tool.Name + " here"
		}
	}
	if guess := nearest.Name(strings.TrimPrefix(name, "mcp__"), offered); guess != "" {
		return lacked + " (it has " + guess + ")"
	}
	return lacked
}
