package model_test

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"spoor/internal/model"
	"spoor/internal/model/modeltest"
	"spoor/internal/model/ollama"
	"spoor/internal/model/openai"
)

func TestOnlyAKnownFinishReasonIsComplete(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s scripted) {
		m := s.open(openai.Options{})
		for reason, kind := range map[string]model.FaultKind{
			"model_length": model.CutOff, "MAX_TOKENS": model.CutOff, "content_filter": model.Refused, "repetition": model.Refused,
			"one_from_next_year": model.Refused, "insufficient_system_resource": model.Transient, "abort": model.Transient,
			"MALFORMED_FUNCTION_CALL": model.Malformed,
		} {
			s.Script(modeltest.Reply{Text: "It is on", Reason: reason}.And("files__read", `{}`))
			ask(t.Context(), m, question).wantFault(t, kind, "model")
		}
	})
}

func TestEachServicesRefusalsAreRecognised(t *testing.T) {
	cases := []struct {
		status int
		body   string
		kind   model.FaultKind
		words  string
		wait   time.Duration
		window int
	}{
		{400, `{"error":{"message":"Input tokens exceed the configured limit of 272000 tokens.","code":"context_length_exceeded"}}`, model.Overflow, "limit", 0, 272000},
		{400, `[{"error":{"code":400,"message":"The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."}}]`, model.Overflow, "count", 0, 1048576},
		{400, `{"message":"This model's maximum context length is 8192 tokens. However, you requested 9000 tokens."}`, model.Overflow, "8192", 0, 8192},
		{400, `{"error":{"message":"request exceeds the available context size","n_ctx":4096}}`, model.Overflow, "context", 0, 4096},
		{429, `[{"error":{"message":"You exceeded your current quota.","details":[{"retryDelay":"7s"}]}}]`, model.Transient, "quota", 7 * time.Second, 0},
		{429, `{"error":{"message":"Rate limit reached. Please try again in 1.5s."}}`, model.Transient, "Rate", 1500 * time.Millisecond, 0},
		{429, `{"error":{"message":"No more.","type":"insufficient_quota"}}`, model.Refused, "plan", 0, 0},
		{402, `{"error":{"message":"Insufficient Balance"}}`, model.Refused, "plan", 0, 0},
		{409, `{"error":{"message":"Conflict"}}`, model.Transient, "Conflict", 0, 0},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"no such region\"}}"}}}`, model.Refused, "no such region", 0, 0},
		{400, `[{"error":{"message":"API key not valid. Please pass a valid API key."}}]`, model.Refused, "apiKey", 0, 0},
		{401, `{"error":"unauthorized","signin_url":"https://ollama.com/connect?name=a"}`, model.Refused, "ollama signin", 0, 0},
		{400, `{"error":{"message":"This model is only supported in v1/responses."}}`, model.Refused, "openai-responses", 0, 0},
		{404, `{"error":{"message":"Invalid URL (POST /chat/completions)"}}`, model.Unreachable, "baseUrl", 0, 0},
	}
	eachProtocol(t, func(t *testing.T, s scripted) {
		for _, c := range cases {
			s.Script(modeltest.Reply{Status: c.status, Body: c.body})
			got := ask(t.Context(), s.open(openai.Options{}), question)
			got.wantFault(t, c.kind, c.words)
			if fault, _ := errors.AsType[*model.Fault](got.err); fault.RetryAfter != c.wait || fault.Window != c.window {
				t.Errorf("%s gave a wait of %v and a window of %d", c.body, fault.RetryAfter, fault.Window)
			}
		}
	})
}

func TestAnErrorInsideAStreamIsJudgedByItsCode(t *testing.T) {
	server := modeltest.New(t)
	m := overOpenAI(t, openai.Options{BaseURL: server.URL, Model: "m"})
	for code, kind := range map[string]model.FaultKind{"402": model.Refused, `"403"`: model.Refused, "429": model.Transient, "502": model.Transient} {
		server.Script(modeltest.Reply{Body: `data: {"error":{"message":"No.","code":` + code + "}}\n\n"})
		ask(t.Context(), m, question).wantFault(t, kind, "says: No")
	}
}

func TestAnUntrustedCertificateIsNamed(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s scripted) {
		server := httptest.NewUnstartedServer(http.NotFoundHandler())
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		defer server.Close()
		ask(t.Context(), s.open(openai.Options{BaseURL: server.URL}), question).wantFault(t, model.Unreachable, "SSL_CERT_FILE")
	})
}

func serving(t *testing.T, routes map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, routes[r.URL.Path]) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheWindowIsTheOneThatTheServerReports(t *testing.T) {
	for window, routes := range map[int]map[string]string{
		8192:   {"/v1/models": `{"data":[{"id":"other","max_model_len":2048},{"id":"m","max_model_len":8192}]}`},
		131072: {"/v1/models": `{"data":[{"id":"m","context_window":131072}]}`},
		4096:   {"/v1/models": `{"data":[{"id":"a.gguf","owned_by":"llamacpp"}]}`, "/props": `{"default_generation_settings":{"n_ctx":4096}}`},
		6000:   {"/v1/models": `{"data":[{"id":"m","owned_by":"organization_owner"}]}`, "/api/v0/models/m": `{"max_context_length":99999,"loaded_context_length":6000}`},
		32768:  {"/v1/models": `<html>`},
	} {
		m, info := openai.New(t.Context(), openai.Options{BaseURL: serving(t, routes) + "/v1", Model: "m"})
		if m.(interface{ Close() }).Close(); info.Window != window || info.MaxReply > window/2 {
			t.Errorf("%v gave %+v", routes, info)
		}
	}
}

func TestAModelThatOllamaHasLoadedKeepsItsWindow(t *testing.T) {
	for _, c := range []struct {
		loaded   string
		settings ollama.Settings
		window   int
	}{
		{`{"name":"m:latest","context_length":65536}`, ollama.Settings{}, 65536},
		{`{"name":"m:latest","context_length":4096}`, ollama.Settings{}, 4096},
		{`{"name":"m:7b","context_length":65536}`, ollama.Settings{}, 16384},
		{`{"name":"m:latest","context_length":65536}`, ollama.Settings{Window: 9000}, 9000},
	} {
		client := ollama.NewClient(serving(t, map[string]string{"/api/show": `{}`, "/api/ps": `{"models":[` + c.loaded + `]}`}), nil, model.Timeouts{})
		description, err := client.Describe(t.Context(), "m")
		if _, info := client.Chat("m", description, c.settings); err != nil || info.Window != c.window {
			t.Errorf("%+v gave %+v, %v", c, info, err)
		}
		client.Close()
	}
}

func TestAReplyFarPastItsLimitIsHungUpOn(t *testing.T) {
	long := strings.Repeat("again, ", 70_000)
	eachProtocol(t, func(t *testing.T, s scripted) {
		for _, reply := range []modeltest.Reply{{Text: long}, modeltest.Call("a", `{"a":"`+strings.Repeat(long, 5)+`"}`)} {
			s.Script(reply)
			got := ask(t.Context(), s.open(openai.Options{}), question)
			if got.wantFault(t, model.Refused, "far past"); len(got.Text) > 20_000 {
				t.Errorf("%d bytes were kept", len(got.Text))
			}
		}
	})
}

// FuzzStream gives each protocol's reader any bytes. What it accepts has calls that can be run.
func FuzzStream(f *testing.F) {
	f.Add(`data: {"choices":[{"delta":{"content":"<think>a</think>b","tool_calls":[{"index":0,"function":{"name":"a","arguments":"{}"}}]}}]}` + "\n\ndata: [DONE]\n\n")
	f.Add(`{"message":{"content":"a","tool_calls":[{"function":{"name":"a","arguments":{}}}]},"done":true}`)
	f.Add(`{"status":"completed","output":[{"type":"reasoning","encrypted_content":"a"},{"type":"function_call","name":"a","arguments":"{}"}]}`)
	f.Add(`data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","name":"a"}}` + "\n\n" + `data: {"type":"message_stop"}` + "\n\n")
	f.Add(`{"error":{"message":"a","code":429,"metadata":{"raw":"{\"details\":[{\"retryDelay\":\"1s\"}]}"}}}`)
	server := modeltest.New(f)
	var models []model.Model
	for _, over := range protocols {
		models = append(models, over(f, openai.Options{BaseURL: server.URL, Model: modeltest.Model, Window: 8192}))
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, m := range models {
			server.Reset(modeltest.Reply{Body: body})
			got := ask(t.Context(), m, question)
			for _, call := range got.Calls {
				if got.err != nil || call.Name == "" || !json.Valid(call.Args) {
					t.Fatalf("got %+v, %v", call, got.err)
				}
			}
			if got.Calls != nil {
				ask(t.Context(), m, after(got.Reply))
			}
		}
	})
}
