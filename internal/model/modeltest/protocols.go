package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

type object = map[string]any

// exchange is a reply with what the server knows about its request.
type exchange struct {
	Reply
	number, inputTokens int
}

// stream is a reply in one protocol.
type stream struct {
	contentType string
	pieces, end []object
	frame       func(object) string
	failure     func(message string) object
}

func (s stream) play(reply Reply) (out []string) {
	switch {
	case reply.Body != "":
		return []string{reply.Body}
	case reply.Error != "":
		s.end = []object{s.failure(reply.Error)}
	case reply.Cut:
		s.end = nil
	}
	for _, piece := range slices.Concat(s.pieces, s.end) {
		out = append(out, s.frame(piece))
	}
	return out
}

func (e exchange) outputTokens() int {
	if e.Swallowed {
		return 30
	}
	return 1 + (len(e.Text)+len(e.Thinking))/4 + 10*len(e.Calls)
}

func (e exchange) callID(i int) string { return fmt.Sprintf("call_%d_%d", e.number, i) }

func (e exchange) signature() string { return fmt.Sprint("signed-", e.number) }

// ending picks a protocol's word for why the reply ended.
func (e exchange) ending(stop, calls, length string) string {
	switch {
	case e.Reason != "":
		return e.Reason
	case e.Length:
		return length
	case len(e.Calls) > 0:
		return calls
	}
	return stop
}

func (c ToolCall) arguments() string { return cmp.Or(string(c.Args), "{}") }

// split cuts text into short pieces, so that markers fall across them.
func split(text string) (pieces []string) {
	for piece := range slices.Chunk([]rune(text), 7) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

func marshal(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic("modeltest: the script holds invalid JSON: " + err.Error())
	}
	return string(data)
}

func ollamaStream(e exchange) stream {
	s := stream{
		contentType: "application/x-ndjson",
		frame:       func(piece object) string { return marshal(piece) + "\n" },
		failure:     func(message string) object { return object{"error": message} },
	}
	add := func(key string, value any) {
		s.pieces = append(s.pieces, object{"message": object{"role": "assistant", key: value}, "done": false})
	}
	for _, piece := range split(e.Thinking) {
		add("thinking", piece)
	}
	for _, piece := range split(e.Text) {
		add("content", piece)
	}
	for i, call := range e.Calls {
		add("tool_calls", []object{{"id": e.callID(i), "function": object{"index": i, "name": call.Name, "arguments": json.RawMessage(call.arguments())}}})
	}
	s.end = []object{{
		"message": object{"role": "assistant", "content": ""}, "done": true, "done_reason": e.ending("stop", "stop", "length"),
		"prompt_eval_count": e.inputTokens, "eval_count": e.outputTokens(),
	}}
	return s
}

func openAIStream(e exchange) stream {
	s := stream{
		contentType: "text/event-stream",
		frame: func(piece object) string {
			if piece == nil {
				return "data: [DONE]\n\n"
			}
			return "data: " + marshal(piece) + "\n\n"
		},
		failure: func(message string) object { return object{"error": object{"message": message}} },
	}
	add := func(key string, value any) {
		s.pieces = append(s.pieces, object{"choices": []object{{"index": 0, "delta": object{key: value}}}})
	}
	for _, piece := range split(e.Thinking) {
		add("reasoning_content", piece)
	}
	for _, piece := range split(e.Text) {
		add("content", piece)
	}
	for i, call := range e.Calls {
		add("tool_calls", []object{{"index": i, "id": e.callID(i), "type": "function", "function": object{"name": call.Name}}})
		for _, piece := range split(call.arguments()) {
			add("tool_calls", []object{{"index": i, "function": object{"arguments": piece}}})
		}
	}
	s.end = []object{
		{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": e.ending("stop", "tool_calls", "length")}}},
		{"choices": []object{}, "usage": object{"prompt_tokens": e.inputTokens, "completion_tokens": e.outputTokens()}},
		nil,
	}
	return s
}

func anthropicStream(e exchange) stream {
	s := stream{
		contentType: "text/event-stream",
		frame: func(piece object) string {
			return fmt.Sprintf("event: %s\ndata: %s\n\n", piece["type"], marshal(piece))
		},
		failure: func(message string) object {
			return object{"type": "error", "error": object{"type": "api_error", "message": message}}
		},
	}
	s.pieces = []object{{"type": "message_start", "message": object{
		"id": fmt.Sprint("msg_", e.number), "type": "message", "role": "assistant", "model": Model, "content": []object{},
		"usage": object{"input_tokens": e.inputTokens, "output_tokens": 1},
	}}}
	index := 0
	add := func(block object, kind, key, text string) {
		if text == "" {
			return
		}
		s.pieces = append(s.pieces, object{"type": "content_block_start", "index": index, "content_block": block})
		for _, piece := range split(text) {
			s.pieces = append(s.pieces, object{"type": "content_block_delta", "index": index, "delta": object{"type": kind, key: piece}})
		}
		s.pieces = append(s.pieces, object{"type": "content_block_stop", "index": index})
		index++
	}
	add(object{"type": "thinking", "thinking": "", "signature": e.signature()}, "thinking_delta", "thinking", e.Thinking)
	add(object{"type": "text", "text": ""}, "text_delta", "text", e.Text)
	for i, call := range e.Calls {
		add(object{"type": "tool_use", "id": e.callID(i), "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", call.arguments())
	}
	s.end = []object{
		{"type": "message_delta", "delta": object{"stop_reason": e.ending("end_turn", "tool_use", "max_tokens")}, "usage": object{"output_tokens": e.outputTokens()}},
		{"type": "message_stop"},
	}
	return s
}

func responsesStream(e exchange) stream {
	s := stream{
		contentType: "text/event-stream",
		frame: func(piece object) string {
			return fmt.Sprintf("event: %s\ndata: %s\n\n", piece["type"], marshal(piece))
		},
		failure: func(message string) object { return object{"type": "error", "error": object{"message": message}} },
	}
	add := func(item object, kind, text string) {
		if text == "" {
			return
		}
		s.pieces = append(s.pieces, object{"type": "response.output_item.added", "item": object{"type": item["type"]}})
		for _, piece := range split(text) {
			s.pieces = append(s.pieces, object{"type": "response." + kind + ".delta", "delta": piece})
		}
		s.pieces = append(s.pieces, object{"type": "response.output_item.done", "item": item})
	}
	summary := []object{{"type": "summary_text", "text": e.Thinking}}
	add(object{"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": e.signature()}, "reasoning_summary_text", e.Thinking)
	add(object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": e.Text}}}, "output_text", e.Text)
	for i, call := range e.Calls {
		add(object{"type": "function_call", "call_id": e.callID(i), "name": call.Name, "arguments": call.arguments()}, "function_call_arguments", call.arguments())
	}
	end := object{"status": "completed", "usage": object{"input_tokens": e.inputTokens, "output_tokens": e.outputTokens()}}
	if reason := e.ending("", "", "max_output_tokens"); reason != "" {
		end["status"], end["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	s.end = []object{{"type": fmt.Sprint("response.", end["status"]), "response": end}}
	return s
}
