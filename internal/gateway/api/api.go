// Package api holds what the gateway and its client must agree on. gateway/openapi.yaml describes the whole protocol.
package api

import (
	"net/netip"
	"net/url"
	"strings"

	"spoor/internal/config/policy"
	"spoor/internal/evidence"
	"spoor/internal/record/event"
)

// RequestHeader is a name that a client gives its turn, so that it can cancel that one and no other.
const RequestHeader = "X-Request-Id"

// TurnBody is the body of POST /v1/turns.
type TurnBody struct {
	Message         string               `json:"message"`
	Attachments     []event.Attachment   `json:"attachments,omitempty"`
	Agent           string               `json:"agent,omitempty"`
	Session         string               `json:"session,omitempty"`
	Tools           policy.Cap           `json:"tools,omitzero"`
	Require         evidence.Requirement `json:"require,omitempty"`
	DefaultRequire  evidence.Requirement `json:"defaultRequire,omitempty"`
	MaxSteps        *int                 `json:"maxSteps,omitempty"`
	TimeoutSeconds  *float64             `json:"timeoutSeconds,omitempty"`
	Side            bool                 `json:"side,omitempty"`
	Step            bool                 `json:"step,omitempty"`
	Model           string               `json:"model,omitempty"`
	ToolMode        string               `json:"toolMode,omitempty"`
	WaitForChildren bool                 `json:"waitForChildren,omitempty"`
	ApprovalSeconds float64              `json:"approvalSeconds,omitempty"`
}

// DecisionBody is the body of POST /v1/approvals/{id}.
type DecisionBody struct {
	Approved *bool `json:"approved"`
}

// Agent is one entry of GET /v1/agents.
type Agent struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Model is absent when Spoor is to choose.
	Model   string `json:"model,omitempty"`
	Default bool   `json:"default"`
}

// IsLoopback reports whether a host name or address is this machine alone.
func IsLoopback(name string) bool {
	ip, err := netip.ParseAddr(name)
	return err == nil && ip.IsLoopback() || strings.EqualFold(name, "localhost")
}

// SessionPath returns a session's route. It escapes dots too, or a key of .. would be taken for a step up.
func SessionPath(key string) string {
	return "/v1/sessions/" + strings.ReplaceAll(url.PathEscape(key), ".", "%2E")
}
