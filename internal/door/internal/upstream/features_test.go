package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/door/mcptest"
)

type rpcParams struct {
	ProtocolVersion, RequestState string
	Cursor                        *string
}

// answering is a server whose answers are given as the JSON after their id. One of "" is an unknown method.
func answering(t *testing.T, answer func(method string, params rpcParams) string) *Server {
	return open(t, Spec{Transport: "streamable-http", URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Method string
			Params rpcParams
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil || request.ID == nil {
			w.WriteHeader(map[bool]int{true: http.StatusAccepted, false: http.StatusMethodNotAllowed}[r.Method == http.MethodPost])
			return
		}
		text := answer(request.Method, request.Params)
		if text == "" {
			text = `"error":{"code":-32601,"message":"no such method"}`
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.ID, text)
	}))})
}

func greeting(revision string) string {
	return `"result":{"protocolVersion":"` + revision + `","supportedVersions":["` + revision + `"],"capabilities":{"tools":{},"resources":{}},` +
		`"serverInfo":{"name":"s","version":"1"},"instructions":"Search first."}`
}

func TestStructuredContentIsShownUnlessTheTextSaysItAll(t *testing.T) {
	s, _ := scripted(t, mcptest.Options{}, Spec{})
	for _, c := range []struct {
		text, structured string
		shown            bool
	}{
		{"Returned 1 item.", `{"items":[{"name":"marmalade"}]}`, true},
		{"Fetched order 1042.", `{"order":1042,"quantity":4}`, true},
		{"marmalade", `{"name":"marmalade","jars":9007199254740993}`, true},
		{`{\n  \"name\": \"\\u679c\"\n}`, `{"name":"果"}`, false},
		{`line one\nline two`, `{"content":"line one\nline two"}`, false},
	} {
		got := mustDo(t, s, call("reply", `{"result":{"content":[{"type":"text","text":"`+c.text+`"}],"structuredContent":`+c.structured+`}}`))
		if strings.Contains(got.Text+got.Beside, c.structured) != c.shown {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}

func TestProgressExtendsATimeoutUpToItsLimit(t *testing.T) {
	const limit = 300 * time.Millisecond
	server := sdkServer()
	mcp.AddTool(server, &mcp.Tool{Name: "work"}, func(ctx context.Context, r *mcp.CallToolRequest, in struct{ Steps int }) (*mcp.CallToolResult, any, error) {
		for step := 0; step < in.Steps && ctx.Err() == nil; step++ {
			time.Sleep(limit / 10)
			_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: float64(step)})
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil, nil
	})
	s := open(t, Spec{RequestTimeout: limit, URL: serve(t, mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))})
	if got := mustDo(t, s, call("work", `{"Steps":20}`)); got.Text != "done" {
		t.Errorf("got %+v", got)
	}
	_, err := s.Do(t.Context(), call("work", `{"Steps":150}`))
	wantError(t, err, ErrTimeout, "reported progress", "3s")
}

func TestAServerThatNamesAnOlderRevisionIsSpokenToInIt(t *testing.T) {
	for revision, refusal := range map[string]string{
		"2024-11-05": `"message":"Unsupported protocol version","data":{"supported":["2024-11-05"]}`,
		"2025-03-26": `"message":"only 2024-11-05 and 2025-03-26 are supported"`,
	} {
		listing := mustList(t, answering(t, func(method string, p rpcParams) string {
			if method == "initialize" && p.ProtocolVersion != revision {
				return `"error":{"code":-32602,` + refusal + `}`
			}
			return map[string]string{
				"initialize": greeting(revision), "tools/list": `"result":{"tools":[{"name":"a","execution":{"taskSupport":"required"}}]}`,
			}[method]
		}))
		if listing.Protocol != revision || listing.Instructions != "Search first." || !find(listing, "a").NeedsTask {
			t.Errorf("got %+v", listing)
		}
	}
}

func TestAnEmptyCursorEndsAListOnlyInOlderRevisions(t *testing.T) {
	for _, c := range []struct {
		opening, revision string
		tools             int
	}{{"initialize", "2025-11-25", 1}, {"server/discover", "2026-07-28", 2}} {
		listing := mustList(t, answering(t, func(method string, p rpcParams) string {
			if p.Cursor != nil {
				return `"result":{"tools":[{"name":"b"}]}`
			}
			return map[string]string{c.opening: greeting(c.revision), "tools/list": `"result":{"tools":[{"name":"a"}],"nextCursor":""}`}[method]
		}))
		if len(listing.Tools) != c.tools {
			t.Errorf("%s: got %+v", c.revision, listing.Tools)
		}
	}
}

func TestACallGoesOnFromAStateButGivesNoInput(t *testing.T) {
	for want, first := range map[string]string{
		"done":               `"requestState":"ready"`,
		"put off its answer": `"requestState":"again"`,
		"wants more input":   `"requestState":"ready","inputRequests":{"a":{"method":"roots/list"}}`,
	} {
		got := mustDo(t, answering(t, func(method string, p rpcParams) string {
			if p.RequestState == "ready" {
				return `"result":{"content":[{"type":"text","text":"done"}]}`
			}
			return map[string]string{
				"server/discover": greeting("2026-07-28"), "tools/list": `"result":{"tools":[]}`, "tools/call": `"result":{"resultType":"input_required",` + first + `}`,
			}[method]
		}), call("a", `{}`))
		if !strings.Contains(got.Text, want) {
			t.Errorf("%s gave %+v", first, got)
		}
	}
}

func TestResourcesAndTheirTemplatesAreListedTogether(t *testing.T) {
	const resources, templates = `"result":{"resources":[{"uri":"a://one"}]}`, `"result":{"resourceTemplates":[{"uriTemplate":"a://{id}"}]}`
	for _, lists := range [][2]string{{resources, templates}, {resources, ""}, {"", templates}} {
		got := mustDo(t, answering(t, func(method string, _ rpcParams) string {
			return map[string]string{
				"initialize": greeting("2025-11-25"), "tools/list": `"result":{"tools":[]}`, "resources/list": lists[0], "resources/templates/list": lists[1],
			}[method]
		}), Request{Method: ListResources})
		if got.IsError || strings.Contains(got.Text, "a://one") != (lists[0] != "") || strings.Contains(got.Text, "a://{id}") != (lists[1] != "") {
			t.Errorf("%q gave %+v", lists, got)
		}
	}
}

func TestAServerIsRestartedWhenItsFolderIsReplaced(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "app")
	deploy := func(text string) {
		_ = os.Rename(folder, folder+text)
		if err := errors.Join(os.Mkdir(folder, 0o700), os.WriteFile(filepath.Join(folder, "a"), []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	s, fake := scripted(t, mcptest.Options{}, Spec{Cwd: folder})
	for _, text := range []string{"one", "two"} {
		deploy(text)
		for range 2 {
			if got := mustDo(t, s, call("read_file", `{"path":"a"}`)); got.Text != text {
				t.Errorf("got %+v, want %s", got, text)
			}
		}
	}
	if starts := len(fake.Received("started")); starts != 2 {
		t.Errorf("it was started %d times", starts)
	}
}

func TestAFloodOfRequestsIsDroppedAndTheCallGoesOn(t *testing.T) {
	var answered atomic.Int64
	s := open(t, Spec{URL: serve(t, intercept(streamable(nil), func(w http.ResponseWriter, _ *http.Request, body string) bool {
		var request struct{ ID json.RawMessage }
		switch _ = json.Unmarshal([]byte(body), &request); {
		case strings.Contains(body, `"flood"`):
			w.Header().Set("Content-Type", "text/event-stream")
			for n := range 5000 {
				fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":\"p%d\",\"method\":\"ping\"}\n\n", n)
			}
			fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"done\"}]}}\n\n", request.ID)
			return true
		case strings.HasPrefix(string(request.ID), `"p`):
			answered.Add(1)
		}
		return false
	}))})
	got := mustDo(t, s, call("flood", `{}`))
	eventually(t, "an answer to a ping", func() bool { return answered.Load() > 0 })
	if s.Close(); got.Text != "done" || answered.Load() > 2*requestBurst {
		t.Errorf("got %+v, and %d pings were answered", got, answered.Load())
	}
}
