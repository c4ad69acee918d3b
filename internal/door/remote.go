package door

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"spoor/internal/door/internal/upstream"
	"spoor/internal/lib/tracing"
	"spoor/internal/link"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// The operations that a node's door answers.
const (
	opList     = "tools.list"
	opCall     = "tools.call"
	opVersions = "files.versions"
	opLookUp   = "files.lookup"
)

const (
	// listingLifetime is how long a node's list of tools is used without asking again.
	listingLifetime = 2 * time.Second
	nodeTimeout     = 15 * time.Minute
)

// nodeRequest names only what the node has listed. Root is compared with the node's own, and never opened.
type nodeRequest struct {
	Server string            `json:"server"`
	Tool   string            `json:"tool,omitempty"`
	Method upstream.Method   `json:"method,omitempty"`
	Args   json.RawMessage   `json:"args,omitempty"`
	Trace  map[string]string `json:"trace,omitempty"`
	Root   string            `json:"root,omitempty"`
	Texts  []string          `json:"texts,omitempty"`
}

type nodeListing struct {
	Listing upstream.Listing `json:"listing"`
	// Bench marks the built-in server.
	Bench bool `json:"bench"`
}

// remote is a server on a node.
type remote struct {
	hub    *link.Hub
	launch launch

	mu     sync.Mutex
	listed *nodeListing
	until  time.Time
}

// listing keeps the last one while the node is away, so that a call says so.
func (r *remote) listing(ctx context.Context) (*upstream.Listing, error) {
	r.mu.Lock()
	known, fresh := r.listed, time.Now().Before(r.until)
	r.mu.Unlock()
	if fresh {
		return &known.Listing, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.launch.Spec.ConnectTimeout, fmt.Errorf("the node %s did not list its tools in time", r.launch.Node))
	defer cancel()
	now := new(nodeListing)
	switch err := r.hub.Ask(ctx, r.launch.Node, opList, nodeRequest{Server: r.launch.Remote}, now); {
	case known != nil && (errors.Is(err, link.ErrAbsent) || errors.Is(err, link.ErrLost) || err == nil && reflect.DeepEqual(now, known)):
		now = known
	case err != nil:
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listed, r.until = now, time.Now().Add(listingLifetime)
	return &now.Listing, nil
}

func (r *remote) isBench() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.listed != nil && r.listed.Bench
}

// ask is for a question whose failure leaves the answer empty.
func (r *remote) ask(ctx context.Context, op string, request nodeRequest, into any) {
	ctx, cancel := context.WithTimeout(ctx, r.launch.Spec.ConnectTimeout)
	defer cancel()
	request.Server = r.launch.Remote
	_ = r.hub.Ask(ctx, r.launch.Node, op, request, into)
}

// run is attempt.run on the node.
func (r *remote) run(ctx context.Context, a attempt, scope Scope, stands func() bool) *event.ToolResult {
	result := &event.ToolResult{Server: a.tool.Server}
	call, err := r.hub.Dial(ctx, r.launch.Node)
	if err != nil {
		result.Error, result.Observation = event.Unavailable, "The tool's server is unavailable, so the call was not made: "+scope.Cause(err.Error())
		return result
	}
	defer call.Close()
	if !stands() {
		return nil
	}
	timed, cancel := context.WithTimeoutCause(ctx, r.launch.Spec.RequestTimeout, upstream.ErrTimeout)
	defer cancel()
	var got event.ToolResult
	request := nodeRequest{Server: r.launch.Remote, Tool: a.tool.Raw, Method: a.tool.method, Args: a.call.Args, Trace: tracing.Carrier(ctx)}
	switch err := call.Ask(timed, opCall, request, &got); {
	case errors.Is(err, upstream.ErrTimeout):
		result.Executed, result.Error, result.Observation = true, event.Timeout, "The call timed out, and its outcome is unknown."
	case err != nil:
		result.Executed, result.Error, result.Observation = true, event.Interrupted, session.InterruptedText+" "+scope.Cause(err.Error())
	case got.Success && got.Executed && got.Error == "":
		result.Executed, result.Success, result.Observation, result.Source = true, true, got.Observation, got.Source
		if got.Source != nil {
			got.Source.Server, got.Source.Node = a.tool.Server, r.launch.Node
		}
	default:
		result.Executed, result.Error, result.Observation = got.Executed, knownError(got.Error), got.Observation
	}
	return result
}

// knownError keeps a node's own words out of a field that has a fixed set.
func knownError(told event.CallError) event.CallError {
	switch told {
	case event.Denied, event.InvalidArguments, event.Unavailable, event.Timeout, event.Interrupted:
		return told
	}
	return event.ToolError
}
