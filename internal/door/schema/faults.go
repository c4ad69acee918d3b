package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	maxFaults     = 30
	describeDepth = 2
)

// Faults names what is wrong with the arguments, in words from which a model can correct them: first
// what is missing, then by name. It stops at maxFaults. Nil means that the original schema accepts them.
func (s *Schema) Faults(args json.RawMessage) []string {
	value, _ := decode(args)
	if _, isObject := value.(object); !isObject {
		return []string{"the arguments must be a JSON object"}
	}
	c, err := s.newCheck(args)
	if err != nil {
		return []string{"the arguments cannot be checked, since the tool's schema is faulty: " + err.Error()}
	}
	if c.valid(c.root, value) {
		return nil
	}
	if c.exhausted() {
		return []string{"the arguments are nested too deeply to be checked; send simpler ones"}
	}
	r := report{check: c}
	r.explain(c.root, value, "")
	return r.faults
}

type report struct {
	*check
	faults []string
	// found counts faults that were found twice, too.
	found int
}

func (r *report) add(format string, args ...any) {
	r.found++
	if fault := fmt.Sprintf(format, args...); len(r.faults) < maxFaults && !slices.Contains(r.faults, fault) {
		r.faults = append(r.faults, fault)
	}
}

func (r *report) fails(n *node, value any) bool {
	return n != nil && len(r.faults) < maxFaults && !r.valid(n, value) && !r.exhausted()
}

// explain adds at least one fault for a value that does not meet n.
func (r *report) explain(n *node, value any, path string) {
	before := r.found
	for _, part := range n.conjuncts() {
		if part.types == nil || hasType(value, part.types) {
			r.explainInside(n, part, value, path)
		}
	}
	switch wanted := r.describe(n, describeDepth); {
	case r.found > before:
	case n.never:
		r.add("%s is not allowed; leave it out", path)
	case wanted == "a value" || path == "" && !strings.Contains(wanted, ","):
		r.add("the tool's schema does not allow %s as given", cmp.Or(path, "the arguments"))
	default:
		r.add("%s must be %s, not %s", cmp.Or(path, "the arguments"), wanted, glimpse(value))
	}
}

func (r *report) explainInside(whole, part *node, value any, path string) {
	switch v := value.(type) {
	case object:
		r.explainMembers(whole, part, v, path)
	case []any:
		for i, item := range v {
			if r.fails(part.item(i), item) {
				r.explain(part.item(i), item, fmt.Sprintf("%s[%d]", path, i))
			}
		}
	default:
		return
	}
	if condition := part.under("if"); condition != nil {
		keyword := "else"
		if r.valid(condition[0], value) {
			keyword = "then"
		}
		r.explainAlternatives(whole, part.under(keyword), value, path)
	}
	r.explainAlternatives(whole, part.alternatives(), value, path)
}

func (r *report) explainMembers(whole, part *node, members object, path string) {
	needed := slices.Clone(part.required)
	for _, m := range part.dependencies() {
		if _, given := members[m.Key]; given {
			needed = append(needed, texts(m.Value)...)
		}
	}
	for _, name := range needed {
		if _, given := members[name]; !given {
			r.add("%s is required: %s", join(path, name), r.describe(whole.declared(name), describeDepth))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		switch property := part.member(name); {
		case !r.fails(property, members[name]):
		case property.never:
			var known []string
			for _, e := range (merged{parts: whole.conjuncts()}).properties() {
				known = append(known, e.name)
			}
			r.add("%s is not a known name; leave it out (known: %s)", join(path, name), cmp.Or(list(known, ", "), "none"))
		default:
			r.explain(property, members[name], join(path, name))
		}
	}
}

// explainAlternatives says what each alternative of the value's type still lacks, when none is met.
func (r *report) explainAlternatives(whole *node, branches []*node, value any, path string) {
	if slices.ContainsFunc(branches, func(branch *node) bool { return !r.fails(branch, value) }) {
		return
	}
	var ways [][]string
	for _, branch := range branches {
		if types := (merged{parts: branch.conjuncts()}).types(); types == nil || hasType(value, types) {
			// The branch may require what only its parent declares.
			joint := &node{Value: branch.Value, edges: []edge{{keyword: "allOf", to: branch}, {keyword: "allOf", to: whole}}}
			way := report{check: r.check}
			for _, part := range branch.conjuncts() {
				way.explainInside(joint, part, value, path)
			}
			if way.faults != nil {
				ways = append(ways, way.faults)
			}
		}
	}
	var options []string
	for _, way := range ways {
		if len(ways) == 1 {
			for _, fault := range way {
				r.add("%s", fault)
			}
			return
		}
		options = append(options, fmt.Sprintf("%.300s", strings.Join(way, ", and ")))
	}
	if options != nil {
		r.add("either %s", list(options, "; or "))
	}
}

func join(path, name string) string {
	return strings.TrimPrefix(fmt.Sprintf("%s.%.80s", path, name), ".")
}

// glimpse shows a short value as it is, and of a long one the type.
func glimpse(value any) string {
	if text := encode(value); len(text) <= 60 {
		return string(text)
	}
	return "the " + typeOf(value) + " that was given"
}
