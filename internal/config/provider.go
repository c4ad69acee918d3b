package config

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"spoor/internal/lib/nearest"
	"spoor/internal/lib/plainjson"
)

// The protocols of model servers.
const (
	Ollama            = "ollama"
	OpenAICompletions = "openai-completions"
	OpenAIResponses   = "openai-responses"
	AnthropicMessages = "anthropic-messages"
)

// Protocols are the values of a provider's api that Spoor speaks.
var Protocols = []string{Ollama, OpenAICompletions, OpenAIResponses, AnthropicMessages}

// minKeyBytes keeps a stray variable, which the config never names, from blanking a word out of every file.
const minKeyBytes = 12

// Endpoint is where a model is asked: its provider's entry, with all that the provider's name implies.
type Endpoint struct {
	Provider
	// Name is the provider's, as the config spells it, and ID the model's on the server.
	Name, ID string
	// Hosted is set for a well-known service at its own address.
	Hosted bool
}

// providerName returns the config's spelling of a provider's name, or else the name in lower case.
func (c *Config) providerName(name string) string {
	if _, exact := c.Models.Providers[name]; exact {
		return name
	}
	names := slices.Sorted(maps.Keys(c.Models.Providers))
	if i := slices.IndexFunc(names, func(written string) bool { return strings.EqualFold(written, name) }); i >= 0 {
		return names[i]
	}
	return strings.ToLower(name)
}

// Entry returns what the config itself says about a model's provider, which may be nothing.
func (c *Config) Entry(ref string) Endpoint {
	name, id, _ := strings.Cut(cmp.Or(ref, DefaultProvider), "/")
	name = c.providerName(name)
	return Endpoint{Provider: c.Models.Providers[name], Name: name, ID: id}
}

// Model returns the provider's entry for the model, which may be empty.
func (e Endpoint) Model() ProviderModel {
	if i := slices.IndexFunc(e.Models, func(m ProviderModel) bool { return SameModel(m.ID, e.ID) }); i >= 0 {
		return e.Models[i]
	}
	return ProviderModel{}
}

// Endpoint works out where a model is asked, given as provider/id or as "" for Ollama's best. It sends nothing.
func (c *Config) Endpoint(ref string) (Endpoint, error) {
	e := c.Entry(ref)
	known, isKnown := wellKnown[strings.ToLower(e.Name)]
	switch _, written := c.Models.Providers[e.Name]; {
	case !written && !isKnown:
		return e, c.unknownProvider(ref, e.Name)
	case ref != "" && e.ID == "":
		return e, Errorf("the model %q has no name after its provider; write it like %s/NAME", ref, e.Name)
	}
	e.imply(known)
	if err := cmp.Or(c.checkAPI(e), c.Need("models", "providers", e.Name)); err != nil {
		return e, err
	}
	address, err := url.Parse(e.BaseURL)
	if e.API != Ollama && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		return e, Errorf("models.providers.%s.baseUrl must be the server's address, such as http://127.0.0.1:8080/v1", e.Name)
	}
	variables := strings.Fields(known.variables)
	// A key that the config does not name is never sent unencrypted to another machine.
	if e.APIKey == "" && err == nil && (address.Scheme == "https" || IsLocal(address.Hostname())) {
		for _, name := range variables {
			e.APIKey = cmp.Or(e.APIKey, Credential(c.keys[name]))
		}
	}
	if e.Hosted && e.APIKey == "" && len(e.Headers) == 0 {
		return e, Errorf("the model %s runs at %s, which would be sent your questions and what the tools return, and it needs a key. "+
			"Set %s, or models.providers.%s.apiKey in the config", ref, address.Host, variables[0], e.Name)
	}
	return e, nil
}

// imply fills in the protocol and the address.
func (e *Endpoint) imply(known service) {
	e.API = cmp.Or(e.Model().API, e.API)
	// Google serves the same models over chat completions, beside its own protocol.
	if google := wellKnown["google"]; e.API == "google-generative-ai" && strings.HasPrefix(google.baseURL, strings.TrimRight(e.BaseURL, "/")) {
		e.API, e.BaseURL = google.api, google.baseURL
	}
	own := e.BaseURL == "" || strings.TrimRight(e.BaseURL, "/") == known.baseURL
	if name := strings.ToLower(e.Name); own || name == DefaultProvider || name == "anthropic" {
		e.API = cmp.Or(e.API, known.api)
	}
	e.API = cmp.Or(e.API, OpenAICompletions)
	if own && (e.API == Ollama) == (known.api == Ollama) {
		e.BaseURL, e.Hosted = known.baseURL, strings.HasPrefix(known.baseURL, "https:")
	}
}

func (c *Config) checkAPI(e Endpoint) error {
	if slices.Contains(Protocols, e.API) {
		return nil
	}
	return c.ErrorAt([]string{"models", "providers", e.Name, "api"}, "%q is not one of: %s. Many services also speak openai-completions", e.API, strings.Join(Protocols, ", "))
}

func (c *Config) unknownProvider(ref, name string) error {
	advice := fmt.Sprintf("For a model in Ollama, write ollama/%s", ref)
	if guess := nearest.Name(name, slices.Concat(slices.Sorted(maps.Keys(c.Models.Providers)), slices.Sorted(maps.Keys(wellKnown)))); guess != "" {
		advice = fmt.Sprintf("Did you mean %s? %s", guess, advice)
	}
	return Errorf("the model %s needs a provider named %q under models.providers. %s", ref, name, advice)
}

// IsLocal reports whether a host is this machine.
func IsLocal(host string) bool {
	ip := net.ParseIP(host)
	return strings.EqualFold(host, "localhost") || ip.IsLoopback() || ip.IsUnspecified()
}

// ModelFaults says why each model that an agent names could not be asked. Its error is for a first model
// whose protocol Spoor lacks, which only a change to the config can mend.
func (c *Config) ModelFaults() (faults []string, err error) {
	for _, id := range c.AgentIDs() {
		terms, _ := c.Terms(id) // the id is known
		for i, name := range append([]string{terms.Model}, terms.Fallbacks...) {
			ref := terms.Ref(name)
			e, fault := c.Endpoint(ref)
			if fault == nil || c.CLIRuntime(terms, ref) != nil || c.Need("models", "providers", e.Name) != nil || slices.Contains(faults, fault.Error()) {
				continue
			}
			faults = append(faults, fault.Error())
			if i == 0 && e.API != "" {
				err = cmp.Or(err, c.checkAPI(e))
			}
		}
	}
	return faults, err
}

// readKeys takes the keys of providers from the environment. OpenClaw lets an apiKey be a variable's bare name.
func (d *decoder) readKeys(c *Config) {
	c.keys = map[string]string{}
	for _, known := range wellKnown {
		for name := range strings.FieldsSeq(known.variables) {
			c.keys[name] = strings.TrimSpace(d.getenv(name))
			if len(c.keys[name]) >= minKeyBytes {
				d.addKey(c.keys[name])
			}
		}
	}
	vars, _ := c.Env["vars"].(map[string]any)
	for _, written := range []map[string]any{c.Env, vars} {
		for name, value := range written {
			if text, _ := value.(string); IsSecretName(name) {
				d.addKey(text)
			}
		}
	}
	for name, entry := range c.Models.Providers {
		variable := string(entry.APIKey)
		if _, known := c.keys[variable]; known || isVariableName(variable) && IsSecretName(variable) && d.getenv(variable) != "" {
			entry.APIKey = Credential(strings.TrimSpace(d.getenv(variable)))
			d.secrets = slices.DeleteFunc(d.secrets, func(secret string) bool { return secret == variable })
			d.addKey(string(entry.APIKey))
			c.Models.Providers[name] = entry
		}
	}
}

// isInUnusedProvider reports whether a path lies inside the entry of a provider that no agent names.
func (d *decoder) isInUnusedProvider(path keyPath) bool {
	if len(path) < 4 || !path.under(keyPath{"models", "providers"}) || strings.EqualFold(path[2], DefaultProvider) {
		return false
	}
	agents := os.Expand(string(plainjson.Of(d.tree.Get("agents"))), d.getenv)
	return !strings.Contains(strings.ToLower(agents), strings.ToLower(path[2])+"/")
}
