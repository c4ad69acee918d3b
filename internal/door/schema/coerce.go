package schema

import (
	"encoding/json"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"spoor/internal/lib/json5"
	"spoor/internal/lib/plainjson"
)

// Coerce converts arguments of the wrong type as the schema directs, where nothing is lost by it.
// What it cannot convert it leaves for Problems to name. Unchanged arguments come back byte for byte.
func (s *Schema) Coerce(args json.RawMessage) (out json.RawMessage, changed bool) {
	if isAbsent(args) {
		return json.RawMessage("{}"), true
	}
	given, ok := decode(args)
	c, err := s.newCheck(args)
	if !ok || err != nil {
		return args, false
	}
	value := given
	for text, packed := value.(string); packed; text, packed = value.(string) {
		value, _ = decode([]byte(text))
		if isAbsent([]byte(text)) {
			value = object{}
		}
	}
	if _, isObject := value.(object); !isObject {
		return args, false
	}
	value = c.coerce(c.root, value, 0)
	if c.exhausted() || reflect.DeepEqual(value, given) {
		return args, false
	}
	return plainjson.Of(value), true
}

// coerce returns a converted copy, and leaves the value as it was.
func (c *check) coerce(n *node, value any, depth int) any {
	c.steps--
	if n == nil || c.exhausted() || depth > json5.MaxDepth {
		return value
	}
	for _, part := range n.conjuncts() {
		value = convert(value, part.accepted())
		switch v := value.(type) {
		case object:
			value = c.coerceMembers(n, part, v, depth)
		case []any:
			items := make([]any, len(v))
			for i, item := range v {
				items[i] = c.coerce(part.item(i), item, depth+1)
			}
			value = items
		}
		value = c.coerceToAny(part.alternatives(), value, depth)
	}
	return value
}

func (c *check) coerceMembers(whole, part *node, members object, depth int) object {
	out := make(object, len(members))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		property := part.member(name)
		value := c.coerce(property, members[name], depth+1)
		if property == nil || !c.isPlaceholder(property, value) || slices.Contains(merged{parts: whole.conjuncts()}.required(), name) {
			out[name] = value
		}
	}
	return out
}

// isPlaceholder reports whether a value that the property rejects, such as null or "None", means that the model omitted it.
func (c *check) isPlaceholder(property *node, value any) bool {
	if text, isText := value.(string); isText {
		types := merged{parts: property.conjuncts()}.types()
		return (text == "" || text == "null" || text == "None") && types != nil && !slices.Contains(types, "string")
	}
	return value == nil && !c.valid(property, nil)
}

// coerceToAny prefers an alternative that takes the value as it is.
func (c *check) coerceToAny(branches []*node, value any, depth int) any {
	for _, branch := range branches {
		if c.valid(branch, value) {
			return c.coerce(branch, value, depth)
		}
	}
	for _, branch := range branches {
		if converted := c.coerce(branch, value, depth); c.valid(branch, converted) {
			return converted
		}
	}
	return value
}

// convert reads a string as the JSON that it holds, and writes 10.0 as 10, if the types ask for that.
func convert(value any, types []string) any {
	if text, isText := value.(string); isText && types != nil && !slices.Contains(types, "string") {
		text = strings.TrimSpace(text)
		switch text {
		case "True", "False", "TRUE", "FALSE":
			text = strings.ToLower(text)
		case "None":
			text = "null"
		}
		if inner, ok := decode([]byte(text)); ok {
			inner = wholeNumber(inner, types)
			if hasType(inner, types) {
				return inner
			}
		}
	}
	return wholeNumber(value, types)
}

func wholeNumber(value any, types []string) any {
	number, _ := value.(json.Number)
	if !strings.ContainsAny(string(number), ".eE") || !slices.Contains(types, "integer") || slices.Contains(types, "number") {
		return value
	}
	// A long exponent would be written out as that many digits.
	if _, exponent, _ := strings.Cut(strings.ToLower(string(number)), "e"); len(exponent) > 3 || len(number) > 100 {
		return value
	}
	if exact, ok := new(big.Rat).SetString(string(number)); ok && exact.IsInt() {
		return json.Number(exact.Num().String())
	}
	return value
}

func hasType(value any, types []string) bool {
	name := typeOf(value)
	return slices.Contains(types, name) || name == "integer" && slices.Contains(types, "number")
}

func typeOf(value any) string {
	switch v := value.(type) {
	case bool:
		return "boolean"
	case string:
		return "string"
	case []any:
		return "array"
	case object:
		return "object"
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			return "number"
		}
		return "integer"
	}
	return "null"
}
