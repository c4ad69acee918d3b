package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"spoor/internal/door"
	"spoor/internal/lib/redact"
	"spoor/internal/workspace"
)

// WriteName is the one tool that changes memory. It is opt-in.
const WriteName = "memory_write"

const (
	defaultHits = 6
	maxHits     = 50
)

type arguments struct {
	Query, Path, Text       string
	MaxResults, From, Lines float64
}

func tool(name, description, properties string, run func(context.Context, arguments) (string, error)) door.Builtin {
	return door.Builtin{
		Name: name, Description: description, OptIn: name == WriteName, Schema: json.RawMessage(`{"type":"object","properties":` + properties + `}`),
		Run: func(ctx context.Context, raw json.RawMessage) (string, error) {
			var args arguments
			if err := json.Unmarshal(raw, &args); err != nil {
				return "", err
			}
			return run(ctx, args)
		},
	}
}

func clampInt(number float64, most int) int { return int(max(min(number, float64(most)), 0)) }

// ReadingTools returns memory_search and memory_get.
func (m Memory) ReadingTools(pageTokens int) []door.Builtin {
	get := func(ctx context.Context, args arguments) (string, error) {
		text, err := m.Read(ctx, args.Path)
		if err != nil {
			return "", err
		}
		return workspace.Page(text, clampInt(args.From, maxFileBytes), clampInt(args.Lines, maxFileBytes), pageTokens, "from")
	}
	return []door.Builtin{
		tool("memory_search", "Search your notes from earlier conversations.",
			`{"query":{"type":"string"},"maxResults":{"type":"integer"}},"required":["query"]`, m.runSearch),
		tool("memory_get", "Read a file of notes.",
			`{"path":{"type":"string"},"from":{"type":"integer"},"lines":{"type":"integer"}},"required":["path"]`, get),
	}
}

// WritingTool returns memory_write. No secret reaches a note.
func (m Memory) WritingTool(secrets func() redact.Secrets) door.Builtin {
	return tool(WriteName, "Save a note for later conversations.", `{"text":{"type":"string"}},"required":["text"]`,
		func(ctx context.Context, args arguments) (string, error) {
			name, err := m.Write(ctx, secrets().Text(args.Text), time.Now())
			return "Saved in " + name + ".", err
		})
}

func (m Memory) runSearch(ctx context.Context, args arguments) (string, error) {
	hits, skipped, err := m.Search(ctx, args.Query, cmp.Or(clampInt(args.MaxResults, maxHits), defaultHits))
	var parts []string
	for _, hit := range hits {
		parts = append(parts, fmt.Sprintf("[%s, from %d]\n%s", hit.Path, hit.Line, hit.Text)) // not path:line, which invites a citation
	}
	if len(hits) == 0 {
		parts = append(parts, "No note matches. Try other words.")
	}
	for _, warning := range skipped[:min(len(skipped), defaultHits)] {
		parts = append(parts, "Skipped "+warning)
	}
	return strings.Join(parts, "\n\n"), err
}
