package codesearch

import (
	"slices"
	"strings"
)

// wish is what kind of declaration the question asks for.
type wish struct {
	function, typeName, failure, field bool

	value    bool // a constant or a setting
	number   bool // probably a numeric one
	quantity bool // nothing but a number will do, as in "how many"
	duration bool // and it has to be a time
}

// wishOf also returns the words that name the measure asked for: "how long" is answered by a timeout or a length.
func wishOf(words []string) (w wish, measure []string) {
	text := " " + strings.Join(words, " ") + " "
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return listed(text, phrase) })
	}
	w = wish{
		function: says("which function", "what function", "which method", "what method"),
		typeName: says("which class", "what class", "which type", "what type", "which struct", "which interface"),
		field:    says("field", "option", "setting", "flag"),
	}
	if w.function || w.typeName {
		return w, nil
	}
	if says("how long") && says("keep", "kept", "wait", "waits", "last", "live", "stay", "before", "until", "after", "valid", "cached") {
		return wish{value: true, number: true, quantity: true, duration: true}, strings.Fields(durations)
	}
	for _, m := range measures {
		if says(strings.Split(m.askedBy, "|")...) {
			return wish{value: true, number: true, quantity: true}, strings.Fields(m.names)
		}
	}
	w.function = says("function", "func", "def", "fn", "method that", "how do i") || says("method") && !says("default", "error", "constant")
	w.typeName = says("class", "struct", "interface", "the type") || hasAnyPrefix(text, " type ")
	if w.function || w.typeName {
		return w, nil
	}
	w.failure = says("which error", "what error", "exception", "the error") && !says("default") || hasAnySuffix(text, " error ")
	w.number = !w.failure && says("limit", "maximum", "max", "minimum", "size", "timeout", "length", "number", "port",
		"longest", "largest", "smallest", "numeric", "interval", "lifetime", "capacity", "delay", "depth")
	w.value = w.number || !w.failure && says("default", "value", "constant", "const", "configured", "configure", "variable", "list", "table")
	w.quantity = w.number && says("default", "what is", "what s", "which port", "what port") ||
		w.number && slices.ContainsFunc(words, func(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" })
	return w, nil
}

const durations = "timeout lifetime ttl duration age retention expiry delay deadline wait time interval period days seconds secs ms"

var measures = [...]struct{ askedBy, names string }{
	{"how long|долго", "timeout lifetime ttl duration age retention expiry delay deadline wait length len max time days seconds"},
	{"how often|часто", "interval period frequency every delay"},
	{"how large|how big|how much|how many bytes", "size max limit capacity length len bytes threshold"},
	{"how deep|how deeply", "depth max limit"},
	{"how many|сколько", "max limit count num size threshold"},
}
