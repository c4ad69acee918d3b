package config

import (
	"reflect"
	"strings"
)

// JSONSchema describes Spoor's own keys, for editors.
func JSONSchema() map[string]any {
	schema := schemaOf(reflect.TypeFor[Config](), "")
	schema["$schema"], schema["title"] = "https://json-schema.org/draft/2020-12/schema", "Spoor config"
	return schema
}

func schemaOf(t reflect.Type, tag reflect.StructTag) map[string]any {
	schema := map[string]any{}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), tag)
	case reflect.Bool:
		schema["type"] = "boolean"
	case reflect.Int, reflect.Float64:
		schema["type"] = map[reflect.Kind]string{reflect.Int: "integer", reflect.Float64: "number"}[t.Kind()]
		schema["minimum"], schema["maximum"] = bounds(tag)
	case reflect.String:
		schema = textSchema(t, tag)
	case reflect.Slice:
		schema["type"], schema["items"] = "array", schemaOf(t.Elem(), "")
	case reflect.Map:
		schema["type"], schema["properties"], schema["additionalProperties"] = "object", includeProperty(), schemaOf(t.Elem(), "")
	case reflect.Struct:
		schema = objectSchema(t)
	}
	if doc := tag.Get("doc"); doc != "" {
		schema["description"] = doc
	}
	return schema
}

func textSchema(t reflect.Type, tag reflect.StructTag) map[string]any {
	switch {
	case t == reflect.TypeFor[Scalar]():
		return map[string]any{"type": []string{"string", "number", "boolean"}}
	case t == reflect.TypeFor[Credential]():
		return map[string]any{"type": []string{"string", "object"}}
	case tag.Get("enum") != "":
		return map[string]any{"enum": strings.Fields(tag.Get("enum"))}
	}
	return map[string]any{"type": "string"}
}

func objectSchema(t reflect.Type) map[string]any {
	names, fields := keysOf(t)
	properties := includeProperty()
	for i, name := range names {
		properties[name] = schemaOf(fields[i].Type, fields[i].Tag)
	}
	object := map[string]any{"type": "object", "properties": properties, "additionalProperties": false}
	if fields[0].Tag.Get("short") != "" {
		return map[string]any{"anyOf": []any{properties[names[0]], object}}
	}
	return object
}

func includeProperty() map[string]any {
	return map[string]any{includeKey: map[string]any{"type": []string{"string", "array"}}}
}
