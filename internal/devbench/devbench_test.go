package devbench

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"spoor/internal/lib/excerpt"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	args  = map[string]any
	files = map[string]string
)

// host is an MCP client of a bench.
type host struct {
	t       testing.TB
	root    string
	bench   *Bench
	session *mcp.ClientSession
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// project serves a new folder, whose parent is free for files that are outside it.
func project(t testing.TB, content files) *host {
	t.Helper()
	root := filepath.Join(t.TempDir(), "project")
	must(t, os.Mkdir(root, 0o755))
	h := serve(t, Options{Root: root, Hide: []string{filepath.Join(root, "state")}})
	h.write(content)
	return h
}

func serve(t testing.TB, o Options) *host {
	t.Helper()
	bench, err := New(o)
	must(t, err)
	near, far := mcp.NewInMemoryTransports()
	server, err := bench.Server().Connect(t.Context(), far, nil)
	must(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	must(t, err)
	t.Cleanup(func() {
		session.Close()
		server.Close()
	})
	return &host{t, o.Root, bench, session}
}

func (h *host) write(content files) {
	h.t.Helper()
	for name, text := range content {
		name = filepath.Join(h.root, name)
		must(h.t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(h.t, os.WriteFile(name, []byte(text), 0o644))
	}
}

func (h *host) link(targets files) {
	h.t.Helper()
	for name, target := range targets {
		must(h.t, os.Symlink(target, filepath.Join(h.root, name)))
	}
}

type reply struct {
	t     testing.TB
	text  string
	ok    bool
	files []excerpt.File
}

func (h *host) call(tool string, arguments args) reply {
	h.t.Helper()
	result, err := h.session.CallTool(h.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	must(h.t, err)
	r := reply{t: h.t, text: result.Content[0].(*mcp.TextContent).Text, ok: !result.IsError}
	meta, err := json.Marshal(result.Meta[excerpt.MetaKey])
	must(h.t, err)
	must(h.t, json.Unmarshal(meta, &r.files))
	return r
}

func (h *host) read(path string) reply    { return h.call("read_file", args{"path": path}) }
func (h *host) search(query string) reply { return h.call("search_code", args{"query": query}) }
func (h *host) list() reply               { return h.call("list_files", args{}) }

func (r reply) shows(parts ...string) reply { r.t.Helper(); return r.expect(true, parts) }
func (r reply) fails(parts ...string) reply { r.t.Helper(); return r.expect(false, parts) }

func (r reply) expect(ok bool, parts []string) reply {
	r.t.Helper()
	if r.ok != ok {
		r.t.Errorf("success = %v: %.500s", r.ok, r.text)
	}
	for _, part := range parts {
		if !strings.Contains(r.text, part) {
			r.t.Errorf("want %q in: %.500s", part, r.text)
		}
	}
	return r
}

func (r reply) lacks(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.text, part) {
			r.t.Errorf("want no %q in: %.500s", part, r.text)
		}
	}
}

func TestBadOptionsAreExplained(t *testing.T) {
	h := project(t, files{"a": ""})
	for want, o := range map[string]Options{
		"does not exist":    {Root: h.root + "/no"},
		"is a file":         {Root: h.root + "/a"},
		"unknown encoding":  {Root: h.root, Encoding: "klingon"},
		"Spoor's own files": {Root: h.root, Hide: []string{h.root}},
	} {
		if _, err := New(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestBlankArgumentsAreNotGiven(t *testing.T) {
	h := project(t, files{"a.txt": "needle\nsecond\n"})
	for _, blank := range []any{nil, "", 0, false} {
		h.call("read_file", args{"path": "a.txt", "start_line": blank, "end_line": blank, "limit": blank}).shows("1: needle", "2: second")
		h.call("list_files", args{"path": blank, "pattern": blank}).shows("a.txt")
		h.call("search_code", args{"query": "needle", "path": blank, "regex": blank}).shows("a.txt:1: needle")
		h.call("read_file", args{"path": blank}).fails("path is required")
	}
	h.call("read_file", args{"path": "a.txt", "start_line": "2"}).shows("2: second").lacks("needle")
	h.call("read_file", args{"file": "a.txt", "end_line": 1.5}).fails("path is required", "whole number", `no argument "file"`)
}

func TestSpansAndVersionsDescribeWhatWasShown(t *testing.T) {
	h := project(t, files{"a.txt": "模型\r\nneedle = 1\r\n"})
	before := h.bench.Version("a.txt")
	for _, r := range []reply{h.call("read_file", args{"path": "a.txt", "start_line": 2}), h.search("needle")} {
		var second string
		for _, line := range r.files[0].Lines {
			if line.Number == 2 {
				second, _ = line.In(r.text)
			}
		}
		if second != "needle = 1" || before == "" || r.files[0].Version != before {
			t.Errorf("got %+v for %q", r.files, r.text)
		}
	}
	name := filepath.Join(h.root, "a.txt")
	info, err := os.Stat(name)
	must(t, err)
	h.write(files{"a.txt": "模型\r\nneedle = 2\r\n"})
	must(t, os.Chtimes(name, info.ModTime(), info.ModTime()))
	if h.bench.Version("a.txt") == before {
		t.Error("a change that kept the size and time kept the version")
	}
}
