package door

import (
	"cmp"
	"context"
	"time"

	"spoor/internal/lib/tracing"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// startSpan traces one request. It takes its facts from the record, where they are redacted.
func startSpan(ctx context.Context, s *session.Session, r Request) (_ context.Context, end func(*event.ToolResult)) {
	if !tracing.On() {
		return ctx, func(*event.ToolResult) {}
	}
	ctx, span := tracing.Start(ctx, tracing.Internal, time.Time{})
	return ctx, func(result *event.ToolResult) {
		result = cmp.Or(result, &event.ToolResult{Error: "store"})
		span.Set("gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", result.Name, "gen_ai.tool.call.id", r.ID,
			"gen_ai.tool.type", "function", "gen_ai.conversation.id", s.Key, "spoor.server", result.Server)
		if call := session.Last[*event.ToolCall](s.Events()); call != nil && call.ID == r.ID {
			span.SetContent("gen_ai.tool.call.arguments", string(call.Args), "gen_ai.tool.call.result", result.Observation)
		}
		span.End("execute_tool "+result.Name, string(result.Error), time.Time{})
	}
}
