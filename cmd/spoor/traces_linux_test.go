package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// collector decodes exports with the Collector's own data model.
type collector struct {
	mu    sync.Mutex
	spans []ptrace.Span
	text  string
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var decoder ptrace.Unmarshaler = &ptrace.ProtoUnmarshaler{}
	if r.Header.Get("Content-Type") == "application/json" {
		decoder = &ptrace.JSONUnmarshaler{}
	}
	if r.Header.Get("Content-Encoding") == "gzip" {
		r.Body, _ = gzip.NewReader(r.Body)
	}
	body, _ := io.ReadAll(r.Body)
	traces, err := decoder.UnmarshalTraces(body)
	if err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("X-Team") != "a b" {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	shown, _ := new(ptrace.JSONMarshaler).MarshalTraces(traces)
	c.text += string(shown)
	for _, span := range traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
		c.spans = append(c.spans, span)
	}
}

// tree has a line for each span: its name, and its parent's or else that one's id.
func (c *collector) tree() (lines []string) {
	for _, span := range c.spans {
		parent := span.ParentSpanID().String()
		if i := slices.IndexFunc(c.spans, func(other ptrace.Span) bool { return other.SpanID() == span.ParentSpanID() }); i >= 0 {
			parent = c.spans[i].Name()
		}
		lines = append(lines, fmt.Sprint(span.TraceID().String()[:4], " ", parent, " > ", span.Name()))
	}
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}

func TestTracesFollowTheCallerThroughTurnsCallsAndChildren(t *testing.T) {
	t.Parallel()
	const traceID, callerID = "abcd0000000000000000000000000001", "00000000000000c1"
	for _, more := range [][]string{
		nil, {"OTEL_EXPORTER_OTLP_PROTOCOL=http/json", "OTEL_EXPORTER_OTLP_COMPRESSION=gzip", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true"},
	} {
		w, got := newTeam(t, t.TempDir(), nil), &collector{}
		server := httptest.NewServer(got)
		t.Cleanup(server.Close)
		w.env = append(slices.Clone(more), "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL, "OTEL_EXPORTER_OTLP_HEADERS=x-team=a%20b", "OTEL_SERVICE_NAME=ours")
		w.configure("", w.localServer())
		w.addGateway(w.home)
		g := w.gateways[0]
		w.turn(g, `{"message": "Marmalade with a child", "waitForChildren": true}`, "Traceparent", "00-"+traceID+"-"+callerID+"-01")
		w.must(g.cmd.Process.Signal(syscall.SIGTERM))
		w.must(g.cmd.Wait())
		server.Close() // it waits for its handlers

		want := []string{
			"abcd " + callerID + " > invoke_agent main", "abcd execute_tool sessions_spawn > invoke_agent main", "abcd invoke_agent main > chat scripted:latest",
			"abcd invoke_agent main > execute_tool lab__add", "abcd invoke_agent main > execute_tool sessions_spawn",
		}
		if !slices.Equal(got.tree(), want) {
			t.Errorf("got %q", got.tree())
		}
		for text, wanted := range map[string]bool{`"ours"`: true, "gen_ai.evaluation.result": true, `"intValue"`: true, "Marmalade": more != nil, "tool.call.result": more != nil} {
			if strings.Contains(got.text, text) != wanted {
				t.Errorf("with %v, %s is there: %v", more, text, !wanted)
			}
		}
		if sent := string(w.server.Received("tools/call")[0].Params); !strings.Contains(sent, `"traceparent":"00-`+traceID) {
			t.Errorf("the server got %s", sent)
		}
	}
}
