package schema

import "slices"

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
		for _, n := range part.under(keywords...) {
			if !n.never {
				found = append(found, n)
			}
		}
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
