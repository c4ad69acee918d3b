package upstream

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"spoor/internal/lib/subprocess"
)

// installed returns the path of something under $SPOOR_TEST_TOOLS.
func installed(t *testing.T, path string) string {
	t.Helper()
	tools := os.Getenv("SPOOR_TEST_TOOLS")
	if tools == "" {
		t.Skip("SPOOR_TEST_TOOLS is not set")
	}
	path = filepath.Join(tools, path)
	if _, err := os.Stat(path); err != nil {
		t.Fatal(err)
	}
	return path
}

// node prefers the copy among the tools, since the conformance suite needs version 22.
func node() string {
	if path, err := exec.LookPath(filepath.Join(os.Getenv("SPOOR_TEST_TOOLS"), "conda/bin/node")); err == nil {
		return path
	}
	return "node"
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// daemon runs a program until it listens on port, and returns the way to kill it.
func daemon(t *testing.T, port, command string, args ...string) (kill func()) {
	cmd := exec.Command(command, args...)
	cmd.Env = subprocess.Env(map[string]string{"HOME": t.TempDir(), "PORT": port})
	process, err := subprocess.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	kill = func() { process.Stop(0) }
	t.Cleanup(kill)
	eventually(t, "the server to listen", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	return kill
}

type expectation struct {
	request Request
	text    string
}

func expect(t *testing.T, s *Server, expectations []expectation) {
	t.Helper()
	if listing := mustList(t, s); find(listing, expectations[0].request.Name) == nil || !listing.Resources || !listing.Prompts {
		t.Errorf("listing: %+v", listing)
	}
	for _, e := range expectations {
		if got := mustDo(t, s, e.request); got.IsError || !strings.Contains(got.Text, e.text) {
			t.Errorf("%s %s: want %q, got %.300s", e.request.Method, e.request.Name, e.text, got.Text)
		}
	}
}

func TestServerEverythingWorksOverEveryTransport(t *testing.T) {
	script := installed(t, "node_modules/@modelcontextprotocol/server-everything/dist/index.js")
	expectations := []expectation{
		{call("echo", `{"message":"你好"}`), "Echo: 你好"},
		{call("get-tiny-image", ""), "[image: image/png, "},
		{call("get-resource-links", `{"count":1}`), "[resource link: demo://"},
		{call("get-structured-content", `{"location":"Chicago"}`), `"temperature"`},
		{Request{Method: ListResources}, `"uri": "demo://`},
		{Request{Method: ReadResource, Args: []byte(`{"uri":"demo://resource/dynamic/blob/1"}`)}, "bytes, not shown]"},
		{Request{Method: ListPrompts}, `"name": "args-prompt"`},
		{Request{Method: GetPrompt, Args: []byte(`{"name":"args-prompt","arguments":{"city":"Oslo"}}`)}, "user: What's weather in Oslo"},
	}
	t.Run("stdio", func(t *testing.T) {
		expect(t, open(t, Spec{Command: node(), Args: []string{script, "stdio"}, Env: map[string]string{"HOME": t.TempDir()}}), expectations)
	})
	for mode, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(mode+", also after a restart", func(t *testing.T) {
			port := freePort(t)
			kill := daemon(t, port, node(), script, mode)
			s := open(t, Spec{URL: "http://127.0.0.1:" + port + path})
			expect(t, s, expectations)
			kill()
			daemon(t, port, node(), script, mode)
			expect(t, s, expectations)
		})
	}
}

func TestAServerOnThePythonPackageWorks(t *testing.T) {
	python := installed(t, "venv/bin/python")
	expectations := []expectation{
		{call("add", `{"a":9007199254740992,"b":1}`), "9007199254740993"},
		{Request{Method: ReadResource, Args: []byte(`{"uri":"note://motto"}`)}, "семь раз отмерь"},
		{Request{Method: GetPrompt, Args: []byte(`{"name":"review","arguments":{"path":"a.go"}}`)}, "user: 请审阅 a.go"},
	}
	t.Run("stdio", func(t *testing.T) {
		expect(t, open(t, Spec{Command: python, Args: []string{"testdata/server.py"}, Env: map[string]string{"HOME": t.TempDir()}}), expectations)
	})
	t.Run("streamable HTTP", func(t *testing.T) {
		port := freePort(t)
		daemon(t, port, python, "testdata/server.py", port)
		expect(t, open(t, Spec{URL: "http://127.0.0.1:" + port + "/mcp"}), expectations)
	})
}
