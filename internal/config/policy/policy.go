// Package policy decides which tools may be listed and called. It does no I/O.
//
// A rule is a tool's name, a pattern with *, or a group such as group:memory. A [Layer] holds the allow and deny rules
// of one place in the config. A [Policy] is all the layers that apply to one agent, model and sender, and a [Tool] has
// to pass every one. A [Cap] narrows that further for a single turn.
package policy

import (
	"slices"
	"strings"
)

// Tool is what rules are matched against.
type Tool struct {
	// Name is the published name, such as devbench__read_file.
	Name string
	// Server is the safe name of the MCP server that has the tool, or "" for one of Spoor's own.
	Server string
	// ReadsProject marks the built-in file server's tools.
	ReadsProject bool
}

// Layer is one set of rules. An empty Allow restricts nothing.
type Layer struct {
	// Origin names the layer's place in the config.
	Origin      string
	Allow, Deny []string
}

// Policy is a stack of layers. A tool has to pass every one, so a layer can only narrow.
type Policy []Layer

// Allows reports whether the tool may be listed and called.
func (p Policy) Allows(tool Tool) bool { return p.DenyReason(tool) == "" }

// DenyReason names the rule that denies the tool, or returns "".
func (p Policy) DenyReason(tool Tool) string {
	for _, layer := range p {
		for _, rule := range layer.Deny {
			if matches(rule, tool) || tool.ReadsProject && deniesFileReading(rule) {
				return layer.Origin + ".deny has " + rule
			}
		}
		if len(layer.Allow) > 0 && !MatchesAny(layer.Allow, tool) {
			return layer.Origin + " does not allow it"
		}
	}
	return ""
}

// KeepsOut names the rule that denies every tool which a server could have, or returns "".
func (p Policy) KeepsOut(server string) string {
	prefix := strings.ToLower(server) + "__"
	coversAll := func(rule string) bool {
		rule = normal(rule)
		return isServerGroup(rule) || strings.HasSuffix(rule, "*") && Glob(rule, prefix)
	}
	coversSome := func(rule string) bool {
		head, _, wild := strings.Cut(normal(rule), "*")
		return isServerGroup(head) || strings.HasPrefix(head, prefix) || wild && strings.HasPrefix(prefix, head)
	}
	for _, layer := range p {
		if i := slices.IndexFunc(layer.Deny, coversAll); i >= 0 {
			return layer.Origin + ".deny has " + layer.Deny[i]
		} else if len(layer.Allow) > 0 && !slices.ContainsFunc(layer.Allow, coversSome) {
			return layer.Origin + " does not allow them"
		}
	}
	return ""
}

// Rules returns every rule of every layer.
func (p Policy) Rules() []string {
	var rules []string
	for _, layer := range p {
		rules = slices.Concat(rules, layer.Allow, layer.Deny)
	}
	return rules
}

// Cap is one turn's own limit. Unlike a layer's Allow, an empty Cap permits nothing; a nil one permits everything.
type Cap []string

// Permits reports whether the turn may call the tool.
func (c Cap) Permits(tool Tool) bool { return c == nil || MatchesAny(c, tool) }

// Principal is who a request is made for: the owner, or one sender. The zero value is nobody, and has no rights.
type Principal struct {
	owner  bool
	sender string
}

// Owner returns the person who runs Spoor.
func Owner() Principal { return Principal{owner: true} }

// Sender returns someone whom the owner gave a gateway token. Without a name it is nobody.
func Sender(name string) Principal { return Principal{sender: name} }

// SenderOrOwner reads a name from the record or a flag, where the owner has none.
func SenderOrOwner(name string) Principal { return Principal{owner: name == "", sender: name} }

// IsOwner reports whether p is the owner.
func (p Principal) IsOwner() bool { return p.owner }

// IsNobody reports whether p is the zero value.
func (p Principal) IsNobody() bool { return p == Principal{} }

// Name returns a sender's name, and "" for anyone else. It must not decide a right.
func (p Principal) Name() string { return p.sender }

// Label is how the record names p: owner, sender:NAME, or "" for nobody.
func (p Principal) Label() string {
	switch {
	case p.owner:
		return "owner"
	case p.sender != "":
		return "sender:" + p.sender
	}
	return ""
}
