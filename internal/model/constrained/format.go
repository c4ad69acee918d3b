package constrained

import (
	"encoding/json"
	"fmt"
	"strings"

	"spoor/internal/model"
)

func format(tools []model.Tool, expect model.Expectation) json.RawMessage {
	var shapes []string
	if expect != model.CitationOnly && expect != model.TextOnly {
		for _, tool := range tools {
			shapes = append(shapes, fmt.Sprintf(`{"type":"object","properties":{"tool":{"enum":[%s]},"arguments":%s},"required":["tool","arguments"],"additionalProperties":false}`, quoted(tool.Name), tool.Parameters))
		}
	}
	if expect != model.CallOnly {
		shapes = append(shapes, `{"type":"object","properties":{"answer":{"type":"string"}},"required":["answer"],"additionalProperties":false}`)
	}
	return json.RawMessage(`{"anyOf":[` + strings.Join(shapes, ",") + `]}`)
}
