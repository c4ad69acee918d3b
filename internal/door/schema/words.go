package schema

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	maxListed    = 20
	maxNoteBytes = 120
)

var typeWords = map[string]string{
	"string": "a string", "number": "a number", "integer": "an integer", "array": "an array", "object": "an object",
	"boolean": "a boolean (true or false)", "null": "null",
}

var limitWords = [...]struct{ keyword, words string }{
	{"minimum", "at least %s"}, {"exclusiveMinimum", "more than %s"}, {"maximum", "at most %s"}, {"exclusiveMaximum", "less than %s"},
	{"multipleOf", "a multiple of %s"}, {"minLength", "length at least %s"}, {"maxLength", "length at most %s"},
	{"minItems", "%s or more items"}, {"maxItems", "at most %s items"}, {"minProperties", "%s or more keys"}, {"maxProperties", "at most %s keys"},
}

// limits describes n's constraints other than its type.
func (n *node) limits() (notes []string) {
	for _, limit := range limitWords {
		// Generators write the range of a machine word, which tells a model nothing.
		if v := n.number(limit.keyword); v != nil && math.Abs(v.Number) < math.MaxInt32 {
			notes = append(notes, fmt.Sprintf(limit.words, v.Text))
		}
	}
	if n.flag("uniqueItems") {
		notes = append(notes, "no duplicates")
	}
	if format := n.text("format"); format != "" && slices.Contains(n.types, "string") {
		notes = append(notes, "format "+format)
	}
	if pattern := n.text("pattern"); pattern != "" && len(pattern) <= maxNoteBytes {
		notes = append(notes, "matching "+pattern)
	}
	return notes
}

// describe says what a value has to be, such as "an integer, at least 1". Depth is how far it looks inside.
func (g *graph) describe(n *node, depth int) string {
	if n == nil || depth < 0 {
		return "a value"
	}
	var kind string
	var limits []string
	for _, part := range n.conjuncts() {
		if kind == "" {
			kind = g.kind(part, depth)
		}
		limits = append(limits, part.limits()...)
	}
	return strings.Join(append([]string{cmp.Or(kind, "a value")}, limits...), ", ")
}

func (g *graph) kind(n *node, depth int) string {
	var words []string
	if choices := n.choices(); choices != nil {
		for _, choice := range choices {
			words = append(words, string(g.raw(choice)))
		}
		if len(words) == 1 {
			return words[0]
		}
		return "one of " + list(words, ", ")
	}
	for _, name := range n.types {
		word := typeWords[name]
		if item := n.item(0); name == "array" && item != nil && depth > 0 && n.under("prefixItems") == nil {
			word += " (each item " + g.describe(item, depth-1) + ")"
		}
		if name == "object" && n.required != nil {
			word += " with " + list(n.required, " and ")
		}
		words = append(words, word)
	}
	if branches := n.alternatives(); words == nil {
		for _, branch := range branches[:min(len(branches), maxListed+1)] {
			words = append(words, g.describe(branch, depth-1))
		}
	}
	return list(slices.Compact(words), " or ")
}

func list(words []string, separator string) string {
	if len(words) > maxListed {
		return strings.Join(words[:maxListed], separator) + separator + "others"
	}
	return strings.Join(words, separator)
}
