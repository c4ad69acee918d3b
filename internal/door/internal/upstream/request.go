package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/lib/tracing"
)

// templatesTimeout is short, since some servers never answer a method that they lack.
const templatesTimeout = 5 * time.Second

// perform sends r and renders the answer.
func (c *connection) perform(ctx context.Context, r Request, progressToken string) (Result, error) {
	if len(r.Args) == 0 || string(r.Args) == "null" {
		r.Args = json.RawMessage("{}")
	}
	if !json.Valid(r.Args) {
		return Result{}, errors.New("the arguments are not JSON")
	}
	switch r.Method {
	case CallTool:
		params := &mcp.CallToolParams{Name: r.Name, Arguments: r.Args, Meta: mcp.Meta{}}
		if c.spec.InProcess == nil {
			params.SetProgressToken(progressToken)
		}
		for key, value := range tracing.Carrier(ctx) {
			params.Meta[key] = value
		}
		return complete(ctx, c, c.session.CallTool, params, &params.RequestState, toolResult)
	case ReadResource:
		// fields matches keys exactly, as the door does. A struct would also take "URI".
		uri := fieldsOf(r.Args).text("uri")
		if uri == "" {
			return Result{}, errors.New("uri is required: a string")
		}
		params := &mcp.ReadResourceParams{URI: uri}
		return complete(ctx, c, c.session.ReadResource, params, &params.RequestState, resourceResult)
	case GetPrompt:
		args := fieldsOf(r.Args)
		params := &mcp.GetPromptParams{Name: args.text("name")}
		if params.Name == "" || args["arguments"] != nil && json.Unmarshal(args["arguments"], &params.Arguments) != nil {
			return Result{}, errors.New("name is required: a string; arguments, if given, is an object of strings")
		}
		return complete(ctx, c, c.session.GetPrompt, params, &params.RequestState, promptResult)
	case ListResources:
		return c.listResources(ctx)
	case ListPrompts:
		prompts, err := c.collect("prompts", "name", func(cursor string) (json.RawMessage, error) {
			return ask(ctx, c, c.session.ListPrompts, &mcp.ListPromptsParams{Cursor: cursor})
		})
		if err != nil {
			return Result{}, err
		}
		return indented(map[string]any{"prompts": prompts})
	}
	return Result{}, fmt.Errorf("unknown method %q", r.Method)
}

// complete asks, and asks again with the state for as long as the server wants that and no input.
func complete[P, R any](ctx context.Context, c *connection, send func(context.Context, P) (R, error), params P, state *string, as func(*rawResult) (Result, error)) (Result, error) {
	for round := range maxRounds {
		raw, err := ask(ctx, c, send, params)
		if broken, ok := errors.AsType[*brokenExchange](err); ok && round > 0 {
			broken.sent = true // the first round was, so it must not be sent again
		}
		if err != nil {
			return Result{}, err
		}
		var a rawResult
		switch err := json.Unmarshal(raw, &a); {
		case err != nil:
			return Result{}, fmt.Errorf("the server's answer is not an MCP result: %w", err)
		case a.ResultType != "input_required":
			return as(&a)
		case len(a.InputRequests) > 0 || a.RequestState == "":
			return Result{}, errors.New("the server wants more input in the middle of the request, which Spoor does not give; try another tool")
		}
		*state = a.RequestState
	}
	return Result{}, fmt.Errorf("the server put off its answer %d times; try again later", maxRounds)
}

// listResources gives the templates too. A server may have only one of the two lists.
func (c *connection) listResources(ctx context.Context) (Result, error) {
	resources, err := c.collect("resources", "uri", func(cursor string) (json.RawMessage, error) {
		return ask(ctx, c, c.session.ListResources, &mcp.ListResourcesParams{Cursor: cursor})
	})
	if _, broken := errors.AsType[*brokenExchange](err); broken {
		return Result{}, err
	}
	lists := map[string]any{"resources": append([]json.RawMessage{}, resources...)}
	quick, cancel := context.WithTimeout(ctx, min(templatesTimeout, c.spec.RequestTimeout/2))
	defer cancel()
	if templates, _ := c.collect("resourceTemplates", "uriTemplate", func(cursor string) (json.RawMessage, error) {
		return ask(quick, c, c.session.ListResourceTemplates, &mcp.ListResourceTemplatesParams{Cursor: cursor})
	}); len(templates) > 0 {
		lists["resourceTemplates"] = templates
	} else if err != nil {
		return Result{}, err
	}
	return indented(lists)
}

// list fetches the tools.
func (c *connection) list(ctx context.Context) (*Listing, error) {
	c.stale.Store(false)
	initialized := c.session.InitializeResult()
	capabilities := cmp.Or(initialized.Capabilities, &mcp.ServerCapabilities{})
	listing := &Listing{
		Resources:    capabilities.Resources != nil,
		Prompts:      capabilities.Prompts != nil,
		ListChanged:  capabilities.Tools != nil && capabilities.Tools.ListChanged,
		Protocol:     initialized.ProtocolVersion,
		Instructions: initialized.Instructions,
	}
	if capabilities.Tools == nil && (listing.Resources || listing.Prompts) {
		return listing, nil
	}
	items, err := c.collect("tools", "name", func(cursor string) (json.RawMessage, error) {
		return ask(ctx, c, c.session.ListTools, &mcp.ListToolsParams{Cursor: cursor})
	})
	// A server that declares nothing at all is asked anyway, and may refuse.
	var broken *brokenExchange
	if errors.As(err, &broken) || err != nil && capabilities.Tools != nil {
		return nil, fmt.Errorf("listing its tools: %w", err)
	}
	for _, item := range items {
		var tool struct {
			Name, Description string
			InputSchema       json.RawMessage
			Annotations       struct{ ReadOnlyHint bool }
			Execution         struct{ TaskSupport string }
		}
		_ = json.Unmarshal(item, &tool) // a field of the wrong type stays empty
		listing.Tools = append(listing.Tools, Tool{tool.Name, tool.Description, tool.InputSchema, tool.Annotations.ReadOnlyHint, tool.Execution.TaskSupport == "required"})
	}
	return listing, nil
}

// fields is a JSON object, or nil for any other value.
type fields map[string]json.RawMessage

func fieldsOf(raw json.RawMessage) (f fields) {
	_ = json.Unmarshal(raw, &f)
	return f
}

// text returns the string under key, or "".
func (f fields) text(key string) (s string) {
	_ = json.Unmarshal(f[key], &s)
	return s
}
