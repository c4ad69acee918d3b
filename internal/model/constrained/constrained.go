// Package constrained gives tools to a model that cannot call them natively: they are described in the prompt,
// and each reply is held to a JSON schema. The schema fixes shape only. It never holds a path, a line or a quote.
package constrained

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/model"
	"spoor/internal/model/textcall"
)

// Wrap returns a model that takes and gives calls as usual.
func Wrap(inner model.Model) model.Model { return wrapper{inner} }

type wrapper struct{ inner model.Model }

func (w wrapper) Complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	plain := model.Prompt{System: p.System + "\n\n" + describe(p.Tools), Messages: flatten(append(examples(p.Tools), p.Messages...)), Format: format(callable(p), p.Expect)}
	reply, err := w.inner.Complete(ctx, plain, func(piece model.Delta) {
		piece.Text = "" // half a JSON object is no answer to show
		delta(piece)
	})
	if err != nil || len(reply.Calls) > 0 {
		return reply, err
	}
	reply.Raw = reply.Text
	switch step, isStep := readStep(reply.Text); {
	case isStep && step.Tool != "":
		reply.Text, reply.Calls = "", []model.Call{{Name: step.Tool, Args: step.Arguments}}
	case isStep:
		reply.Text = step.text()
	default: // not every server enforces the schema
		reply.Text, reply.Calls, err = textcall.Read(reply.Text, p.Tools)
	}
	if err == nil && len(reply.Calls) == 0 {
		delta(model.Delta{Text: reply.Text})
	}
	return reply, err
}

func describe(tools []model.Tool) string {
	var out strings.Builder
	out.WriteString("Tools:\n")
	for _, tool := range tools {
		fmt.Fprintf(&out, "- %s: %s %s\n", tool.Name, tool.Description, signature(tool.Parameters))
	}
	out.WriteString(`Reply with one JSON object: {"tool", "arguments"} to use a tool, {"file", "line", "quote", "answer"} to answer ` +
		`from a line of a result, or {"answer":"NOT FOUND"}.`)
	return out.String()
}

// signature leaves out the part of a schema that is the same for every tool.
func signature(schema json.RawMessage) string {
	return strings.NewReplacer(`{"type":"object","properties":`, "", `{"type":"string"}`, "string", `{"type":"integer"}`, "integer",
		`{"type":"boolean"}`, "boolean", `,"required":`, " required: ", `"`, "").Replace(strings.TrimSuffix(string(schema), "}"))
}

// flatten rewrites a conversation for a template that knows only a user and an assistant.
func flatten(messages []model.Message) []model.Message {
	var flat []model.Message
	for _, m := range messages {
		switch last := len(flat) - 1; {
		case m.Role == model.ToolResult && flat[last].Role == model.User:
			flat[last].Text += "\n\nResult:\n" + m.Text
		case m.Role == model.ToolResult:
			flat = append(flat, model.Message{Role: model.User, Text: "Result:\n" + m.Text})
		case m.Role == model.Assistant:
			flat = append(flat, model.Message{Role: model.Assistant, Text: asJSON(m), Reasoning: m.Reasoning})
		default:
			flat = append(flat, m)
		}
	}
	return flat
}

// asJSON returns a reply as the model wrote it, which keeps the server's prompt cache valid, or else rewritten as a step.
func asJSON(m model.Message) string {
	if _, isStep := readStep(m.Raw); isStep {
		return m.Raw
	}
	if len(m.Calls) == 0 {
		return `{"answer":` + quoted(m.Text) + `}`
	}
	steps := make([]string, len(m.Calls))
	for i, call := range m.Calls {
		steps[i] = fmt.Sprintf(`{"tool":%s,"arguments":%s}`, quoted(call.Name), call.Args)
	}
	return strings.Join(steps, "\n")
}

// The endings of the file tools' names, whichever server has them.
const (
	searchTool = "__search_code"
	listTool   = "__list_files"
	readTool   = "__read_file"
)

const (
	currencyQuestion = "Which currency is used?"
	currencyAnswer   = `"quote":"CURRENCY = \"NOK\"","answer":"The currency is NOK."}`
)

// examples show the steps on a made-up project. The search repeats the question, so it teaches no word to search for.
func examples(tools []model.Tool) []model.Message {
	search, list, read := named(tools, searchTool), named(tools, listTool), named(tools, readTool)
	switch {
	case search != "":
		return example(currencyQuestion, `{"file":"money.rb","line":2,`+currencyAnswer,
			use(search, `{"query":`+quoted(currencyQuestion)+`}`, `money.rb:2: CURRENCY = "NOK"`))
	case list != "" && read != "":
		return example(currencyQuestion, `{"file":"billing/money.rb","line":2,`+currencyAnswer,
			use(list, `{}`, "README.md\nbilling/money.rb\nshop/cart.c"),
			use(read, `{"path":"billing/money.rb"}`, "billing/money.rb (lines 1-3 of 3)\n1: ROUNDING = 2\n2: CURRENCY = \"NOK\"\n3: VAT = 25"))
	}
	return nil
}

func example(question, answer string, uses ...[]model.Message) []model.Message {
	return slices.Concat([]model.Message{{Role: model.User, Text: question}}, slices.Concat(uses...), []model.Message{{Role: model.Assistant, Raw: answer}})
}

func use(tool, args, result string) []model.Message {
	return []model.Message{
		{Role: model.Assistant, Calls: []model.Call{{Name: tool, Args: json.RawMessage(args)}}},
		{Role: model.ToolResult, Text: result},
	}
}
