// Package schema checks a call's arguments against its tool's JSON Schema.
//
// [Compile] turns a tool's input schema into a [Schema], which has two uses. [Schema.Shown] is the lowered schema:
// a simplified copy for the model, with only the keywords that every provider accepts. The arguments that the
// model then writes are held to the original: [Schema.Coerce] converts values of the wrong type, such as "5" for 5,
// and [Schema.Problems] lists what is still wrong, in words that the model can act on.
//
// Inside, a schema is a graph of nodes, one for each subschema, with references resolved. jsonschema-go decides
// whether a value is valid; the graph serves lowering, coercion and the messages.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"spoor/internal/lib/plainjson"
)

// Limits on a schema. Nesting is limited to json5.MaxDepth.
const (
	maxBytes = 1 << 20
	maxNodes = 10_000
)

// Schema is a tool's input schema. It is safe for concurrent use.
type Schema struct {
	shown      json.RawMessage
	properties []string
	// validator is built at the first call, since most tools are never called.
	validator func() (*validator, error)
}

// Compile prepares a schema of any draft from 4 to 2020-12. It never loads anything that the schema refers to.
// An error says why no call could be checked against the schema.
func Compile(raw json.RawMessage) (*Schema, error) {
	if len(raw) > maxBytes {
		return nil, fmt.Errorf("the schema has %d bytes, and the limit is %d", len(raw), maxBytes)
	}
	if isAbsent(raw) {
		raw = json.RawMessage("{}")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, raw); err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	source := compact.Bytes()
	g, err := parse(source)
	if err != nil {
		return nil, err
	}
	for _, n := range g.root.conjuncts() {
		if n.never || n.types != nil && !slices.Contains(n.types, "object") {
			return nil, errors.New("the schema does not accept an object, which arguments always are")
		}
	}
	s := &Schema{validator: sync.OnceValues(func() (*validator, error) { return newValidator(source) })}
	s.shown, s.properties = g.lower()
	return s, nil
}

// Shown returns the schema as a model is given it: only type, description, enum, anyOf, properties, required
// and items remain. References are inlined, and limits and defaults move into the description.
func (s *Schema) Shown() json.RawMessage { return s.shown }

// Properties returns the declared top-level names, in the author's order.
func (s *Schema) Properties() []string { return slices.Clone(s.properties) }

// Canonical encodes arguments with sorted keys, each once, so that no two readers can understand them differently.
// Of duplicate keys the last counts, as it does in Coerce and Problems. Text that is not JSON is returned as it is.
func Canonical(args json.RawMessage) json.RawMessage {
	value, ok := decode(args)
	if !ok {
		return args
	}
	return plainjson.Of(value)
}

func isAbsent(raw []byte) bool {
	raw = bytes.TrimSpace(raw)
	return len(raw) == 0 || string(raw) == "null"
}

// decode keeps numbers as they were written.
func decode(raw []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	ok = json.Valid(raw) && decoder.Decode(&value) == nil
	return value, ok
}
