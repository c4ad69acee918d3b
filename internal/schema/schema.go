// Package schema checks a call's arguments against a tool's JSON Schema.
package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema is a tool's input schema, ready to use.
type Schema struct {
	root  *jsonschema.Schema
	whole *jsonschema.Resolved
	shown json.RawMessage
}

// Compile prepares a schema. It never loads anything that the schema refers to.
func Compile(raw json.RawMessage) (*Schema, error) {
	s := &Schema{root: &jsonschema.Schema{}, shown: raw}
	if err := json.Unmarshal(raw, s.root); err != nil {
		return nil, err
	}
	var err error
	s.whole, err = s.root.Resolve(nil)
	return s, err
}

// Shown returns the schema as a model is given it.
func (s *Schema) Shown() json.RawMessage { return s.shown }

// Faults names everything that is wrong with the arguments, in words from which a model can correct them.
func (s *Schema) Faults(args json.RawMessage) []string {
	var values map[string]any
	if json.Unmarshal(args, &values) != nil || values == nil {
		return []string{"the arguments must be a JSON object"}
	}
	err := s.whole.Validate(values)
	if err == nil {
		return nil
	}
	var faults []string
	for _, name := range s.root.Required {
		if _, given := values[name]; !given {
			faults = append(faults, fmt.Sprintf("%s is required: %s", name, describe(s.root.Properties[name])))
		}
	}
	// The validator stops at its first fault, so each property is put to it alone.
	single := s.root.CloneSchemas()
	single.Required = nil
	if resolved, err := single.Resolve(nil); err == nil {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if resolved.Validate(map[string]any{name: values[name]}) != nil {
				faults = append(faults, fmt.Sprintf("%s must be %s", name, describe(s.root.Properties[name])))
			}
		}
	}
	if faults == nil {
		faults = []string{err.Error()}
	}
	return faults
}

func describe(property *jsonschema.Schema) string {
	if property == nil || property.Type == "" {
		return "a value"
	}
	if strings.ContainsAny(property.Type[:1], "aeiou") {
		return "an " + property.Type
	}
	return "a " + property.Type
}
