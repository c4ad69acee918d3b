package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// perform sends r and renders the answer.
func (c *connection) perform(ctx context.Context, r Request) (Result, error) {
	if len(r.Args) == 0 || string(r.Args) == "null" {
		r.Args = json.RawMessage("{}")
	}
	if !json.Valid(r.Args) {
		return Result{}, errors.New("the arguments are not JSON")
	}
	switch r.Method {
	case CallTool:
		raw, err := ask(ctx, c, c.session.CallTool, &mcp.CallToolParams{Name: r.Name, Arguments: r.Args})
		return render(raw, err, toolResult)
	case ReadResource:
		// fields matches keys exactly, as the door does. A struct would also take "URI".
		uri := fieldsOf(r.Args).text("uri")
		if uri == "" {
			return Result{}, errors.New("uri is required: a string")
		}
		raw, err := ask(ctx, c, c.session.ReadResource, &mcp.ReadResourceParams{URI: uri})
		return render(raw, err, resourceResult)
	case GetPrompt:
		args := fieldsOf(r.Args)
		params := &mcp.GetPromptParams{Name: args.text("name")}
		if params.Name == "" || args["arguments"] != nil && json.Unmarshal(args["arguments"], &params.Arguments) != nil {
			return Result{}, errors.New("name is required: a string; arguments, if given, is an object of strings")
		}
		raw, err := ask(ctx, c, c.session.GetPrompt, params)
		return render(raw, err, promptResult)
	case ListResources:
		return listResult("resources", "uri", func(cursor string) (json.RawMessage, error) {
			return ask(ctx, c, c.session.ListResources, &mcp.ListResourcesParams{Cursor: cursor})
		})
	case ListPrompts:
		return listResult("prompts", "name", func(cursor string) (json.RawMessage, error) {
			return ask(ctx, c, c.session.ListPrompts, &mcp.ListPromptsParams{Cursor: cursor})
		})
	}
	return Result{}, fmt.Errorf("unknown method %q", r.Method)
}

// list fetches the tools.
func (c *connection) list(ctx context.Context) (*Listing, error) {
	c.stale.Store(false)
	initialized := c.session.InitializeResult()
	capabilities := cmp.Or(initialized.Capabilities, &mcp.ServerCapabilities{})
	listing := &Listing{
		Resources:   capabilities.Resources != nil,
		Prompts:     capabilities.Prompts != nil,
		ListChanged: capabilities.Tools != nil && capabilities.Tools.ListChanged,
		Protocol:    initialized.ProtocolVersion,
	}
	if capabilities.Tools == nil && (listing.Resources || listing.Prompts) {
		return listing, nil
	}
	items, err := collect("tools", "name", func(cursor string) (json.RawMessage, error) {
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
		}
		_ = json.Unmarshal(item, &tool) // a field of the wrong type stays empty
		listing.Tools = append(listing.Tools, Tool{tool.Name, tool.Description, tool.InputSchema, tool.Annotations.ReadOnlyHint})
	}
	return listing, nil
}

// collect gathers the array named field from every page. It stops at a cursor that it has seen,
// and drops items whose key is missing or repeated.
func collect(field, key string, fetch func(cursor string) (json.RawMessage, error)) ([]json.RawMessage, error) {
	all := []json.RawMessage{}
	cursors, keys := map[string]bool{}, map[string]bool{"": true}
	for cursor, size := "", 0; !cursors[cursor]; {
		cursors[cursor] = true
		raw, err := fetch(cursor)
		if err != nil {
			return nil, err
		}
		size += len(raw)
		if size > maxMessage || len(cursors) > maxPages {
			return nil, fmt.Errorf("the list of %s is longer than %d pages or 16 MiB", field, maxPages)
		}
		page := fieldsOf(raw)
		var items []json.RawMessage
		if page == nil || page[field] != nil && json.Unmarshal(page[field], &items) != nil {
			return nil, fmt.Errorf("the server's %s are not a list", field)
		}
		for _, item := range items {
			if name := fieldsOf(item).text(key); !keys[name] {
				keys[name] = true
				all = append(all, item)
			}
		}
		cursor = page.text("nextCursor")
	}
	return all, nil
}

func listResult(field, key string, fetch func(cursor string) (json.RawMessage, error)) (Result, error) {
	items, err := collect(field, key, fetch)
	if err != nil {
		return Result{}, err
	}
	return indented(map[string]any{field: items})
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
