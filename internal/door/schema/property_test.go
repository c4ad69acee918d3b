package schema_test

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"

	"spoor/internal/door/schema"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and can choose another
	os.Exit(m.Run())
}

type object = map[string]any

var scalars = rapid.SampledFrom([]any{nil, true, 0.0, 1.0, 2.5, "", "a", "1", "true", "[1]", `{"a":"1"}`})

func drawValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
	case depth > 0 && kind == 0:
		return []any{drawValue(t, depth-1), drawValue(t, depth-1)}[:rapid.IntRange(0, 2).Draw(t, "length")]
	case depth > 0 && kind == 1:
		return object{"a": drawValue(t, depth-1), rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key"): drawValue(t, depth-1)}
	}
	return scalars.Draw(t, "scalar")
}

func drawSchema(t *rapid.T, depth int) any {
	if depth == 0 {
		return rapid.SampledFrom([]any{true, false, object{"type": "integer"}, object{"type": "string"}, object{"$ref": "#"}}).Draw(t, "leaf")
	}
	out := object{}
	for _, keyword := range rapid.SliceOfN(rapid.SampledFrom([]string{
		"type", "enum", "required", "uniqueItems", "minimum", "maxLength", "minItems", "pattern", "properties", "patternProperties", "dependentSchemas",
		"allOf", "anyOf", "oneOf", "prefixItems", "not", "if", "then", "else", "items", "contains", "additionalProperties", "unevaluatedProperties", "propertyNames",
	}), 1, 3).Draw(t, "keywords") {
		switch keyword {
		case "type":
			out[keyword] = rapid.SampledFrom([]any{"object", "array", "number", "boolean", []string{"integer", "null"}}).Draw(t, "type")
		case "enum":
			out[keyword] = []any{drawValue(t, 1), drawValue(t, 1)}
		case "required":
			out[keyword] = []string{"b"}
		case "uniqueItems":
			out[keyword] = true
		case "minimum", "maxLength", "minItems":
			out[keyword] = 1
		case "pattern":
			out[keyword] = "^a"
		case "properties", "patternProperties", "dependentSchemas":
			out[keyword] = object{"a": drawSchema(t, depth-1), "b": drawSchema(t, depth-1)}
		case "allOf", "anyOf", "oneOf", "prefixItems":
			out[keyword] = []any{drawSchema(t, depth-1), drawSchema(t, depth-1)}
		default:
			out[keyword] = drawSchema(t, depth-1)
		}
	}
	return out
}

func TestFaultsAgreeWithTheValidatorOnTheUntouchedSchema(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		raw, _ := json.Marshal(object{"properties": object{"a": drawSchema(t, 3)}})
		value := object{"a": drawValue(t, 3)}
		args, _ := json.Marshal(value)
		var original jsonschema.Schema
		if err := json.Unmarshal(raw, &original); err != nil {
			t.Fatal(err)
		}
		resolved, err := original.Resolve(nil)
		s, compileErr := schema.Compile(raw)
		if err != nil || compileErr != nil || !json.Valid(s.Shown()) {
			t.Fatalf("%s: %v, %v", raw, err, compileErr)
		}
		valid := resolved.Validate(value) == nil
		if faults := s.Problems(args); valid != (faults == nil) {
			t.Fatalf("%s on %s gave %q", raw, args, faults)
		}
		if coerced, changed := s.Coerce(args); valid && changed {
			t.Fatalf("%s: the valid %s became %s", raw, args, coerced)
		}
	})
}
