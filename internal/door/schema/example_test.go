package schema_test

import (
	"fmt"
	"log"

	"spoor/internal/door/schema"
)

func Example() {
	s, err := schema.Compile([]byte(`{
		"type": "object",
		"properties": {"path": {"type": "string"}, "line": {"type": "integer", "minimum": 1}},
		"required": ["path"]
	}`))
	if err != nil {
		log.Fatal(err)
	}
	args, _ := s.Coerce([]byte(`{"line": "12"}`))
	fmt.Printf("%s\n%s\n%s\n", s.Shown(), args, s.Problems(args))
	// Output:
	// {"type":"object","properties":{"path":{"type":"string"},"line":{"type":"integer","description":"at least 1"}},"required":["path"]}
	// {"line":12}
	// [path is required: a string]
}
