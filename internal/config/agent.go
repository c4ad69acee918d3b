package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"spoor/internal/policy"
)

// Terms are an agent's settings, with every default filled in.
type Terms struct {
	Agent string
	// Model is "" when Spoor is to choose.
	Model                              string
	Models                             map[string]ModelEntry
	MaxSteps, MaxCallsPerStep, Repairs int
	Timeout                            time.Duration
	ToolMode, Require                  string
	Recovery                           bool
}

// AgentIDs returns every agent's id, sorted.
func (c *Config) AgentIDs() []string {
	if len(c.Agents.Entries) == 0 {
		return []string{"main"}
	}
	return slices.Sorted(maps.Keys(c.Agents.Entries))
}

func (c *Config) agentID(id string) (string, error) {
	ids := c.AgentIDs()
	marked := slices.IndexFunc(ids, func(id string) bool { return c.Agents.Entries[id].Default })
	switch {
	case slices.Contains(ids, id):
		return id, nil
	case id != "":
		return "", Errorf("there is no agent %q; the agents are: %s", id, strings.Join(ids, ", "))
	case marked >= 0:
		return ids[marked], nil
	case len(ids) == 1:
		return ids[0], nil
	case slices.Contains(ids, "main"):
		return "main", nil
	}
	return "", Errorf("there are several agents and none is called main; choose one with --agent: %s", strings.Join(ids, ", "))
}

// Terms returns the settings of an agent, or of the default one when id is "".
func (c *Config) Terms(id string) (Terms, error) {
	id, err := c.agentID(id)
	if err != nil {
		return Terms{}, err
	}
	own, shared := c.Agents.Entries[id].Settings, c.Agents.Defaults
	terms := Terms{
		Agent:           id,
		Model:           cmp.Or(own.Model.Primary, shared.Model.Primary, soleModel(own.Models), soleModel(shared.Models)),
		Models:          map[string]ModelEntry{},
		MaxSteps:        cmp.Or(own.MaxSteps, shared.MaxSteps, 12),
		MaxCallsPerStep: cmp.Or(own.MaxCallsPerStep, shared.MaxCallsPerStep, 8),
		Repairs:         *cmp.Or(own.Evidence.Repairs, shared.Evidence.Repairs, new(2)),
		Timeout:         Seconds(*cmp.Or(own.TimeoutSeconds, shared.TimeoutSeconds, new(0.0))),
		ToolMode:        cmp.Or(own.ToolMode, shared.ToolMode, "auto"),
		Require:         cmp.Or(own.Evidence.Require, shared.Evidence.Require, "auto"),
		Recovery:        *cmp.Or(own.Recovery, shared.Recovery, new(true)),
	}
	maps.Copy(terms.Models, shared.Models)
	maps.Copy(terms.Models, own.Models)
	return terms, nil
}

func soleModel(models map[string]ModelEntry) string {
	for ref := range models {
		if len(models) == 1 && !strings.Contains(ref, "*") {
			return ref
		}
	}
	return ""
}

// Seconds converts a setting to a duration.
func Seconds(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// Policy returns the rules for an agent that runs on a model, given as provider/id.
func (c *Config) Policy(agent, model string) policy.Policy {
	if _, err := c.agentID(agent); err != nil { // it was removed while its turn ran
		return policy.Policy{{Origin: "agents.entries", Deny: []string{"*"}}}
	}
	own, ownPath := c.Agents.Entries[agent].Tools, "agents.entries."+agent+".tools"
	profilePath := "tools"
	if own.Profile != "" {
		profilePath = ownPath
	}
	profile := policy.ProfileLayer(profilePath+".profile", cmp.Or(own.Profile, c.Tools.Profile), slices.Concat(c.Tools.AlsoAllow, own.AlsoAllow))
	return slices.Concat(policy.Policy{profile}, c.Tools.layers("tools", model), own.layers(ownPath, model))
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
