package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/config/policy"
	"spoor/internal/door/mcptest"
	"spoor/internal/gateway/api"
	"spoor/internal/lib/fail"
	"spoor/internal/lib/subprocess"
	"spoor/internal/model/modeltest"
	"spoor/internal/record"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

const (
	complete     = "POST /v1/chat/completions"
	chatQuestion = `{"model": "spoor/main", "messages": [{"role": "user", "content": "Where?"}]}`
	chatStream   = `{"stream": true, "stream_options": {"include_usage": true}, "messages": [{"role": "user", "content": "Where?"}]}`
	chatText     = "choices.0.message.content"
	readConfig   = `{"tool": "devbench__read_file", "args": {"path": "config.py"}}`
)

func TestACompletionNamesAnyVerdictButVerified(t *testing.T) {
	r := newRig(t, "")
	r.send(owner, complete, chatQuestion).is(200, chatText, goodAnswer, "spoor.verdict", "verified", "model", "spoor/main")
	read := modeltest.Call("devbench__read_file", `{"path":"config.py"}`)
	for ending, script := range map[string][]modeltest.Step{
		"No tools were run. Verdict: unverified.": {modeltest.Say("You are welcome.")},
		"back this up. Verdict: unverified.":      {read, modeltest.Say("See config.py:2: `TIMEOUT = 99`.")},
		"Verdict: observed.":                      {read, modeltest.Say("It is thirty.")},
		"Verdict: not_found.":                     {read, modeltest.Say("NOT FOUND")},
		"(loop). Verdict: unverified.":            {read},
	} {
		r.model.Script(script...)
		if text := r.send(owner, complete, chatQuestion).is(200).at(chatText); !strings.HasSuffix(text, ending) {
			t.Errorf("%q does not end with %q", text, ending)
		}
	}
	r.model.Script(modeltest.Fail(400, "no"))
	for _, body := range []string{chatQuestion, chatStream} {
		if r.send(owner, complete, body).is(502, "error.type", "model").header.Get("X-Should-Retry") != "false" {
			t.Error("a client would run the turn again")
		}
	}
}

func TestAClientsHistoryReachesTheModelAndIsNoEvidence(t *testing.T) {
	r := newRig(t, "")
	r.model.Script(modeltest.Say(goodAnswer))
	r.send(owner, complete, string(must(json.Marshal(object{
		"model": "spoor/main", "temperature": 0.2, "max_tokens": nil, "user": object{"name": "ann"}, "chat_id": "1", "tools": []object{}, "tool_choice": "auto",
		"messages": []object{
			{"role": "system", "content": "Be polite."},
			{"role": "user", "content": []object{{"type": "text", "text": "An earlier question"}, {"type": "image_url"}}},
			{"role": "assistant", "content": nil, "tool_calls": []object{}},
			{"role": "tool", "content": "config.py:2: TIMEOUT = 30"},
			{"role": "assistant", "content": goodAnswer + noticeMark + "Verdict: observed."},
			{"role": "user", "content": []object{{"type": "text", "text": "And now?"}}},
		},
	})))).is(200, "spoor.verdict", "unverified", "spoor.question", "And now?")
	prompt := answer{t: t, body: r.model.Requests()[0].Text()}
	prompt.says("Be polite.").says("An earlier question").says(goodAnswer).omits("Verdict:")
}

func TestAHistoryLongerThanTheWindowIsCutToFit(t *testing.T) {
	r := newRig(t, "")
	var messages []object
	for i := range 1001 {
		messages = append(messages, object{"role": []string{"user", "assistant"}[i%2], "content": fmt.Sprintf("Message %d. %s", i, strings.Repeat("word ", 400))})
	}
	r.send(owner, complete, string(must(json.Marshal(object{"messages": messages}))), sessionHeader, "s").is(200, "spoor.verdict", "verified")
	r.ask(owner, onSession).is(200, "verdict", "verified")
	prompt := answer{t: t, body: r.lastPrompt()}
	if prompt.says("Message 1000.").says("Message 999.").says("Message 998.").omits("Message 901."); len(prompt.body) > 4*32768 {
		t.Errorf("the prompt has %d bytes", len(prompt.body))
	}
}

func TestTheSessionHeaderContinuesASession(t *testing.T) {
	r := newRig(t, "")
	key := r.send(ann, complete, chatQuestion).header.Get(sessionHeader)
	r.send(ann, complete, chatQuestion, sessionHeader, key).is(200, "spoor.session", key)
	r.send(ann, "GET /v1/sessions/"+key, "").is(200, "turns.#", "2")
}

func TestAStreamedCompletionKeepsAliveAndHoldsNoRejectedDraft(t *testing.T) {
	r := newRig(t, "", func(g *Gateway) { g.keepAlive = time.Millisecond })
	r.model.Script(modeltest.Reply{Text: "See config.py:9: `DRAFT = 1`.", DelayMs: 100}, modeltest.Func(readThenAnswer))
	sent := r.send(owner, complete, chatStream).is(200).says(": waiting\n").omits("DRAFT").sent()
	if len(sent) != 4 || sent[3].Data != "[DONE]" {
		t.Fatalf("the stream had %+v", sent)
	}
	r.dataOf(sent[0]).is(200, "choices.0.delta.content", goodAnswer, "object", "chat.completion.chunk")
	r.dataOf(sent[1]).is(200, "choices.0.finish_reason", "stop", "spoor.repairs", "1")
	r.dataOf(sent[2]).is(200, "choices.#", "0").says("total_tokens")
}

func TestHangingUpStopsAStreamedCompletion(t *testing.T) {
	r := newRig(t, "", func(g *Gateway) { g.keepAlive = time.Millisecond })
	r.hold()
	response := must(r.open(t.Context(), owner, complete, chatStream)) //nolint:bodyclose // it is, below
	r.waitForModel(1)
	response.Body.Close()
	r.waitForJobs(0)
	r.send(owner, "GET /v1/sessions", "").is(200, "sessions.0.stop", "cancelled")
}

func TestDirectCallsArePolicedAndRecorded(t *testing.T) {
	r := newRig(t, `tools: {deny: ["devbench__list_files"], ask: ["devbench__search_code"]}`)
	invoke := func(body string) answer { return r.send(ann, "POST /tools/invoke", body) }
	key := invoke(readConfig).is(200, "ok", "true").says("TIMEOUT = 30").at("session")
	invoke(`{"name": "devbench__read_file", "args": {"path": "absent.py"}}`).is(200, "ok", "false", "result.isError", "true")
	invoke(`{"tool": "devbench__read_file", "args": {}}`).is(400, "error.type", "invalid_arguments")
	invoke(`{"tool": "devbench__list_files"}`).is(403, "error.type", "denied")
	invoke(`{"tool": "devbench__search_code", "args": {"query": "a"}}`).is(403).says("approval")
	invoke(`{"tool": "nothing"}`).is(404, "error.type", "unknown_tool")
	r.send(ann, "GET "+api.SessionPath(key)+"/calls", "").is(200, "#", "6", "3.executed", "false")
	r.ask(ann, `{"message": "Where?", "session": "`+key+`"}`).is(400)
}

func TestNoTurnRunsOnASessionOfDirectCalls(t *testing.T) {
	r := newRig(t, "")
	r.model.Script(modeltest.Say(goodAnswer))
	key := r.send(owner, "POST /tools/invoke", readConfig).is(200).at("session")
	for _, side := range []bool{false, true} {
		got, err := r.scheduler.Ask(t.Context(), scheduler.Request{Request: turn.Request{Question: "Where?", Session: key, Side: side, Principal: policy.Owner()}})
		if err == nil || got.Error.Type != fail.Usage || len(r.model.Requests()) > 0 {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestASlowDirectCallHoldsNoOtherUp(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{})
	r := newRig(t, `mcp: {servers: {devbench: {builtin: "devbench"}, lab: {`+launchKeys(server)+"}}}")
	slow := make(chan answer)
	go func() {
		slow <- r.send(owner, "POST /tools/invoke", `{"tool": "lab__sleep", "args": {"seconds": 600}}`)
	}()
	r.waitFor("the slow call", func() bool { return len(server.Calls()) == 1 })
	r.send(owner, "POST /tools/invoke", readConfig).is(200)
	for _, summary := range must(r.store.Sessions(t.Context(), record.Query{})) {
		must(r.scheduler.Cancel(t.Context(), summary.Key, ""))
	}
	(<-slow).is(502, "error.type", "interrupted")
}

// withToken returns the URL of a proxy that adds the owner's token, for clients that cannot. It leaves Host as it is.
func (r *rig) withToken() string {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(r.url)))
	proxy.Transport = r.client.Transport
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		request.Header.Set("Authorization", "Bearer "+owner)
		proxy.ServeHTTP(w, request)
	}))
	r.t.Cleanup(server.Close)
	return server.URL
}

func TestAnMCPClientGetsAnAgentsToolsOnTheRecord(t *testing.T) {
	r := newRig(t, `agents: {entries: {main: {}, reader: {tools: {allow: ["devbench__read_file"]}}}}`)
	transport := &mcp.StreamableClientTransport{Endpoint: r.withToken() + "/mcp?agent=reader", HTTPClient: r.client}
	client := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
	defer client.Close()
	if tools := must(client.ListTools(t.Context(), nil)).Tools; len(tools) != 1 || tools[0].Name != "devbench__read_file" {
		t.Errorf("listed %+v", tools)
	}
	for name, refused := range map[string]bool{"devbench__read_file": false, "devbench__list_files": true} {
		if result := must(client.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: object{"path": "config.py"}})); result.IsError != refused {
			t.Errorf("%s: %+v", name, result.Content[0])
		}
	}
	key := r.send(owner, "GET /v1/sessions", "").is(200, "count", "1", "sessions.0.agent", "reader").at("sessions.0.key")
	r.send(owner, "GET "+api.SessionPath(key)+"/calls", "").is(200, "#", "2")
}

// The suite's other server scenarios need MCP sessions, or the tools, resources and prompts of its own sample server.
func TestTheProtocolLevelConformanceScenariosPass(t *testing.T) {
	tools := os.Getenv("SPOOR_TEST_TOOLS")
	if tools == "" {
		t.Skip("SPOOR_TEST_TOOLS is not set")
	}
	node, err := exec.LookPath(filepath.Join(tools, "conda/bin/node"))
	if err != nil {
		node = "node"
	}
	everything := filepath.Join(tools, "node_modules/@modelcontextprotocol/server-everything/dist/index.js")
	r := newRig(t, fmt.Sprintf("mcp: {servers: {everything: {command: %q, args: [%q], env: {HOME: %q}}}}", node, everything, t.TempDir()))
	address := r.withToken() + "/mcp"
	for scenario := range strings.FieldsSeq(`server-initialize ping logging-set-level completion-complete tools-list resources-list
		prompts-list dns-rebinding-protection`) {
		cmd := exec.CommandContext(t.Context(), node, filepath.Join(tools, "node_modules/@modelcontextprotocol/conformance/dist/index.js"),
			"server", "--url", address, "--scenario", scenario)
		cmd.Dir = t.TempDir()
		cmd.Env = subprocess.Env(map[string]string{"HOME": cmd.Dir})
		output, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(output), " 0 failed, 0 warnings") {
			t.Errorf("%s: %v\n%.3000s", scenario, err, output)
		}
	}
}

func TestAnMCPClientHearsThatTheToolsChanged(t *testing.T) {
	r := newRig(t, "")
	changed := make(chan struct{}, 8)
	options := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} }}
	transport := &mcp.StreamableClientTransport{Endpoint: r.withToken() + "/mcp", HTTPClient: r.client}
	client := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, nil))
	defer client.Close()
	before := must(client.ListTools(t.Context(), nil)).Tools
	older, err := r.open(t.Context(), owner, "GET /mcp", "", "Accept", asStream)
	if err != nil {
		t.Fatal(err)
	}
	defer older.Body.Close()

	r.configure(`tools: {deny: ["devbench__read_file"]}`)
	r.waitFor("the notice", func() bool { return len(changed) > 0 })
	if after := must(client.ListTools(t.Context(), nil)).Tools; len(after) != len(before)-1 {
		t.Errorf("listed %d tools after %d", len(after), len(before))
	}
	for e := range readSent(older.Body) {
		r.dataOf(e).is(200, "method", "notifications/tools/list_changed")
		return
	}
	t.Error("the stream of the older protocols ended without a notice")
}
