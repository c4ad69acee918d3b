package constrained

import (
	"encoding/json"
	"fmt"
	"strings"

	"spoor/internal/model"
)

func describe(tools []model.Tool) string {
	var out strings.Builder
	out.WriteString("Tools:\n")
	for _, tool := range tools {
		fmt.Fprintf(&out, "- %s: %s %s\n", tool.Name, tool.Description, tool.Parameters)
	}
	out.WriteString(`Reply with JSON: {"tool": ..., "arguments": {...}} to use a tool, or {"answer": "..."}.`)
	return out.String()
}

// flatten rewrites a conversation for a template that knows only a user and an assistant.
func flatten(messages []model.Message) []model.Message {
	var flat []model.Message
	for _, m := range messages {
		switch {
		case m.Role == model.ToolResult && flat[len(flat)-1].Role == model.User:
			flat[len(flat)-1].Text += "\n\nResult:\n" + m.Text
		case m.Role == model.ToolResult:
			flat = append(flat, model.Message{Role: model.User, Text: "Result:\n" + m.Text})
		case m.Role == model.Assistant:
			flat = append(flat, model.Message{Role: model.Assistant, Text: asJSON(m)})
		default:
			flat = append(flat, m)
		}
	}
	return flat
}

func asJSON(m model.Message) string {
	if len(m.Calls) == 0 {
		return `{"answer": ` + quoted(m.Text) + `}`
	}
	steps := make([]string, len(m.Calls))
	for i, call := range m.Calls {
		steps[i] = fmt.Sprintf(`{"tool": %s, "arguments": %s}`, quoted(call.Name), call.Args)
	}
	return strings.Join(steps, "\n")
}

func quoted(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSpace(out.String())
}
