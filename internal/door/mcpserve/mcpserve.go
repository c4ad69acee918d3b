// Package mcpserve offers a scope's catalog as an MCP server. It decides nothing itself:
// every request that could reach a tool goes through the door.
package mcpserve

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/door"
	"spoor/internal/lib/excerpt"
	"spoor/internal/record/event"
)

// instructionTokens bounds the instructions that a host is passed, whose window is unknown.
const instructionTokens = 4000

// Caller takes one request to the door. meta is the request's _meta. It may be called concurrently.
// A client's own resources/* and prompts/* requests come through it too, as calls of the matching tools.
type Caller func(ctx context.Context, r door.Request, meta map[string]any) (*event.ToolResult, error)

type bridge struct {
	door  *door.Door
	scope door.Scope
	call  Caller
	// told is the listing that the host last got or was told of. It is nil unless the bridge announces changes.
	told *atomic.Pointer[[]*mcp.Tool]
}

// New returns a server that lists the scope's tools as they are at each request.
// A call to any name goes to call, so that refused attempts are recorded too.
func New(d *door.Door, scope door.Scope, call Caller, version string) *mcp.Server {
	return bridge{door: d, scope: scope, call: call}.server(version)
}

func (b bridge) server(version string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "spoor", Version: version}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: b.told != nil}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { *c = uncached() },
		CompletionHandler: func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{}}}, nil
		},
	})
	server.AddReceivingMiddleware(markComplete, b.intercept)
	return server
}

// uncached tells clients that an answer depends on who asks, and may change with the next edit of the config.
func uncached() mcp.Cacheable { return mcp.Cacheable{CacheScope: "private"} }

// intercept takes the place of the SDK's registries, which would hold a fixed list.
func (b bridge) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		switch r := request.(type) {
		case *mcp.ListToolsRequest:
			return b.listTools(ctx)
		case *mcp.CallToolRequest:
			return b.callTool(ctx, r.Params)
		case *mcp.ListResourcesRequest:
			return b.listResources(ctx)
		case *mcp.ListResourceTemplatesRequest:
			return b.listTemplates(ctx)
		case *mcp.ReadResourceRequest:
			return b.readResource(ctx, r.Params)
		case *mcp.ListPromptsRequest:
			return b.listPrompts(ctx)
		case *mcp.GetPromptRequest:
			return b.getPrompt(ctx, r.Params)
		}
		result, err := next(ctx, method, request)
		if err != nil {
			return nil, err
		}
		switch hello := result.(type) {
		case *mcp.InitializeResult:
			hello.Instructions, err = b.advertise(ctx, hello.Capabilities)
		case *mcp.DiscoverResult:
			hello.Instructions, err = b.advertise(ctx, hello.Capabilities)
		}
		return result, err
	}
}

// advertise names resources and prompts only when there are some, since hosts ask for them unprompted.
// It returns the servers' instructions.
func (b bridge) advertise(ctx context.Context, offers *mcp.ServerCapabilities) (string, error) {
	catalog, err := b.door.Catalog(ctx, b.scope)
	if err != nil {
		return "", err
	}
	for _, tool := range catalog.Offered() {
		switch tool.Method() {
		case resources.list, resources.fetch:
			offers.Resources = &mcp.ResourceCapabilities{}
		case prompts.list, prompts.fetch:
			offers.Prompts = &mcp.PromptCapabilities{}
		}
	}
	if b.told == nil { // the host is the Claude CLI, which has them in its system text
		return "", nil
	}
	return catalog.Instructions(instructionTokens), nil
}

func (b bridge) listTools(ctx context.Context) (mcp.Result, error) {
	tools, err := b.tools(ctx)
	if err != nil {
		return nil, err
	}
	if b.told != nil {
		b.told.Store(&tools)
	}
	return &mcp.ListToolsResult{Tools: tools, Cacheable: uncached()}, nil
}

func (b bridge) tools(ctx context.Context) ([]*mcp.Tool, error) {
	catalog, err := b.door.Catalog(ctx, b.scope)
	if err != nil {
		return nil, err
	}
	tools := []*mcp.Tool{}
	for _, tool := range catalog.Offered() {
		tools = append(tools, &mcp.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.Definition().Parameters,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.ReadOnly},
		})
	}
	return tools, nil
}

// callTool answers with text alone: given structured content too, some hosts show the model only that.
func (b bridge) callTool(ctx context.Context, params *mcp.CallToolParamsRaw) (mcp.Result, error) {
	outcome, err := b.call(ctx, door.Request{Name: params.Name, Args: params.Arguments}, params.Meta)
	if err != nil {
		return nil, err
	}
	result := &mcp.CallToolResult{IsError: !outcome.Success, Content: []mcp.Content{&mcp.TextContent{Text: outcome.Observation}}}
	if outcome.Source != nil {
		result.Meta = excerpt.Meta(outcome.Source.Files, outcome.Source.Echo, outcome.Source.Search)
	}
	return result, nil
}

// markComplete adds the resultType that clients of protocol 2026-07-28 insist on. The SDK sets it on these
// results only when they come from its own registries, and otherwise takes it from JSON alone.
func markComplete(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if err != nil || method != "tools/call" && method != "resources/read" && method != "prompts/get" {
			return result, err
		}
		text, err := json.Marshal(result)
		if err != nil {
			return nil, err
		}
		return result, json.Unmarshal(append([]byte(`{"resultType":"complete",`), text[1:]...), result)
	}
}
