package turn

import (
	"cmp"
	"context"
	"strings"
	"time"

	"spoor/internal/lib/plainjson"
	"spoor/internal/lib/tracing"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// providerOf splits a model's name, and spells its provider as the GenAI conventions do.
func providerOf(ref string) (provider, model string) {
	provider, model, _ = strings.Cut(ref, "/")
	spellings := map[string]string{"google": "gcp.gemini", "mistral": "mistral_ai", "xai": "x_ai", "claude-cli": "anthropic"}
	return cmp.Or(spellings[provider], provider, "unknown"), model
}

func messageOf(role, text string) string {
	parts := []map[string]string{{"type": "text", "content": text}}
	return string(plainjson.Of([]map[string]any{{"role": role, "parts": parts}}))
}

// traceReply makes the span of a request from its event, so that every runtime has one.
func traceReply(ctx context.Context, s *session.Session, e event.Event) {
	reply, isReply := e.Data.(*event.Reply)
	if !isReply || !tracing.On() {
		return
	}
	provider, model := providerOf(cmp.Or(session.Last[*event.Context](s.Events()), &event.Context{}).Model)
	_, span := tracing.Start(ctx, tracing.Client, e.Time.Add(-time.Duration(reply.Millis)*time.Millisecond))
	span.Set("gen_ai.operation.name", "chat", "gen_ai.provider.name", provider, "gen_ai.request.model", model, "gen_ai.conversation.id", s.Key,
		"gen_ai.usage.input_tokens", reply.Usage.InputTokens, "gen_ai.usage.output_tokens", reply.Usage.OutputTokens)
	span.SetContent("gen_ai.output.messages", messageOf("assistant", reply.Text))
	span.End("chat "+model, string(reply.Fault), e.Time)
}

func endSpan(span tracing.Span, t session.TurnResult) {
	if !tracing.On() {
		return
	}
	provider, model := providerOf(t.Model)
	span.Set("gen_ai.operation.name", "invoke_agent", "gen_ai.provider.name", provider, "gen_ai.request.model", model,
		"gen_ai.agent.name", t.Agent, "gen_ai.conversation.id", t.Session, "spoor.verdict", string(t.Verdict), "spoor.stop", string(t.Stop),
		"gen_ai.usage.input_tokens", t.Usage.InputTokens, "gen_ai.usage.output_tokens", t.Usage.OutputTokens)
	span.SetContent("gen_ai.input.messages", messageOf("user", t.Question), "gen_ai.output.messages", messageOf("assistant", t.Answer))
	span.Event("gen_ai.evaluation.result", "gen_ai.evaluation.name", "evidence", "gen_ai.evaluation.score.label", string(t.Verdict))
	failure := ""
	if t.Error != nil {
		failure = string(t.Error.Type)
	}
	span.End(strings.TrimSpace("invoke_agent "+t.Agent), failure, time.Time{})
}
