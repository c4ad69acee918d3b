package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/door/mcpserve"
	"spoor/internal/lib/fail"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// directMark begins the key of a session that holds calls from /mcp and /tools/invoke.
const directMark = "direct:"

// directSessions are the sessions that no direct call is using. A session takes one call at a time,
// so a caller gets another only when calls overlap.
type directSessions struct {
	mu   sync.Mutex
	idle map[directKey][]directSession
}

type directKey struct {
	who          policy.Principal
	agent, model string
}

type directSession struct {
	key  string
	call mcpserve.Caller
}

func (g *Gateway) borrowSession(who caller, scope door.Scope) (borrowed directSession, giveBack func()) {
	pool, key := &g.direct, directKey{who.Principal, scope.Agent(), scope.Model()}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if idle := pool.idle[key]; len(idle) > 0 {
		borrowed, pool.idle[key] = idle[len(idle)-1], idle[:len(idle)-1]
	} else {
		borrowed.key = who.stored(directMark + session.NewKey())
		borrowed.call = mcpserve.NewCaller(g.host.Recorder(g.store), g.host.Door, scope, borrowed.key)
	}
	return borrowed, func() {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		if pool.idle == nil {
			pool.idle = map[directKey][]directSession{}
		}
		pool.idle[key] = append(pool.idle[key], borrowed)
	}
}

// callDirectly takes one request to the door, and returns the session that has it on record.
func (g *Gateway) callDirectly(ctx context.Context, who caller, scope door.Scope, request door.Request) (*event.ToolResult, string, error) {
	direct, giveBack := g.borrowSession(who, scope)
	defer giveBack()
	place, err := g.scheduler.Admit(ctx, who.Principal, record.Job{Session: direct.key})
	if err != nil {
		return nil, "", err
	}
	defer place.Leave()
	result, err := direct.call(place.Context, request, nil)
	if err != nil {
		return nil, "", err
	}
	g.logger.Info("call", "session", direct.key, "sender", who.Name(), "agent", scope.Agent(), "outcome", cmp.Or(result.Error, "ok"), "ms", result.Millis)
	return result, who.shown(direct.key), nil
}

// invokeBody is the body of POST /tools/invoke. Name is OpenClaw's other word for Tool.
type invokeBody struct {
	Tool    string          `json:"tool"`
	Name    string          `json:"name"`
	Args    json.RawMessage `json:"args"`
	AgentID string          `json:"agentId"`
}

func (g *Gateway) invokeTool(w http.ResponseWriter, r *http.Request, who caller) error {
	var body invokeBody
	if err := decodeStrictly(w, r, &body); err != nil {
		return err
	}
	if (body.Tool == "") == (body.Name == "") {
		return refuse(http.StatusBadRequest, `name one tool, as in {"tool": "devbench__read_file", "args": {"path": "README.md"}}; /v1/tools lists them`)
	}
	scope, err := g.scope(who, body.AgentID)
	if err != nil {
		return err
	}
	result, key, err := g.callDirectly(r.Context(), who, scope, door.Request{Name: body.Tool + body.Name, Args: body.Args})
	if err != nil {
		return err
	}
	reply := object{"ok": result.Success, "session": key, "call": result.ID}
	if result.Executed {
		reply["result"] = object{"content": []object{{"type": "text", "text": result.Observation}}, "isError": !result.Success}
	}
	if !result.Success {
		reply["error"] = fail.Error{Type: fail.Type(result.Error), Message: result.Observation}
	}
	writeJSON(w, statusOfCall(result.Error), reply)
	return nil
}

// statusOfCall is 200 whenever the tool itself answered.
func statusOfCall(failure event.CallError) int {
	switch failure {
	case event.InvalidArguments:
		return http.StatusBadRequest
	case event.Denied:
		return http.StatusForbidden
	case event.UnknownTool:
		return http.StatusNotFound
	case event.Unavailable, event.Interrupted:
		return http.StatusBadGateway
	case event.Timeout:
		return http.StatusGatewayTimeout
	}
	return http.StatusOK
}
