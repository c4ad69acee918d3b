package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"spoor/internal/config/policy"
)

// Policy returns the rules for an agent that runs on a model, given as provider/id, and works for a principal.
func (c *Config) Policy(agent, model string, who policy.Principal) policy.Policy {
	if who.IsNobody() {
		return policy.Policy{{Origin: "a request without a principal", Deny: []string{"*"}}}
	}
	agent, err := c.agentID(agent)
	if err != nil { // it was removed while its turn ran
		return policy.Policy{{Origin: "agents.entries", Deny: []string{"*"}}}
	}
	own, ownPath := c.Agents.Entries[agent].Tools, "agents.entries."+agent+".tools"
	profilePath := "tools"
	if own.Profile != "" {
		profilePath = ownPath
	}
	profile := policy.ProfileLayer(profilePath+".profile", cmp.Or(own.Profile, c.Tools.Profile), slices.Concat(c.Tools.AlsoAllow, own.AlsoAllow))
	return slices.Concat(policy.Policy{profile}, c.Tools.layers("tools", model), own.layers(ownPath, model), c.senderLayers(agent, who))
}

// senderLayers follows OpenClaw: an agent's entry for a sender replaces the global one.
func (c *Config) senderLayers(agent string, who policy.Principal) policy.Policy {
	if who.IsOwner() {
		return nil
	}
	if layers := c.Agents.Entries[agent].Tools.senderLayers("agents.entries."+agent+".tools", who.Name()); layers != nil {
		return layers
	}
	return c.Tools.senderLayers("tools", who.Name())
}

func (t Tools) senderLayers(origin, sender string) policy.Policy {
	for _, wanted := range []string{"id:" + sender, sender, "username:" + sender, "name:" + sender, "*"} {
		for _, key := range slices.Sorted(maps.Keys(t.ToolsBySender)) {
			if strings.EqualFold(key, wanted) {
				return t.ToolsBySender[key].layers(origin + ".toolsBySender." + key)
			}
		}
	}
	return nil
}

// AskRules returns the rules for calls that need a person's approval.
func (c *Config) AskRules(agent string) []string {
	return slices.Concat(c.Tools.Ask, c.toolsOf(agent).Ask)
}

// OptsIn reports whether an allow or alsoAllow list names a tool exactly, as tools that write or spawn need.
func (c *Config) OptsIn(agent, tool string) bool {
	own := c.toolsOf(agent)
	return slices.ContainsFunc(slices.Concat(c.Tools.Allow, c.Tools.AlsoAllow, own.Allow, own.AlsoAllow), func(rule string) bool {
		return strings.EqualFold(strings.TrimSpace(rule), tool)
	})
}

// ToolSearch returns an agent's toolSearch setting, or nil when Spoor is to decide.
func (c *Config) ToolSearch(agent string) *ToolSearch {
	return cmp.Or(c.toolsOf(agent).ToolSearch, c.Tools.ToolSearch)
}

// toolsOf returns an agent's own rules, or the default agent's for "".
func (c *Config) toolsOf(agent string) Tools {
	id, _ := c.agentID(agent) // Policy denies an unknown agent every tool
	return c.Agents.Entries[id].Tools
}

func (t Tools) layers(origin, model string) policy.Policy {
	layers := policy.Policy{{Origin: origin, Allow: t.Allow, Deny: t.Deny}}
	provider, _, _ := strings.Cut(model, "/")
	for _, key := range slices.Sorted(maps.Keys(t.ByProvider)) {
		if strings.EqualFold(key, provider) || strings.EqualFold(withoutLatest(key), withoutLatest(model)) {
			layers = append(layers, t.ByProvider[key].layers(origin+".byProvider."+key)...)
		}
	}
	return layers
}

func (r Rules) layers(origin string) policy.Policy {
	return policy.Policy{policy.ProfileLayer(origin+".profile", r.Profile, r.AlsoAllow), {Origin: origin, Allow: r.Allow, Deny: r.Deny}}
}

// withoutLatest drops the tag that Ollama implies, so that both spellings of a model are one.
func withoutLatest(model string) string { return strings.TrimSuffix(model, ":latest") }

// SameModel reports whether two names are the same model.
func SameModel(a, b string) bool { return withoutLatest(a) == withoutLatest(b) }
