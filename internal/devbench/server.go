package devbench

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/redact"
)

// errNoRoot names no path, since a gateway's senders read it too.
var errNoRoot = errors.New("the project's folder cannot be opened now; tell the user to check it")

// A tool writes its result to out. Its errors are worded for the model.
type tool func(b *openBench, ctx context.Context, arguments json.RawMessage, out *excerpt.Builder) error

// Server returns an MCP server with the tools. Their definitions are terse because
// a model on a CPU rereads every byte of them.
func (b *Bench) Server() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "devbench", Version: b.options.Version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	add := func(name string, run tool, description, schema string) {
		server.AddTool(&mcp.Tool{
			Name:        name,
			Description: description,
			InputSchema: json.RawMessage(schema),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true},
		}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return b.handle(ctx, run, request.Params.Arguments)
		})
	}
	add("read_file", (*openBench).readFile, "Read a file's lines, or one declaration by symbol.",
		`{"type":"object","properties":{"path":{"type":"string"},"start_line":{"type":"integer"},"end_line":{"type":"integer"},"symbol":{"type":"string"}},"required":["path"]}`)
	add("list_files", (*openBench).listFiles, "List files, by a pattern such as *.py. For a file, its outline.",
		`{"type":"object","properties":{"path":{"type":"string"},"pattern":{"type":"string"}}}`)
	add("search_code", (*openBench).searchCode, "Search the project for a name, text, keywords or a question, best first.",
		`{"type":"object","properties":{"query":{"type":"string"},"path":{"type":"string"},"regex":{"type":"boolean"},"offset":{"type":"integer"}},"required":["query"]}`)
	if b.options.History {
		add("history", (*openBench).history, "List git commits: of the project, a path or its lines. With revision, show that commit's change.",
			`{"type":"object","properties":{"path":{"type":"string"},"start_line":{"type":"integer"},"end_line":{"type":"integer"},"revision":{"type":"string"}}}`)
	}
	return server
}

func (b *Bench) handle(ctx context.Context, run tool, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	var out excerpt.Builder
	failure := errNoRoot
	if opened, err := b.open(); err == nil {
		defer opened.close()
		failure = run(opened, ctx, arguments, &out)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := &mcp.CallToolResult{IsError: failure != nil}
	text, files := redact.Known.Excerpt(strings.TrimSuffix(out.String(), "\n"), out.Files())
	if result.IsError {
		text = strings.ToValidUTF8(failure.Error(), "\uFFFD")
	} else {
		result.Meta = excerpt.Meta(files, out.Echo, out.Search)
	}
	result.Content = []mcp.Content{&mcp.TextContent{Text: text}}
	return result, nil
}
