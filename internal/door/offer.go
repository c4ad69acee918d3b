package door

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"spoor/internal/door/internal/upstream"
	"spoor/internal/lib/redact"
	"spoor/internal/lib/tracing"
	"spoor/internal/link"
	"spoor/internal/record/event"
)

// offer is a node's side of a remote server. The gateway's door has checked and recorded each call. This one checks it
// again, against the node's own config.
type offer struct {
	door  *Door
	scope func() (Scope, error)
}

// Offer returns the operations by which a gateway uses the tools of a scope.
func (d *Door) Offer(scope func() (Scope, error)) map[string]link.Handler {
	o := offer{d, scope}
	return map[string]link.Handler{
		opList: link.Handle(o.list), opCall: link.Handle(o.call), opVersions: link.Handle(o.versions), opLookUp: link.Handle(o.lookUp),
	}
}

// tools returns those of one server that the node lets gateways call. Nobody is there to approve one.
func (o offer) tools(ctx context.Context, server string) (Scope, *Catalog, []*Tool, error) {
	scope, err := o.scope()
	if err != nil {
		return scope, nil, nil, err
	}
	catalog, err := o.door.Probe(ctx, scope, server)
	if err != nil {
		return scope, nil, nil, err
	}
	i := slices.IndexFunc(catalog.Servers, func(s Server) bool { return s.Name == server })
	if i < 0 {
		return scope, nil, nil, fmt.Errorf("it has no server %.80q; add it under its nodeHost.mcp.servers", server)
	} else if why := cmp.Or(catalog.Servers[i].Fault, catalog.Servers[i].Skipped); why != "" {
		return scope, nil, nil, errors.New(why)
	}
	return scope, catalog, slices.DeleteFunc(catalog.Offered(), func(t *Tool) bool { return t.Server != server || t.NeedsApproval }), nil
}

func (o offer) list(ctx context.Context, r nodeRequest) (out nodeListing, _ error) {
	_, catalog, tools, err := o.tools(ctx, r.Server)
	if err != nil || len(tools) == 0 {
		return out, err
	}
	i := slices.IndexFunc(catalog.Servers, func(s Server) bool { return s.Name == r.Server })
	out.Listing, out.Bench = *catalog.from[i].listing, tools[0].route.connection.isBench()
	out.Listing.Instructions, out.Listing.Tools = catalog.Servers[i].Instructions, nil
	for _, listed := range catalog.from[i].listing.Tools {
		if slices.ContainsFunc(tools, func(t *Tool) bool { return t.Raw == listed.Name && t.method == upstream.CallTool }) {
			listed.Description, listed.Schema = catalog.secrets.Text(listed.Description), catalog.secrets.JSON(listed.Schema)
			out.Listing.Tools = append(out.Listing.Tools, listed)
		}
	}
	return out, nil
}

func (o offer) call(ctx context.Context, r nodeRequest) (*event.ToolResult, error) {
	for ctx = tracing.Relay(ctx, r.Trace); ; {
		scope, catalog, tools, err := o.tools(ctx, r.Server)
		if err != nil {
			return &event.ToolResult{Error: event.Unavailable, Observation: "The tool's server is unavailable, so the call was not made."}, nil //nolint:nilerr // its words stay on this machine
		}
		i := slices.IndexFunc(tools, func(t *Tool) bool { return t.Raw == r.Tool && t.method == r.Method })
		if i < 0 {
			return &event.ToolResult{Error: event.Denied, Observation: "The machine that has this tool does not allow it."}, nil
		}
		a := attempt{tool: tools[i], call: event.ToolCall{Name: tools[i].Name, Args: Storable(r.Args)}, config: catalog.config, secrets: catalog.secrets}
		if a = a.validate(scope); a.refusal != nil {
			return a.refusal, nil
		}
		if a.paths = catalog.pathScope(a.tool, scope.root); a.paths != nil && !a.paths.Permits(a.call.Args) {
			return &event.ToolResult{Error: event.Denied, Observation: outOfScopeText}, nil
		}
		if result := a.run(ctx, scope, func() bool { return o.door.stands(a) }); result != nil {
			for _, secrets := range []redact.Secrets{a.secrets, a.tool.route.connection.tokens()} {
				result = event.Redact(result, secrets)
			}
			return result, nil
		}
	}
}

func (o offer) versions(ctx context.Context, r nodeRequest) (map[string]string, error) {
	_, _, tools, err := o.tools(ctx, r.Server)
	if len(tools) == 0 {
		return nil, err
	}
	return tools[0].route.connection.fileVersions(ctx, r.Root, r.Texts), nil
}

func (o offer) lookUp(ctx context.Context, r nodeRequest) (map[string]bool, error) {
	_, _, tools, err := o.tools(ctx, r.Server)
	i := slices.IndexFunc(tools, func(t *Tool) bool { return t.Raw == searchCode && t.ReadsFiles() })
	if i < 0 {
		return nil, err
	}
	return tools[i].route.connection.lookUp(ctx, r.Texts), nil
}
