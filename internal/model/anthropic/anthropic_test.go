package anthropic_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"spoor/internal/model"
	"spoor/internal/model/anthropic"
	"spoor/internal/model/modeltest"
)

func connect(t *testing.T) (*modeltest.Server, func(model.Prompt) (model.Reply, error)) {
	server := modeltest.New(t)
	m, _ := anthropic.New(t.Context(), anthropic.Options{BaseURL: server.URL + "/v1/", APIKey: "key", Model: "m"})
	return server, func(p model.Prompt) (model.Reply, error) { return m.Complete(t.Context(), p, func(model.Delta) {}) }
}

func events(list ...string) modeltest.Reply {
	return modeltest.Reply{Body: "data: " + strings.Join(list, "\n\ndata: ") + "\n\n"}
}

var history = model.Prompt{System: "Be brief.", Tools: []model.Tool{{Name: "x", Parameters: json.RawMessage(`{}`)}}, Messages: []model.Message{
	{Role: model.Assistant, Text: " ", Calls: []model.Call{{ID: "c:1", Name: "x", Args: json.RawMessage(`[]`)}, {ID: "c:2", Name: "x"}}},
	{Role: model.ToolResult, CallID: "c:1", ToolName: "x"},
	{Role: model.ToolResult, CallID: "c:2", ToolName: "x", Text: "marmalade"},
	{Role: model.User, Text: "Go on."},
}}

func TestTurnsAlternateAndTheCacheIsMarked(t *testing.T) {
	server, complete := connect(t)
	_, _ = complete(history)
	sent := server.Requests()[0]
	var turns []struct {
		Role    string
		Content []struct {
			Type, ID string
			Input    json.RawMessage
			UseID    string          `json:"tool_use_id"`
			Cache    json.RawMessage `json:"cache_control"`
		}
	}
	if err := json.Unmarshal([]byte(sent.Field("messages")), &turns); err != nil || len(turns) != 3 || turns[0].Role+turns[2].Role != "useruser" {
		t.Fatalf("sent %s", sent.Body)
	}
	calls, results := turns[1].Content, turns[2].Content
	if len(calls) != 2 || string(calls[0].Input)+string(calls[1].Input) != "{}{}" || strings.Contains(calls[0].ID, ":") || calls[0].ID == calls[1].ID ||
		results[1].UseID != calls[1].ID || !slices.Contains(sent.Messages, modeltest.Message{Role: "tool", Text: "(empty)"}) {
		t.Errorf("sent %s", sent.Body)
	}
	if results[2].Cache == nil || !strings.Contains(sent.Field("system"), "cache_control") || strings.Count(string(sent.Body), "cache_control") != 2 {
		t.Errorf("sent %s", sent.Body)
	}
	if sent.Header.Get("X-Api-Key") != "key" || sent.Header.Get("Anthropic-Version") == "" {
		t.Errorf("sent %v", sent.Header)
	}
}

func TestWithoutToolsEarlierCallsAreToldInWords(t *testing.T) {
	server, complete := connect(t)
	_, _ = complete(model.Prompt{Messages: history.Messages})
	if sent := server.Requests()[0]; strings.Contains(string(sent.Body), `"tool`) || !strings.Contains(sent.Text(), "marmalade") {
		t.Errorf("sent %s", sent.Body)
	}
}

func TestCachedTokensCountAndUnstreamedArgumentsAreKept(t *testing.T) {
	server, complete := connect(t)
	server.Script(events(
		`{"type":"message_start","message":{"usage":{"input_tokens":1,"cache_read_input_tokens":200,"cache_creation_input_tokens":30}}}`,
		`{"type":"ping"}`,
		`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"a","name":"x","input":{"n":1}}}`,
		`{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":""}}`,
		`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":7}}`,
		`{"type":"message_stop"}`,
	))
	if got, err := complete(history); err != nil || got.InputTokens != 231 || got.OutputTokens != 7 || string(got.Calls[0].Args) != `{"n":1}` {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAReplyThatTheProviderStopsIsRefused(t *testing.T) {
	server, complete := connect(t)
	server.Script(events(`{"type":"message_delta","delta":{"stop_reason":"refusal"}}`))
	if _, err := complete(history); model.KindOf(err) != model.Refused {
		t.Errorf("got %v", err)
	}
}

func TestARefusedFormatOrCacheMarkIsLeftOut(t *testing.T) {
	server, complete := connect(t)
	server.Script(modeltest.Fail(400, "cache_control: extra inputs are not permitted"), modeltest.Fail(400, "unsupported schema"), modeltest.Say("{}"))
	_, err := complete(model.Prompt{Format: json.RawMessage(`{}`)})
	sent := server.Requests()
	if err != nil || sent[1].Field("output_config", "format", "schema") != "{}" || sent[2].Field("output_config") != "" || strings.Contains(string(sent[2].Body), "cache_control") {
		t.Errorf("got %v after %s", err, sent[len(sent)-1].Body)
	}
}

func TestClaudeGetsItsWindowUnlessOneIsSet(t *testing.T) {
	for want, o := range map[int]anthropic.Options{200_000: {Model: "claude-x"}, 32768: {Model: "local"}, 4096: {Model: "claude-x", Window: 4096}} {
		if _, info := anthropic.New(t.Context(), o); info.Window != want || info.MaxReply != min(want/4, 8192) {
			t.Errorf("%s gave %+v", o.Model, info)
		}
	}
}
