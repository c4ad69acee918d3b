package devbench

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/lib/excerpt"
)

// A tool writes its result to out. Its errors are worded for the model.
type tool func(ctx context.Context, arguments json.RawMessage, out *excerpt.Builder) error

// Server returns an MCP server with the tools. Their definitions are terse because
// a model on a CPU rereads every byte of them.
func (b *Bench) Server() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "devbench", Version: b.spoorVersion}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	add := func(name string, run tool, description, schema string) {
		server.AddTool(&mcp.Tool{
			Name:        name,
			Description: description,
			InputSchema: json.RawMessage(schema),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true},
		}, run.handle)
	}
	add("read_file", b.readFile, "Read a file's lines, or one declaration by symbol.",
		`{"type":"object","properties":{"path":{"type":"string"},"start_line":{"type":"integer"},"end_line":{"type":"integer"},"symbol":{"type":"string"}},"required":["path"]}`)
	add("list_files", b.listFiles, "List files, by a pattern such as *.py. For a file, its outline.",
		`{"type":"object","properties":{"path":{"type":"string"},"pattern":{"type":"string"}}}`)
	add("search_code", b.searchCode, "Search the project for a name, text, keywords or a question, best first.",
		`{"type":"object","properties":{"query":{"type":"string"},"path":{"type":"string"},"regex":{"type":"boolean"},"offset":{"type":"integer"}},"required":["query"]}`)
	if b.hasHistory {
		add("history", b.history, "List git commits: of the project, a path or its lines. With revision, show that commit's change.",
			`{"type":"object","properties":{"path":{"type":"string"},"start_line":{"type":"integer"},"end_line":{"type":"integer"},"revision":{"type":"string"}}}`)
	}
	return server
}

func (run tool) handle(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	var out excerpt.Builder
	failure := run(ctx, request.Params.Arguments, &out)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := &mcp.CallToolResult{IsError: failure != nil}
	text := strings.TrimSuffix(out.String(), "\n")
	if result.IsError {
		text = strings.ToValidUTF8(failure.Error(), "\uFFFD")
	} else {
		result.Meta = excerpt.Meta(out.Files(), out.Echo, out.Search)
	}
	result.Content = []mcp.Content{&mcp.TextContent{Text: text}}
	return result, nil
}
