package schema

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"spoor/internal/lib/json5"
)

// graph is a schema with its references resolved and the drafts' differences removed.
type graph struct {
	source []byte
	root   *node
	nodes  []*node

	document *json5.Value
	byValue  map[*json5.Value]*node
	anchors  map[string]*json5.Value
}

// node is one subschema. A keyword of the wrong type counts as absent.
type node struct {
	*json5.Value
	id       int
	never    bool // the schema is false, so no value meets it
	types    []string
	required []string
	edges    []edge
}

// edge leads to a subschema, under a keyword of draft 2020-12. A reference is an allOf.
type edge struct {
	keyword, name string
	reference     bool
	to            *node
}

// inPlace reports whether the subschema applies to the same value as its parent.
func (e edge) inPlace() bool {
	return slices.Contains([]string{"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"}, e.keyword)
}

func parse(source []byte) (*graph, error) {
	document, err := json5.Parse(source)
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		return nil, fmt.Errorf("the schema cannot be read: %s", syntax.Message)
	}
	if !isSchema(document) {
		return nil, fmt.Errorf("the schema is %s, not an object", document.Kind)
	}
	g := &graph{source: source, document: document, byValue: map[*json5.Value]*node{}}
	g.root = g.node(document)
	for i := 0; i != len(g.nodes); i++ { // reading a node adds those that it leads to
		if len(g.nodes) > maxNodes {
			return nil, fmt.Errorf("the schema has more than %d parts", maxNodes)
		}
		if err := g.read(g.nodes[i]); err != nil {
			return nil, err
		}
	}
	weights, total := make([]int, len(g.nodes)), 0
	for _, n := range g.nodes {
		total += n.weigh(weights)
		if weights[n.id] > maxNodes || total > 10*maxNodes {
			return nil, errors.New("the schema's references go round in a circle, or multiply without bound")
		}
	}
	return g, nil
}

func isSchema(v *json5.Value) bool { return is(v, json5.Object) || is(v, json5.Bool) }

func is(v *json5.Value, kind json5.Kind) bool { return v != nil && v.Kind == kind }

func (g *graph) node(v *json5.Value) *node {
	if g.byValue[v] == nil {
		g.byValue[v] = &node{Value: v, id: len(g.nodes), never: v.Kind == json5.Bool && !v.Bool}
		g.nodes = append(g.nodes, g.byValue[v])
	}
	return g.byValue[v]
}

func (g *graph) raw(v *json5.Value) []byte { return g.source[v.Start:v.End] }

func (g *graph) read(n *node) error {
	n.types = typesOf(n.Value)
	n.required = texts(n.Get("required"))
	for _, m := range n.Members {
		switch m.Key {
		case "$ref", "$dynamicRef", "$recursiveRef":
			if m.Value.Kind != json5.String {
				return fmt.Errorf("the schema has a reference that is %s, not a string", m.Value.Kind)
			}
			target, err := g.resolve(m.Value.Text)
			if err != nil {
				return err
			}
			n.edges = append(n.edges, edge{keyword: "allOf", reference: true, to: g.node(target)})
		case "allOf", "anyOf", "oneOf", "prefixItems":
			g.linkEach(n, m.Key, m.Value)
		case "properties", "patternProperties", "dependentSchemas":
			g.linkNamed(n, m.Key, m.Value)
		case "dependencies":
			g.linkNamed(n, "dependentSchemas", m.Value)
		case "items":
			g.link(n, "items", "", m.Value)
			g.linkEach(n, "prefixItems", m.Value)
		case "additionalItems":
			if is(n.Get("items"), json5.Array) {
				g.link(n, "items", "", m.Value)
			}
		case "not", "if", "then", "else", "contains", "propertyNames", "additionalProperties", "unevaluatedProperties", "unevaluatedItems":
			g.link(n, m.Key, "", m.Value)
		}
	}
	return nil
}

func (g *graph) link(n *node, keyword, name string, v *json5.Value) {
	if isSchema(v) {
		n.edges = append(n.edges, edge{keyword: keyword, name: name, to: g.node(v)})
	}
}

func (g *graph) linkEach(n *node, keyword string, list *json5.Value) {
	for _, item := range list.Items {
		g.link(n, keyword, "", item)
	}
}

func (g *graph) linkNamed(n *node, keyword string, object *json5.Value) {
	for _, m := range object.Members {
		if keyword == "properties" && !isSchema(m.Value) { // a malformed schema still declares the name
			m.Value = &json5.Value{Kind: json5.Object}
		}
		g.link(n, keyword, m.Key, m.Value)
		if flag := m.Value.Get("required"); keyword == "properties" && flag != nil && flag.Bool && !slices.Contains(n.required, m.Key) {
			n.required = append(n.required, m.Key)
		}
	}
}

func typesOf(v *json5.Value) []string {
	types := texts(v.Get("type"))
	if is(v.Get("type"), json5.String) {
		types = []string{v.Get("type").Text}
	}
	for _, name := range types {
		if typeWords[name] == "" {
			return nil
		}
	}
	if nullable := v.Get("nullable"); types != nil && nullable != nil && nullable.Bool && !slices.Contains(types, "null") {
		types = append(types, "null")
	}
	return types
}

// texts returns the distinct strings of a list.
func texts(list *json5.Value) (out []string) {
	if list == nil {
		return nil
	}
	seen := map[string]bool{}
	for _, item := range list.Items {
		if item.Kind == json5.String && !seen[item.Text] {
			out, seen[item.Text] = append(out, item.Text), true
		}
	}
	return out
}

// resolve finds a reference's target inside the document.
func (g *graph) resolve(ref string) (*json5.Value, error) {
	base, fragment, _ := strings.Cut(ref, "#")
	target := g.document
	if base != "" {
		target = g.anchor(base)
		if target == nil {
			return nil, fmt.Errorf("the schema refers to %.200q, which is outside it", ref)
		}
	}
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	steps := strings.Split(fragment, "/")
	if steps[0] != "" {
		target = g.anchor("#" + fragment)
	}
	for _, step := range steps[1:] {
		if i, err := strconv.Atoi(step); err == nil && is(target, json5.Array) && i >= 0 && i < len(target.Items) {
			target = target.Items[i]
		} else {
			target = target.Get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	if !isSchema(target) {
		return nil, fmt.Errorf("the schema refers to %.200q, which it does not define", ref)
	}
	return target, nil
}

func (g *graph) anchor(name string) *json5.Value {
	if g.anchors == nil {
		g.anchors = map[string]*json5.Value{}
		g.collectAnchors(g.document)
	}
	return g.anchors[name]
}

func (g *graph) collectAnchors(v *json5.Value) {
	for _, item := range v.Items {
		g.collectAnchors(item)
	}
	for _, m := range v.Members {
		name := strings.TrimSuffix(m.Value.Text, "#")
		switch m.Key {
		case "$id", "id":
			g.anchors[name] = cmp.Or(g.anchors[name], v)
		case "$anchor", "$dynamicAnchor":
			g.anchors["#"+name] = cmp.Or(g.anchors["#"+name], v)
		}
		g.collectAnchors(m.Value)
	}
}

// weigh counts the subschemas that apply to one value. A cycle counts as too many.
func (n *node) weigh(weights []int) int {
	if weights[n.id] == 0 {
		weights[n.id] = maxNodes + 1
		weight := 1
		for _, e := range n.edges {
			if e.inPlace() {
				weight = min(weight+e.to.weigh(weights), maxNodes+1)
			}
		}
		weights[n.id] = weight
	}
	return weights[n.id]
}
