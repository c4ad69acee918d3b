package door

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door/internal/upstream"
)

// Probe starts one server alone, even if the scope's policy would not, and lists its tools with what that policy withholds.
func (d *Door) Probe(ctx context.Context, scope Scope, server string) (*Catalog, error) {
	return d.catalog(ctx, scope, server)
}

// Faults returns all that keeps a server from giving what the config asks of it.
func (c *Catalog) Faults(server Server) []string {
	if server.Fault != "" {
		return []string{server.Fault}
	}
	var faults, has []string
	for _, tool := range c.Tools {
		if tool.Server == server.Name {
			has = append(has, tool.Raw)
			if tool.Faulty {
				faults = append(faults, "tool "+tool.Name+" is left out: "+tool.Withheld)
			}
		}
	}
	for _, pattern := range c.config.MCP.Servers[server.Name].ToolFilter.Include {
		if server.Skipped == "" && !slices.ContainsFunc(has, func(raw string) bool { return policy.Glob(pattern, raw) }) {
			faults = append(faults, fmt.Sprintf("toolFilter.include has %q, which matches none of its tools: %s", pattern, strings.Join(has[:min(len(has), 40)], ", ")))
		}
	}
	return faults
}

// IneffectiveRules returns the rules that look as if they kept one of a server's tools out, and do not.
func (c *Catalog) IneffectiveRules(server Server) []string {
	tools := slices.DeleteFunc(slices.Clone(c.Tools), func(t *Tool) bool { return t.Server != server.Name })
	var found []string
	for _, pattern := range c.config.MCP.Servers[server.Name].ToolFilter.Exclude {
		if len(tools) > 0 && !slices.ContainsFunc(tools, func(t *Tool) bool { return policy.Glob(pattern, t.Raw) }) {
			found = append(found, fmt.Sprintf("toolFilter.exclude has %q, which matches none of its tools; it takes the server's own names, and case matters", pattern))
		}
	}
	rules := slices.Clone(c.rules.Ask)
	for _, layer := range c.rules.Policy {
		rules = append(rules, layer.Deny...)
	}
	for _, rule := range rules {
		meant := func(t *Tool) bool {
			return t.Withheld == "" && policy.Glob(rule, t.Raw) && !policy.MatchesAny([]string{rule}, t.subject)
		}
		if i := slices.IndexFunc(tools, meant); i >= 0 {
			found = append(found, fmt.Sprintf("the rule %s does not cover %s, since rules take published names; write %s__%[1]s", rule, tools[i].Name, server.Published))
		}
	}
	return found
}

// Login signs in to a server, for a sender or "" for the owner. show is given the address to open in a browser.
func (d *Door) Login(ctx context.Context, server, sender string, show func(url string)) error {
	spec, err := d.loginSpec(server, sender)
	if err == nil {
		err = d.current().NeedServer(server, sender)
	}
	if err != nil {
		return err
	}
	return upstream.Login(ctx, spec, show)
}

// Logout deletes what Login stored.
func (d *Door) Logout(server, sender string) error {
	spec, err := d.loginSpec(server, sender)
	if err != nil {
		return err
	}
	return upstream.Logout(spec)
}

// ForgetLogins deletes the logins of everyone who may use a server.
func (d *Door) ForgetLogins(server string) error {
	c := d.current()
	err := upstream.Logout(d.launchFor(c, server, "", "").Spec)
	for sender := range c.MCP.Servers[server].Senders {
		err = errors.Join(err, upstream.Logout(d.launchFor(c, server, sender, "").Spec))
	}
	return err
}

// HasLogin reports whether Login has stored something. It may have expired.
func (d *Door) HasLogin(server, sender string) bool {
	spec, err := d.loginSpec(server, sender)
	return err == nil && upstream.HasLogin(spec)
}

func (d *Door) loginSpec(server, sender string) (upstream.Spec, error) {
	c := d.current()
	spec, senders := d.launchFor(c, server, sender, "").Spec, c.MCP.Servers[server].Senders
	switch _, known := senders[sender]; {
	case spec.OAuth == nil:
		return spec, config.Errorf(`MCP server %s does not use OAuth; give it a url and auth: "oauth"`, server)
	case senders == nil && sender != "":
		return spec, config.Errorf("MCP server %s has one login for everyone; leave out --sender", server)
	case senders != nil && !known:
		return spec, config.Errorf("MCP server %s has a login for each of its senders; name one of them with --sender", server)
	}
	return spec, nil
}
