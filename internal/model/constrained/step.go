package constrained

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
)

// step is one reply: a call, an answer with its citation, or an answer alone.
type step struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	File      string          `json:"file"`
	Line      json.Number     `json:"line"`
	Quote     string          `json:"quote"`
	Answer    *string         `json:"answer"`
}

func readStep(text string) (s step, ok bool) {
	err := json.Unmarshal([]byte(text), &s)
	return s, err == nil && (s.Tool != "" || s.Answer != nil)
}

// The length limits stop a model that never ends a string. Normal replies do not reach them.
const (
	citedShape = `"file":{"type":"string","minLength":1,"maxLength":200},"line":{"type":"integer"},` +
		`"quote":{"type":"string","minLength":1,"maxLength":300},"answer":{"type":"string","maxLength":800}`
	notFoundShape = `"answer":{"enum":["NOT FOUND"]}`
	textShape     = `"answer":{"type":"string"}`
)

// format returns the schema of the replies that expect allows.
func format(tools []model.Tool, expect model.Expectation) json.RawMessage {
	var shapes []string
	add := func(properties, required string) {
		shapes = append(shapes, `{"type":"object","properties":{`+properties+`},"required":[`+required+`],"additionalProperties":false}`)
	}
	if expect != model.CitationOnly && expect != model.TextOnly {
		for _, tool := range tools {
			add(`"tool":{"enum":[`+quoted(tool.Name)+`]},"arguments":`+string(arguments(tool, expect)), `"tool","arguments"`)
		}
	}
	if expect != model.CallOnly {
		add(citedShape, `"file","line","quote","answer"`)
		if expect == model.CallOrCitation || expect == model.CitationOnly {
			add(notFoundShape, `"answer"`)
		} else {
			add(textShape, `"answer"`)
		}
	}
	return json.RawMessage(`{"anyOf":[` + strings.Join(shapes, ",") + `]}`)
}

// callable returns the tools that are worth calling now. A model that has no search, has seen nothing
// and was given no file's name has to list before it reads.
func callable(p model.Prompt) []model.Tool {
	if p.Expect != model.CallOnly || named(p.Tools, searchTool) != "" || named(p.Tools, listTool) == "" {
		return p.Tools
	}
	for _, m := range p.Messages {
		if m.Role == model.User && slices.ContainsFunc(strings.Fields(m.Text), func(word string) bool { return strings.ContainsAny(strings.TrimRight(word, "."), "./") }) {
			return p.Tools
		}
	}
	return slices.DeleteFunc(slices.Clone(p.Tools), func(tool model.Tool) bool { return strings.HasSuffix(tool.Name, readTool) })
}

// named returns the first tool whose name has this ending, or "".
func named(tools []model.Tool, ending string) string {
	if i := slices.IndexFunc(tools, func(tool model.Tool) bool { return strings.HasSuffix(tool.Name, ending) }); i >= 0 {
		return tools[i].Name
	}
	return ""
}

// arguments returns a tool's schema. In the opening call a file tool gets only what it requires:
// the model has seen nothing yet, so a path or a line range could only be invented.
func arguments(tool model.Tool, expect model.Expectation) json.RawMessage {
	var schema struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
		Required   []string                   `json:"required,omitempty"`
		Additional bool                       `json:"additionalProperties"`
	}
	isFileTool := slices.ContainsFunc([]string{searchTool, readTool, listTool}, func(name string) bool { return strings.HasSuffix(tool.Name, name) })
	if expect != model.CallOnly || !isFileTool || json.Unmarshal(tool.Parameters, &schema) != nil {
		return tool.Parameters
	}
	for name := range schema.Properties {
		if !slices.Contains(schema.Required, name) {
			delete(schema.Properties, name)
		}
	}
	narrowed, _ := json.Marshal(schema) // it was just decoded from JSON
	return narrowed
}

// text puts the model's own file, line and quote into the form in which answers are checked.
func (s step) text() string {
	prose := strings.TrimSpace(*s.Answer)
	if s.File == "" {
		return prose
	}
	quote := strings.TrimSpace(s.Quote)
	if inner := strings.Trim(quote, "`"); quote == "`"+inner+"`" && !strings.Contains(inner, "`") {
		quote = inner // the model wrote the code span itself
	}
	return strings.TrimSpace(prose + "\n" + Citation(strings.TrimSpace(s.File), s.Line.String(), quote))
}

// Citation writes a line and its quote in the form in which answers are checked.
func Citation(file, line, quote string) string {
	ticks := "`"
	// In prose, "old a.py" would be read as a word and the file a.py.
	if strings.ContainsFunc(file, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII }) && !strings.Contains(file, "`") {
		file = "`" + file + "`"
	}
	for strings.Contains(quote, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 {
		quote = " " + quote + " "
	}
	if strings.Contains(quote, "\n") {
		return fmt.Sprintf("%s:%s:\n``%s\n%s\n``%[3]s", file, line, ticks, quote)
	}
	return fmt.Sprintf("%s:%s: %s%s%[3]s", file, line, ticks, quote)
}

func quoted(text string) string { return string(plainjson.Of(text)) }
