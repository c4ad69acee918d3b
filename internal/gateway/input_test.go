package gateway

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestBadRequestsAreRefusedByNameAndReachNoModel(t *testing.T) {
	r := newRig(t, "")
	const turns, chat, invoke = "POST /v1/turns", "POST /v1/chat/completions", "POST /tools/invoke"
	for _, c := range []struct {
		operation, body string
		status          int
		says            string
	}{
		{turns, ``, 400, "not JSON"},
		{turns, `{`, 400, "not JSON"},
		{turns, `{"message": "a"} {}`, 400, "not JSON"},
		{turns, `["a"]`, 400, "a JSON object"},
		{turns, `null`, 400, "message is missing"},
		{turns, strings.Repeat("[", 100_000), 400, "64 levels"},
		{turns, "{\"message\": \"\xff\"}", 400, "not UTF-8"},
		{turns, `{"message": " "}`, 400, "empty"},
		{turns, `{"message": 5}`, 400, "message must be a string"},
		{turns, `{"message": "` + strings.Repeat("a", 1<<20+1) + `"}`, 400, "1 MiB"},
		{turns, `{"message": "a", "tool": []}`, 400, "did you mean tools"},
		{turns, `{"message": "a", "Tools": []}`, 400, "did you mean tools"},
		{turns, `{"message": "a", "sender": "ann"}`, 400, "the fields are"},
		{turns, `{"message": "a", "root": "/"}`, 400, "unknown field"},
		{turns, `{"message": "a", "tools": "x"}`, 400, "tools must be an array"},
		{turns, `{"message": "a", "maxSteps": 0}`, 400, "at least 1"},
		{turns, `{"message": "a", "maxSteps": 1.5}`, 400, "whole number"},
		{turns, `{"message": "a", "timeoutSeconds": -1}`, 400, "seconds"},
		{turns, `{"message": "a", "require": "perfect"}`, 400, "verified"},
		{turns, `{"message": "a", "defaultRequire": "perfect"}`, 400, "defaultRequire"},
		{turns, `{"message": "a", "session": "a\nb"}`, 400, "session key"},
		{turns, `{"message": "a", "session": "direct:a"}`, 400, "direct calls"},
		{turns, `{"message": "a", "agent": "nobody"}`, 404, "the agents are: main"},
		{turns, `{"message": "a", "model": "ollama/absent"}`, 502, "absent"},
		{chat, `{"messages": []}`, 400, "must end with the question"},
		{chat, `{"messages": "hi"}`, 400, "messages must be an array"},
		{chat, `{"messages": [{"role": "assistant", "content": "a"}]}`, 400, "must end with the question"},
		{chat, `{"messages": [{"role": "robot", "content": "a"}]}`, 400, "messages[0].role"},
		{chat, `{"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}`, 400, "text alone"},
		{chat, `{"messages": [{"role": "user", "content": "a"}], "n": 2}`, 400, "n must be 1"},
		{chat, `{"messages": [{"role": "user", "content": "a"}], "tool_choice": {"type": "function"}}`, 400, "tool_choice"},
		{chat, `{"messages": [{"role": "user", "content": "a"}], "model": "gpt"}`, 404, "spoor/AGENT"},
		{invoke, `{}`, 400, "name one tool"},
		{invoke, `{"tool": "a", "arguments": {}}`, 400, "unknown field"},
		{"POST /mcp", strings.Repeat("[", 100), 400, "64 levels"},
		{"GET /v1/sessions?limit=0", "", 400, "limit must be"},
		{"GET /v1/sessions?verdict=good", "", 400, "verdict must be"},
		{"GET /v1/sessions/a/events?after=-1", "", 400, "whole number"},
		{"GET /v1/turns", "", 405, "takes POST"},
		{"GET /mcp", "", 405, "takes POST"},
		{"GET /v2/turns", "", 404, "/openapi.json"},
	} {
		r.send(owner, c.operation, c.body).is(c.status, "ok", "false").says(c.says)
	}
	if len(r.model.Requests()) > 0 {
		t.Error("a model was asked")
	}
	r.send(owner, "GET /v1/sessions", "").is(200, "count", "0")
	r.ask(owner, "\ufeff"+question).is(200, "verdict", "verified")
}

// dial sends the head of a turn, and then rest.
func (r *rig) dial(rest string) net.Conn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(r.url, "http://")))
	r.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST /v1/turns HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n%s", owner, rest)
	return conn
}

func statusFrom(conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestAnOversizedBodyIsRefusedBeforeItIsSent(t *testing.T) {
	r := newRig(t, "")
	if status := statusFrom(r.dial("Content-Length: 900000000\r\n\r\n")); status != 413 {
		t.Errorf("a declared size: %d", status)
	}
	if status := statusFrom(r.dial(fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", maxBodyBytes+1, strings.Repeat(" ", maxBodyBytes+1)))); status != 413 {
		t.Errorf("an undeclared size: %d", status)
	}
}

func TestAStalledRequestIsDroppedButASlowTurnIsNot(t *testing.T) {
	r := newRig(t, "", func(g *Gateway) { g.readTimeout = time.Second })
	release := r.hold()
	slow := r.askLater(owner, question)
	r.waitForModel(1)
	stalledBody, stalledHead := r.dial("Content-Length: 50\r\n\r\n{"), r.dial("")
	if status := statusFrom(stalledBody); status != 408 {
		t.Errorf("a stalled body: %d", status)
	}
	must(io.ReadAll(stalledHead))
	release()
	(<-slow).is(200, "verdict", "verified")
}

func TestNestingCountsBracketsOutsideStringsOnly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var value any = rapid.StringOf(rapid.SampledFrom([]rune(`[]{}"\a界`))).Draw(t, "text")
		depth := rapid.IntRange(0, 100).Draw(t, "depth")
		for i := range depth {
			value = []any{[]any{`\"[`, value}, object{"{": value}}[i%2]
		}
		if got := nesting(must(json.Marshal(value))); got != depth {
			t.Fatalf("got %d", got)
		}
	})
}
