package mcpserve

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/yosida95/uritemplate/v3"

	"spoor/internal/door"
)

// nativeBudget is in tokens. It is generous, because a program reads these results and cut JSON is of no use to it.
const nativeBudget = 250_000

// kind is resources or prompts: the methods that list and fetch them, and the fields of a listing.
type kind struct{ list, fetch, field, key string }

var (
	resources = kind{"resources/list", "resources/read", "resources", "uri"}
	templates = kind{"resources/list", "resources/read", "resourceTemplates", "uriTemplate"}
	prompts   = kind{"prompts/list", "prompts/get", "prompts", "name"}
)

func (b bridge) listResources(ctx context.Context) (mcp.Result, error) {
	found, err := gather[mcp.Resource](ctx, b, resources)
	return &mcp.ListResourcesResult{Resources: found, Cacheable: uncached()}, err
}

func (b bridge) listTemplates(ctx context.Context) (mcp.Result, error) {
	found, err := gather[mcp.ResourceTemplate](ctx, b, templates)
	return &mcp.ListResourceTemplatesResult{ResourceTemplates: found, Cacheable: uncached()}, err
}

func (b bridge) listPrompts(ctx context.Context) (mcp.Result, error) {
	found, err := gather[mcp.Prompt](ctx, b, prompts)
	return &mcp.ListPromptsResult{Prompts: found, Cacheable: uncached()}, err
}

func (b bridge) readResource(ctx context.Context, params *mcp.ReadResourceParams) (mcp.Result, error) {
	text, err := b.fetch(ctx, resources, params.URI, map[string]any{"uri": params.URI}, params.Meta)
	if err != nil {
		return nil, err
	}
	var read struct {
		Contents []struct{ URI, MimeType, Text, Blob string }
	}
	result := &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{}, Cacheable: uncached()}
	if json.Unmarshal([]byte(text), &read) != nil { // it was clipped, and says so
		result.Contents = append(result.Contents, &mcp.ResourceContents{URI: params.URI, MIMEType: "text/plain", Text: text})
	}
	for _, part := range read.Contents {
		if part.Blob != "" { // the door has put a note in the place of the bytes
			part.MimeType, part.Text = "text/plain", part.Blob
		}
		result.Contents = append(result.Contents, &mcp.ResourceContents{URI: part.URI, MIMEType: part.MimeType, Text: part.Text})
	}
	return result, nil
}

func (b bridge) getPrompt(ctx context.Context, params *mcp.GetPromptParams) (mcp.Result, error) {
	args := map[string]any{"name": params.Name}
	if len(params.Arguments) > 0 {
		args["arguments"] = params.Arguments
	}
	text, err := b.fetch(ctx, prompts, params.Name, args, params.Meta)
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}}}, err
}

// gather joins the listings of all servers. One that fails is left out, unless all do.
func gather[T any](ctx context.Context, b bridge, of kind) ([]*T, error) {
	catalog, err := b.door.Catalog(ctx, b.scope)
	if err != nil {
		return nil, err
	}
	all, answered, fault := []*T{}, false, notOffered(of)
	for _, tool := range standingFor(of.list, catalog.Offered()) {
		lists, err := listing[*T](ctx, b, of, tool)
		if err != nil {
			fault = err
			continue
		}
		all, answered = append(all, lists[of.field]...), true
	}
	if !answered {
		return nil, fault
	}
	return all, nil
}

func listing[T any](ctx context.Context, b bridge, of kind, tool *door.Tool) (lists map[string][]T, err error) {
	text, err := b.use(ctx, tool, struct{}{}, nil)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(text), &lists); err != nil {
		return nil, fmt.Errorf("the %s of server %s are too many, or malformed; call the tool %s", of.field, tool.Server, tool.Name)
	}
	return lists, nil
}

// fetch asks the one server that has the item, so that no other learns what was wanted.
func (b bridge) fetch(ctx context.Context, of kind, item string, args any, meta map[string]any) (string, error) {
	catalog, err := b.door.Catalog(ctx, b.scope)
	if err != nil {
		return "", err
	}
	tools := standingFor(of.fetch, catalog.Offered())
	if len(tools) == 0 {
		if withheld := standingFor(of.fetch, catalog.Tools); len(withheld) > 0 {
			return b.use(ctx, withheld[0], args, meta) // the door refuses it, and records that
		}
		return "", notOffered(of)
	}
	if example := tools[0].Name; len(tools) > 1 {
		tools = slices.DeleteFunc(tools, func(tool *door.Tool) bool { return !b.lists(ctx, catalog, of, tool.Server, item) })
		if len(tools) != 1 {
			return "", invalid(fmt.Sprintf("%d servers list %q; choose one by calling its tool, such as %s", len(tools), item, example))
		}
	}
	return b.use(ctx, tools[0], args, meta)
}

func (b bridge) lists(ctx context.Context, catalog *door.Catalog, of kind, server, item string) bool {
	for _, tool := range standingFor(of.list, catalog.Offered()) {
		if tool.Server == server {
			lists, _ := listing[map[string]any](ctx, b, of, tool) // a server that cannot list has nothing
			return slices.ContainsFunc(lists[of.field], func(listed map[string]any) bool { return listed[of.key] == item }) ||
				slices.ContainsFunc(lists[templates.field], func(listed map[string]any) bool {
					template, err := uritemplate.New(fmt.Sprint(listed[templates.key]))
					return err == nil && template.Match(item) != nil
				})
		}
	}
	return false
}

func (b bridge) use(ctx context.Context, tool *door.Tool, args any, meta map[string]any) (string, error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return "", err
	}
	outcome, err := b.call(ctx, door.Request{Name: tool.Name, Args: encoded, Budget: nativeBudget}, meta)
	if err != nil {
		return "", err
	}
	if !outcome.Success {
		return "", invalid(outcome.Observation)
	}
	return outcome.Observation, nil
}

func standingFor(method string, tools []*door.Tool) []*door.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(tool *door.Tool) bool { return tool.Method() != method })
}

func notOffered(of kind) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no " + of.field + " are offered"}
}

func invalid(message string) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: message}
}
