package schema

import (
	"slices"

	"spoor/internal/lib/json5"
)

// under returns the subschemas under the keywords.
func (n *node) under(keywords ...string) (found []*node) {
	for _, e := range n.edges {
		if slices.Contains(keywords, e.keyword) {
			found = append(found, e.to)
		}
	}
	return found
}

// conjuncts returns n and every subschema that a value must meet along with it.
func (n *node) conjuncts() []*node {
	all := []*node{n}
	for _, part := range n.under("allOf") {
		all = append(all, part.conjuncts()...)
	}
	return all
}

func (n *node) alternatives() []*node { return n.under("anyOf", "oneOf") }

// declared returns the schema of a property that n or one of its conjuncts declares, or nil.
func (n *node) declared(name string) *node {
	for _, part := range n.conjuncts() {
		for _, e := range part.edges {
			if e.keyword == "properties" && e.name == name {
				return e.to
			}
		}
	}
	return nil
}

// member returns the schema that n itself has for an object's member, or nil.
func (n *node) member(name string) *node {
	var other *node
	for _, e := range n.edges {
		switch {
		case e.keyword == "properties" && e.name == name, e.keyword == "patternProperties" && matches(e.name, name):
			return e.to
		case e.keyword == "additionalProperties":
			other = e.to
		}
	}
	return other
}

// item returns the schema that n itself has for a list's item, or nil.
func (n *node) item(index int) *node {
	if all := append(n.under("prefixItems"), n.under("items")...); len(all) > 0 && (index < len(all) || n.under("items") != nil) {
		return all[min(index, len(all)-1)]
	}
	return nil
}

// choices returns the values of const or enum, or nil.
func (n *node) choices() []*json5.Value {
	if only := n.Get("const"); only != nil {
		return []*json5.Value{only}
	}
	if list := n.Get("enum"); list != nil {
		return list.Items
	}
	return nil
}

// accepted returns the declared types, or else those of the choices. Nil means any.
func (n *node) accepted() []string {
	if n.types != nil {
		return n.types
	}
	var types []string
	for _, choice := range n.choices() {
		name := map[json5.Kind]string{
			json5.Null: "null", json5.Bool: "boolean", json5.Number: "number", json5.String: "string", json5.Array: "array", json5.Object: "object",
		}[choice.Kind]
		if !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types
}

// number returns a numeric keyword as draft 2020-12 means it, or nil. In draft 4 a flag makes a bound exclusive.
func (n *node) number(keyword string) *json5.Value {
	v := n.Get(keyword)
	for _, pair := range [][2]string{{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}} {
		if flag := n.Get(pair[1]); flag != nil && flag.Bool {
			switch keyword {
			case pair[0]:
				v = nil
			case pair[1]:
				v = n.Get(pair[0])
			}
		}
	}
	if !is(v, json5.Number) {
		return nil
	}
	return v
}

func (n *node) text(keyword string) string {
	if v := n.Get(keyword); is(v, json5.String) {
		return v.Text
	}
	return ""
}

func (n *node) flag(keyword string) bool {
	v := n.Get(keyword)
	return v != nil && v.Bool
}

// merged is a subschema with its references and allOf folded in.
type merged struct {
	parts      []*node
	references int
	shallow    bool
}

func (n *node) refers() bool {
	return slices.ContainsFunc(n.edges, func(e edge) bool { return e.reference })
}

func (m merged) types() []string {
	for _, part := range m.parts {
		if part.types != nil {
			return part.types
		}
	}
	if m.parts[0].Get("const") != nil {
		return m.parts[0].accepted()
	}
	return nil
}

// under leaves out subschemas that nothing can meet.
func (m merged) under(keywords ...string) (found []*node) {
	for _, part := range m.parts {
		found = append(found, slices.DeleteFunc(part.under(keywords...), func(n *node) bool { return n.never })...)
	}
	return found
}

// properties returns the first declaration of each name that may be given.
func (m merged) properties() (found []edge) {
	seen := map[string]bool{}
	for _, part := range m.parts {
		for _, e := range part.edges {
			if e.keyword == "properties" && !seen[e.name] && !e.to.never {
				found, seen[e.name] = append(found, e), true
			}
		}
	}
	return found
}

func (m merged) required() (names []string) {
	seen := map[string]bool{}
	for _, part := range m.parts {
		for _, name := range part.required {
			if !seen[name] {
				names, seen[name] = append(names, name), true
			}
		}
	}
	return names
}
