package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"spoor/internal/lib/plainjson"
)

const (
	maxFaults     = 30
	describeDepth = 2
)

// Problems names what is wrong with the arguments, in words from which a model can correct them: first
// what is missing, then by name. It stops at maxFaults. Nil means that the original schema accepts them.
func (s *Schema) Problems(args json.RawMessage) []string {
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
	x := explainer{check: c}
	x.explain(c.root, value, "")
	return x.faults
}

// explainer collects the faults of one value.
type explainer struct {
	*check
	faults []string
	// found also counts the duplicates that faults leaves out.
	found int
}

func (x *explainer) add(format string, args ...any) {
	x.found++
	if fault := fmt.Sprintf(format, args...); len(x.faults) < maxFaults && !slices.Contains(x.faults, fault) {
		x.faults = append(x.faults, fault)
	}
}

func (x *explainer) fails(n *node, value any) bool {
	return n != nil && len(x.faults) < maxFaults && !x.valid(n, value) && !x.exhausted()
}

// explain adds at least one fault for a value that does not meet n.
func (x *explainer) explain(n *node, value any, path string) {
	before := x.found
	for _, part := range n.conjuncts() {
		if part.types == nil || hasType(value, part.types) {
			x.explainInside(n, part, value, path)
		}
	}
	switch wanted := x.describe(n, describeDepth); {
	case x.found > before:
	case n.never:
		x.add("%s is not allowed; leave it out", path)
	case wanted == "a value" || path == "" && !strings.Contains(wanted, ","):
		x.add("the tool's schema does not allow %s as given", cmp.Or(path, "the arguments"))
	default:
		x.add("%s must be %s, not %s", cmp.Or(path, "the arguments"), wanted, preview(value))
	}
}

func (x *explainer) explainInside(whole, part *node, value any, path string) {
	switch v := value.(type) {
	case object:
		x.explainMembers(whole, part, v, path)
	case []any:
		for i, item := range v {
			if x.fails(part.item(i), item) {
				x.explain(part.item(i), item, fmt.Sprintf("%s[%d]", path, i))
			}
		}
	default:
		return
	}
	if condition := part.under("if"); condition != nil {
		keyword := "else"
		if x.valid(condition[0], value) {
			keyword = "then"
		}
		x.explainAlternatives(whole, part.under(keyword), value, path)
	}
	x.explainAlternatives(whole, part.alternatives(), value, path)
}

func (x *explainer) explainMembers(whole, part *node, members object, path string) {
	needed := slices.Clone(part.required)
	for _, m := range part.dependencies() {
		if _, given := members[m.Key]; given {
			needed = append(needed, texts(m.Value)...)
		}
	}
	for _, name := range needed {
		if _, given := members[name]; !given {
			x.add("%s is required: %s", join(path, name), x.describe(whole.declared(name), describeDepth))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		switch property := part.member(name); {
		case !x.fails(property, members[name]):
		case property.never:
			var known []string
			for _, e := range (merged{parts: whole.conjuncts()}).properties() {
				known = append(known, e.name)
			}
			x.add("%s is not a known name; leave it out (known: %s)", join(path, name), cmp.Or(list(known, ", "), "none"))
		default:
			x.explain(property, members[name], join(path, name))
		}
	}
}

// explainAlternatives says what each alternative of the value's type still lacks, when none is met.
func (x *explainer) explainAlternatives(whole *node, branches []*node, value any, path string) {
	if slices.ContainsFunc(branches, func(branch *node) bool { return !x.fails(branch, value) }) {
		return
	}
	var ways [][]string
	for _, branch := range branches {
		if types := (merged{parts: branch.conjuncts()}).types(); types == nil || hasType(value, types) {
			// The branch may require what only its parent declares.
			joint := &node{Value: branch.Value, edges: []edge{{keyword: "allOf", to: branch}, {keyword: "allOf", to: whole}}}
			way := explainer{check: x.check}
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
				x.add("%s", fault)
			}
			return
		}
		options = append(options, fmt.Sprintf("%.300s", strings.Join(way, ", and ")))
	}
	if options != nil {
		x.add("either %s", list(options, "; or "))
	}
}

func join(path, name string) string {
	return strings.TrimPrefix(fmt.Sprintf("%s.%.80s", path, name), ".")
}

// preview returns a short value as JSON, and only the type of a long one.
func preview(value any) string {
	if text := plainjson.Of(value); len(text) <= 60 {
		return string(text)
	}
	return "the " + typeOf(value) + " that was given"
}
