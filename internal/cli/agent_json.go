package cli

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// agentDocument is OpenClaw's JSON for a turn, with ours under turn.
func agentDocument(t session.TurnResult, sessionID string, local bool) map[string]any {
	payloads := []map[string]any{}
	if t.Answer != "" {
		payloads = append(payloads, map[string]any{"text": t.Answer, "mediaUrl": nil})
	}
	document := map[string]any{"payloads": payloads, "meta": agentMeta(t, sessionID)}
	if !local {
		status, summary := "ok", "completed"
		switch {
		case t.Stop == event.StopTimeout:
			status, summary = "timeout", "aborted"
		case !t.OK:
			status, summary = "error", "failed"
		}
		document = map[string]any{"runId": uuid.NewString(), "status": status, "summary": summary, "result": document}
	}
	document["ok"], document["turn"] = t.OK, t
	if t.Error != nil {
		document["error"], document["session"] = t.Error, t.Session
	}
	return document
}

func agentMeta(t session.TurnResult, sessionID string) map[string]any {
	tools, successful, failures := []string{}, []string{}, 0
	for _, call := range t.Calls {
		if !slices.Contains(tools, call.Name) {
			tools = append(tools, call.Name)
		}
		if !call.Success {
			failures++
		} else if !slices.Contains(successful, call.Name) {
			successful = append(successful, call.Name)
		}
	}
	provider, model, _ := strings.Cut(t.Model, "/")
	stopReason := string(t.Stop)
	if t.Stop == event.StopAnswered {
		stopReason = "stop"
	}
	meta := map[string]any{
		"durationMs": t.Millis, "stopReason": stopReason, "finalAssistantVisibleText": t.Answer,
		"aborted": t.Stop == event.StopTimeout || t.Stop == event.StopCancelled,
		"agentMeta": map[string]any{
			"sessionId": sessionID, "provider": provider, "model": model, "assistantTurns": t.Usage.Requests,
			"usage":           map[string]int{"input": t.Usage.InputTokens, "output": t.Usage.OutputTokens, "total": t.Usage.InputTokens + t.Usage.OutputTokens},
			"terminalReceipt": map[string]any{"successfulToolNames": successful},
		},
	}
	if len(t.Calls) > 0 {
		meta["toolSummary"] = map[string]any{"calls": len(t.Calls), "tools": tools, "failures": failures}
	}
	return meta
}
