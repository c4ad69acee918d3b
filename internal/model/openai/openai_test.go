package openai_test

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"spoor/internal/model"
	"spoor/internal/model/modeltest"
	"spoor/internal/model/openai"
)

type completer func(model.Prompt) (model.Reply, error)

func connect(t *testing.T, o openai.Options) (*modeltest.Server, completer) {
	server := modeltest.New(t)
	o.BaseURL, o.Model = server.URL+"/v1/"+o.BaseURL, "m"
	m, _ := openai.New(t.Context(), o)
	return server, func(p model.Prompt) (model.Reply, error) { return m.Complete(t.Context(), p, func(model.Delta) {}) }
}

func deltas(pieces ...string) (reply modeltest.Reply) {
	for _, piece := range pieces {
		reply.Body += `data: {"choices":[{"delta":` + piece + "}]}\n\n"
	}
	reply.Body += "data: [DONE]\n\n"
	return reply
}

// fragments takes a fragment as "its id and index|name|arguments".
func fragments(list ...string) modeltest.Reply {
	for i, fragment := range list {
		parts := strings.Split(fragment, "|")
		arguments, _ := json.Marshal(parts[2])
		list[i] = `{"tool_calls":[{` + parts[0] + `"function":{"name":"` + parts[1] + `","arguments":` + string(arguments) + `}}]}`
	}
	return deltas(list...)
}

func TestFragmentsFindTheirCall(t *testing.T) {
	const a, b, first, second = `"id":"a",`, `"id":"b",`, `"index":0,`, `"index":1,`
	server, complete := connect(t, openai.Options{})
	for name, reply := range map[string]modeltest.Reply{
		"two ids at one index": fragments(a+first+`|x|{"n"`, first+`||:1}`, b+first+`|y|`, first+`||{}`),
		"no index":             fragments(a+`|x|{"n"`, `||:1}`, b+`|y|{}`),
		"no id":                fragments(first+`|x|{"n"`, first+`||:1}`, second+`|y|`),
		"neither":              fragments(`|x|{"n"`, `||:1}`, `|y|{}`),
		"interleaved by index": fragments(a+first+`|x|{"n"`, b+second+`|y|{`, first+`||:1}`, second+`||}`),
		"interleaved by id":    fragments(a+first+`|x|{"n"`, b+first+`|y|{`, a+first+`||:1}`, b+first+`||}`),
		"all repeated":         fragments(a+first+`|x|{"n"`, a+first+`|x|:1}`, a+first+`|x|`, b+second+`|y|{}`),
		"one id for two calls": fragments(a+first+`|x|{"n":1}`, a+second+`|y|{}`),
		"an id for each piece": fragments(a+first+`|x|{"n"`, `"id":"c",`+first+`||:1}`, b+second+`|y|{}`),
		"arguments as a value": deltas(`{"tool_calls":[{"function":{"name":"x","arguments":{"n":1}}},{"function":{"name":"y","arguments":null}}]}`),
		"not streamed after all": {Body: `{"choices":[{"finish_reason":"stop","message":{"content":null,"tool_calls":[` +
			`{"id":"a","function":{"name":"x","arguments":"{\"n\":1}"}},{"id":"b","function":{"name":"y","arguments":"{}"}}]}}]}`},
	} {
		server.Script(reply)
		got, err := complete(model.Prompt{})
		var calls []string
		for _, call := range got.Calls {
			calls = append(calls, call.Name+string(call.Args))
		}
		if err != nil || !slices.Equal(calls, []string{`x{"n":1}`, "y{}"}) || got.Calls[0].ID == "" || got.Calls[0].ID == got.Calls[1].ID {
			t.Errorf("%s: got %s in %+v, %v", name, calls, got.Calls, err)
		}
	}
}

func TestOneUnreadableCallMeansThatNoneRuns(t *testing.T) {
	server, complete := connect(t, openai.Options{})
	server.Script(modeltest.Call("x", `{}`).And("y", `{"path":"a`))
	if got, err := complete(model.Prompt{}); model.KindOf(err) != model.Malformed || got.Calls != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryShapeOfTextAndReasoningIsRead(t *testing.T) {
	server, complete := connect(t, openai.Options{})
	long := strings.Repeat("x", 300_000)
	reply := deltas(`{"reasoning":"a","reasoning_content":"a"}`, `{"reasoning":"b"}`, `{"thinking":"c","content":null}`, `{"content":[{"type":"text","text":"`+long+`"}]}`)
	reply.Body = ": keep-alive\n\n" + reply.Body
	server.Script(reply)
	if got, err := complete(model.Prompt{}); err != nil || got.Thinking != "abc" || got.Text != long {
		t.Errorf("got %q and %d bytes, %v", got.Thinking, len(got.Text), err)
	}
}

func TestAnAwkwardHistoryMakesAValidRequest(t *testing.T) {
	server, complete := connect(t, openai.Options{
		BaseURL: "?api-version=1", APIKey: "key", Header: http.Header{"x-team": {"a"}}, Params: map[string]any{"tool_choice": "auto", "stream": false},
	})
	_, _ = complete(model.Prompt{Messages: []model.Message{
		{Role: model.User, Text: "One."}, {Role: model.User, Text: "Two."},
		{Role: model.Assistant, Calls: []model.Call{{ID: "c:1", Name: "made.up", Args: json.RawMessage(`{"cut`)}}},
		{Role: model.ToolResult, CallID: "c:1"},
	}})
	sent := server.Requests()[0]
	want := []modeltest.Message{{Role: "user", Text: "One.\n\nTwo."}, {Role: "assistant"}, {Role: "tool", Text: "(empty)"}}
	ids := regexp.MustCompile(`id":"(\w{9})"`).FindAllString(string(sent.Body), -1)
	if !slices.Equal(sent.Messages, want) || len(ids) != 2 || ids[0] != ids[1] || !strings.Contains(sent.Field("messages"), `{"arguments":"{}","name":"made_up"}`) ||
		sent.Field("tools")+sent.Field("tool_choice")+sent.Field("stream") != "true" {
		t.Errorf("sent %s", sent.Body)
	}
	if sent.Header.Get("Authorization") != "Bearer key" || sent.Header.Get("X-Team") != "a" || sent.Header["Idempotency-Key"] != nil {
		t.Errorf("sent %v", sent.Header)
	}
}

func TestWhatAServerRefusesIsLeftOutFromThenOn(t *testing.T) {
	server, complete := connect(t, openai.Options{MaxReply: 99})
	server.Script(modeltest.Func(func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Field("max_tokens") != "":
			return modeltest.Fail(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
		case r.Field("stream_options") != "":
			return modeltest.Fail(422, "unknown field stream_options")
		case r.Field("response_format", "json_schema", "schema") != "":
			return modeltest.Fail(400, "guided decoding is off")
		}
		return modeltest.Say(r.Field("max_completion_tokens"))
	}))
	for _, requests := range []int{4, 5} {
		if got, err := complete(model.Prompt{Format: json.RawMessage(`{}`)}); err != nil || got.Text != "99" || len(server.Requests()) != requests {
			t.Errorf("got %q, %v after %d requests", got.Text, err, len(server.Requests()))
		}
	}
}

func TestARefusalForAnotherReasonCostsNoFeature(t *testing.T) {
	server, complete := connect(t, openai.Options{})
	server.Script(modeltest.Fail(400, "no"), modeltest.Fail(400, "no"), modeltest.Say("{}"))
	p := model.Prompt{Format: json.RawMessage(`{}`)}
	if _, err := complete(p); model.KindOf(err) != model.Refused {
		t.Fatal(err)
	}
	if _, err := complete(p); err != nil || server.Requests()[2].Field("response_format") == "" {
		t.Errorf("got %v after %s", err, server.Requests()[2].Body)
	}
}

func TestAWebPageIsNoReply(t *testing.T) {
	server, complete := connect(t, openai.Options{})
	server.Script(modeltest.Reply{Body: "<!doctype html>"})
	if _, err := complete(model.Prompt{}); model.KindOf(err) != model.Unreachable || !strings.Contains(err.Error(), "baseUrl") {
		t.Errorf("got %v", err)
	}
}
