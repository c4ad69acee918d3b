package schema

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"spoor/internal/lib/json5"
	"spoor/internal/lib/plainjson"
)

type object = map[string]any

// validator checks a value against any node. The library stops at its first fault and validates only against
// a root, so it is given a root in which each node is a property, named by its id.
type validator struct {
	*graph
	resolved *jsonschema.Resolved
}

func newValidator(source []byte) (*validator, error) {
	g, err := parse(source)
	if err != nil {
		return nil, err
	}
	root := &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{}}
	for _, n := range g.nodes {
		part := &jsonschema.Schema{}
		if err := json.Unmarshal(plainjson.Of(n.draft2020()), part); err != nil {
			return nil, err
		}
		for _, choice := range n.choices() { // set here, since the library would round big integers
			value, _ := decode(g.raw(choice))
			part.Enum = append(part.Enum, native(value))
		}
		if part.Enum != nil && n.flag("nullable") {
			part.Enum = append(part.Enum, nil)
		}
		root.Properties[strconv.Itoa(n.id)] = part
	}
	resolved, err := root.Resolve(nil)
	return &validator{g, resolved}, err
}

// draft2020 writes n in draft 2020-12, with references in place of its subschemas.
func (n *node) draft2020() any {
	if n.never {
		return false
	}
	out := n.assertions()
	for _, e := range n.edges {
		to := object{"$ref": "#/properties/" + strconv.Itoa(e.to.id)}
		switch e.keyword {
		case "allOf", "anyOf", "oneOf", "prefixItems":
			others, _ := out[e.keyword].([]any)
			out[e.keyword] = append(others, to)
		case "properties", "dependentSchemas":
			put(out, e.keyword, e.name, to)
		case "patternProperties":
			if pattern, ok := goPattern(e.name); ok {
				put(out, e.keyword, pattern, to)
			} else { // any name may be one that it allows
				put(out, e.keyword, "", true)
			}
		default:
			out[e.keyword] = to
		}
	}
	return out
}

func (n *node) assertions() object {
	out := object{"uniqueItems": n.flag("uniqueItems"), "required": n.required}
	if n.types != nil {
		out["type"] = n.types
	}
	if pattern := n.text("pattern"); pattern != "" {
		out["allOf"] = patternRules(pattern)
	}
	for _, keyword := range []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"} {
		if v := n.number(keyword); v != nil && !math.IsInf(v.Number, 0) {
			out[keyword] = v.Number
		}
	}
	// The library divides in binary, by which 0.07 is no multiple of 0.01.
	if v := n.number("multipleOf"); v != nil && v.Number > 0 && math.Mod(v.Number*1024, 1) == 0 {
		out["multipleOf"] = v.Number
	}
	for _, keyword := range []string{"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains"} {
		if v := n.number(keyword); v != nil && v.Number >= 0 {
			out[keyword] = int(min(v.Number, math.MaxInt32))
		}
	}
	for _, m := range n.dependencies() {
		put(out, "dependentRequired", m.Key, texts(m.Value))
	}
	return out
}

// dependencies returns, by property, the lists of properties that must come with it.
func (n *node) dependencies() (found []json5.Member) {
	for _, keyword := range []string{"dependencies", "dependentRequired"} {
		if v := n.Get(keyword); v != nil {
			found = append(found, v.Members...)
		}
	}
	return slices.DeleteFunc(found, func(m json5.Member) bool { return texts(m.Value) == nil })
}

func put(out object, keyword, name string, value any) {
	if out[keyword] == nil {
		out[keyword] = object{}
	}
	out[keyword].(object)[name] = value
}

// native copies a value with its numbers as the library wants them.
func native(value any) any {
	switch v := value.(type) {
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return whole
		}
		if whole, err := strconv.ParseUint(string(v), 10, 64); err == nil {
			return whole
		}
		number, _ := v.Float64()
		return max(-math.MaxFloat64, min(number, math.MaxFloat64))
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = native(item)
		}
		return out
	case object:
		out := make(object, len(v))
		for name, member := range v {
			out[name] = native(member)
		}
		return out
	}
	return value
}

// check is one use of a validator. Alternatives inside alternatives can take exponential time, so it has a budget of steps.
type check struct {
	*validator
	steps int
}

func (s *Schema) newCheck(args []byte) (*check, error) {
	v, err := s.validator()
	return &check{v, 100_000 + 16*len(args)}, err
}

func (c *check) exhausted() bool { return c.steps < 0 }

// valid reports whether the value meets n. It is false once the budget is spent.
func (c *check) valid(n *node, value any) bool {
	c.charge(n, value, 0)
	return !c.exhausted() && c.resolved.Validate(object{strconv.Itoa(n.id): native(value)}) == nil
}

// charge takes from the budget the most steps that validation can need.
func (c *check) charge(n *node, value any, depth int) {
	c.steps--
	if depth > json5.MaxDepth {
		c.steps = -1
	}
	members, _ := value.(object)
	items, _ := value.([]any)
	for _, e := range n.edges {
		switch {
		case c.exhausted():
			return
		case e.inPlace():
			c.charge(e.to, value, depth)
		case e.keyword == "properties":
			if member, given := members[e.name]; given {
				c.charge(e.to, member, depth+1)
			}
		case strings.HasPrefix(e.keyword, "property") || strings.HasSuffix(e.keyword, "Properties"):
			for name, member := range members {
				if e.keyword != "additionalProperties" || n.member(name) == e.to {
					c.charge(e.to, member, depth+1)
				}
			}
		default:
			for _, item := range items {
				c.charge(e.to, item, depth+1)
			}
		}
	}
}
