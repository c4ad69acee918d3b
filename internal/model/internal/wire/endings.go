package wire

import (
	"cmp"
	"strings"

	"spoor/internal/model"
)

// endingFault returns the fault in a finish reason. Only a reason that is known to be good has none.
// Some servers mark the end of the stream and give no reason.
func endingFault(reason string, maxReply int) error {
	switch strings.ToLower(reason) {
	case "", "stop", "end_turn", "stop_sequence", "eos", "eos_token", "completed", "tool_calls", "tool_call", "tool_use", "function_call":
		return nil
	}
	return cmp.Or(knownFault(reason, maxReply),
		model.Faultf(model.Refused, "the model's reply ended for the reason %.60q, so it may be incomplete. Ask again, or use another model", reason))
}

// IsBadEnding reports whether a finish reason is known to mean an incomplete reply.
func IsBadEnding(reason string) bool { return knownFault(reason, 0) != nil }

func knownFault(reason string, maxReply int) error {
	switch strings.ToLower(reason) {
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded":
		return model.Faultf(model.CutOff, "the model's reply reached the output limit of %d tokens. Raise the model's maxTokens or contextTokens", maxReply)
	case "content_filter", "refusal", "sensitive", "safety", "recitation", "prohibited_content", "blocklist", "spii":
		return model.Faultf(model.Refused, "the model's provider stopped the reply (%s). Reword the question, or use another model", reason)
	case "malformed_function_call", "function_call_filter: malformed_function_call":
		return model.Faultf(model.Malformed, "the model wrote a tool call that its provider could not read")
	case "error", "network_error", "insufficient_system_resource", "abort", "aborted", "pause_turn":
		return model.Faultf(model.Transient, "the model's provider ended the reply early (%s)", reason)
	}
	return nil
}
