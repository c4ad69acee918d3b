package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Terms are an agent's settings, with every default filled in.
type Terms struct {
	Agent string
	// Model is "" when Spoor is to choose.
	Model                              string
	Fallbacks                          []string
	Models                             map[string]ModelEntry
	MaxSteps, MaxCallsPerStep, Repairs int
	Timeout                            time.Duration
	// Require is "" when the config is silent, since commands differ in what that means.
	ToolMode, Require string
	Recovery          bool
}

// OnModel returns the terms with a model that a caller chose, which has no fallbacks. "" is no choice.
func (t Terms) OnModel(name string) Terms {
	if name != "" {
		t.Model, t.Fallbacks = name, nil
	}
	return t
}

// DefaultProvider needs no config.
const DefaultProvider = "ollama"

// Ref spells a model as provider/id. It takes an alias, or a bare name for Ollama. "" stays "".
func (t Terms) Ref(name string) string {
	for _, ref := range slices.Sorted(maps.Keys(t.Models)) {
		if name != "" && strings.EqualFold(t.Models[ref].Alias, name) {
			name = ref
		}
	}
	if name == "" || strings.Contains(name, "/") {
		return name
	}
	return DefaultProvider + "/" + name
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
		Fallbacks:       own.Model.fallbacksOr(shared.Model),
		Models:          map[string]ModelEntry{},
		MaxSteps:        cmp.Or(own.MaxSteps, shared.MaxSteps, 12),
		MaxCallsPerStep: cmp.Or(own.MaxCallsPerStep, shared.MaxCallsPerStep, 8),
		Repairs:         *cmp.Or(own.Evidence.Repairs, shared.Evidence.Repairs, new(2)),
		Timeout:         Seconds(*cmp.Or(own.TimeoutSeconds, shared.TimeoutSeconds, new(0.0))),
		ToolMode:        cmp.Or(own.ToolMode, shared.ToolMode, "auto"),
		Require:         cmp.Or(own.Evidence.Require, shared.Evidence.Require),
		Recovery:        *cmp.Or(own.Recovery, shared.Recovery, new(true)),
	}
	maps.Copy(terms.Models, shared.Models)
	maps.Copy(terms.Models, own.Models)
	return terms, nil
}

// TermsOrFirst is Terms for a check, which takes the first agent when none is named and none is the default.
func (c *Config) TermsOrFirst(id string) (Terms, error) {
	if _, err := c.agentID(""); id == "" && err != nil {
		id = c.AgentIDs()[0]
	}
	return c.Terms(id)
}

// fallbacksOr takes the shared fallbacks only if an agent names neither a model nor fallbacks of its own.
func (own ModelChoice) fallbacksOr(shared ModelChoice) []string {
	if own.Primary == "" && own.Fallbacks == nil {
		return shared.Fallbacks
	}
	return own.Fallbacks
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

// Entry returns the settings for a model. An exact entry wins over provider/*.
func (t Terms) Entry(ref string) ModelEntry {
	provider, id, _ := strings.Cut(ref, "/")
	for _, wanted := range []string{id, "*"} {
		for _, key := range slices.Sorted(maps.Keys(t.Models)) {
			if name, model, _ := strings.Cut(key, "/"); strings.EqualFold(name, provider) && SameModel(model, wanted) {
				return t.Models[key]
			}
		}
	}
	return ModelEntry{}
}
