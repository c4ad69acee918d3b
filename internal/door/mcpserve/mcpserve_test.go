package mcpserve_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/door/mcpserve"
	"spoor/internal/door/mcptest"
	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/subprocess"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/record/sqlite"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	os.Exit(m.Run())
}

// must is for steps that are not the point of a test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode(value any) string { return string(must(json.Marshal(value))) }

type lab struct {
	t        *testing.T
	upstream *mcptest.Server
	log      record.Store
	server   *mcp.Server
	config   atomic.Pointer[config.Config]
}

func newLab(t *testing.T, servers, tools string) *lab {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "a.txt"), []byte("one\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	log := must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "spoor.db")))
	l := &lab{t: t, upstream: mcptest.New(t, mcptest.Options{Root: root}), log: log}
	l.configure(servers, tools)
	d, scope := door.New(l.config.Load, "test"), door.NewScope(policy.Owner(), config.Terms{Agent: "main"}, root)
	t.Cleanup(func() { d.Close(); _ = log.Close() })
	l.server = mcpserve.New(d, scope, mcpserve.NewCaller(session.Recorder{Store: log}, d, scope, "k"), "test")
	return l
}

func (l *lab) configure(servers, tools string) {
	var entries strings.Builder
	for name := range strings.FieldsSeq(servers) {
		fmt.Fprintf(&entries, "%s: {command: %s, args: %s},", name, encode(l.upstream.Command), encode(l.upstream.Args))
	}
	l.config.Store(must(config.Parse(config.Location{Home: l.t.TempDir()}, []byte(`{mcp: {servers: {`+entries.String()+`}}, tools: {`+tools+`}}`), os.Getenv)))
}

func (l *lab) connect(protocol string) *mcp.ClientSession {
	ours, theirs := mcp.NewInMemoryTransports()
	must(l.server.Connect(l.t.Context(), ours, nil))
	client := must(mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(l.t.Context(), theirs, &mcp.ClientSessionOptions{ProtocolVersion: protocol}))
	l.t.Cleanup(func() { _ = client.Close() })
	return client
}

func (l *lab) recorded() string {
	var outcomes []string
	for _, call := range must(session.Load(l.t.Context(), l.log, "k")).Events().Calls() {
		outcomes = append(outcomes, fmt.Sprint(call.ID, ":", call.Name, ":", call.Error))
	}
	return strings.Join(outcomes, " ")
}

func TestTheListingFollowsTheConfigAndEveryAttemptIsRecorded(t *testing.T) {
	for _, protocol := range []string{"2024-11-05", "2025-11-25", "2026-07-28"} {
		l := newLab(t, "s", `allow: ["s__read_file"]`)
		client := l.connect(protocol)
		if tools := must(client.ListTools(t.Context(), nil)).Tools; len(tools) != 1 || tools[0].Name != "s__read_file" || !tools[0].Annotations.ReadOnlyHint {
			t.Errorf("%s: listed %s", protocol, encode(tools))
		}
		read := &mcp.CallToolParams{Name: "s__read_file", Arguments: map[string]string{"path": "a.txt"}}
		if result := must(client.CallTool(t.Context(), read)); result.IsError || result.StructuredContent != nil || !strings.Contains(encode(result.Meta[excerpt.MetaKey]), "[[1,0,3]]") {
			t.Errorf("%s: read %s", protocol, encode(result))
		}
		l.configure("s", `allow: ["s__add"]`)
		if tools := must(client.ListTools(t.Context(), nil)).Tools; len(tools) != 1 || tools[0].Name != "s__add" {
			t.Errorf("%s: after an edit, listed %s", protocol, encode(tools))
		}
		refused := must(client.CallTool(t.Context(), read)).IsError && must(client.CallTool(t.Context(), &mcp.CallToolParams{Name: "x"})).IsError
		if got := l.recorded(); !refused || got != "c1:s__read_file: c2:s__read_file:denied c3:x:unknown_tool" || len(l.upstream.Calls()) != 1 {
			t.Errorf("%s: recorded %s", protocol, got)
		}
	}
}

func TestResourcesAndPromptsPassTheDoor(t *testing.T) {
	l := newLab(t, "s", "")
	client, ctx := l.connect(""), t.Context()
	motto, review := &mcp.ReadResourceParams{URI: "note://motto"}, &mcp.GetPromptParams{Name: "review"}
	got := encode([]any{
		client.InitializeResult().Capabilities, must(client.ListResources(ctx, nil)), must(client.ReadResource(ctx, motto)),
		must(client.ListPrompts(ctx, nil)), must(client.GetPrompt(ctx, review)),
	})
	for _, want := range []string{`"resources":{}`, `"prompts":{}`, `"name":"motto"`, `"text":"measure twice"`, `"name":"review"`, "review it closely"} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is missing from %s", want, got)
		}
	}
	l.configure("s", `allow: ["s__add"]`)
	before := len(l.upstream.Received(""))
	_, listErr := client.ListResources(ctx, nil)
	_, readErr := client.ReadResource(ctx, motto)
	_, getErr := client.GetPrompt(ctx, review)
	if listErr == nil || readErr == nil || getErr == nil || len(l.upstream.Received("")) > before || l.connect("").InitializeResult().Capabilities.Resources != nil {
		t.Errorf("when withheld: %v, %v, %v", listErr, readErr, getErr)
	}
	if want := "c1:s__resources_list: c2:s__resources_read: c3:s__prompts_list: c4:s__prompts_get: c5:s__resources_read:denied c6:s__prompts_get:denied"; l.recorded() != want {
		t.Errorf("recorded %s", l.recorded())
	}
}

func TestAResourceIsAskedOnlyOfTheOneServerThatListsIt(t *testing.T) {
	l := newLab(t, "a b", "")
	client, motto := l.connect(""), &mcp.ReadResourceParams{URI: "note://motto"}
	if _, err := client.ReadResource(t.Context(), motto); err == nil || !strings.Contains(err.Error(), "2 servers") || len(l.upstream.Received("resources/read")) > 0 {
		t.Errorf("a resource that two servers list gave %v", err)
	}
	l.configure("a b", `deny: ["a__resources_list"]`)
	if must(client.ReadResource(t.Context(), motto)); !strings.HasSuffix(l.recorded(), "b__resources_read:") {
		t.Errorf("recorded %s", l.recorded())
	}
}

func TestACallerTakesCallsInTurnAndOutlivesItsSession(t *testing.T) {
	l := newLab(t, "s", "")
	client := l.connect("")
	call := func() { must(client.CallTool(t.Context(), &mcp.CallToolParams{Name: "s__list_files"})) }
	if _, err := session.Find(t.Context(), l.log, "k"); err == nil {
		t.Error("the session began before the first call")
	}
	var calls sync.WaitGroup
	for range 3 {
		calls.Go(call)
	}
	calls.Wait()
	other := must(session.Recorder{Store: l.log}.Open(t.Context(), "k", nil))
	if err := other.Commit(t.Context(), &event.ToolCall{ID: "c4", Name: "theirs", Args: []byte("{}")}); err != nil {
		t.Fatal(err)
	}
	other.Close()
	if call(); l.recorded() != "c1:s__list_files: c2:s__list_files: c3:s__list_files: c4:theirs:interrupted c5:s__list_files:" {
		t.Errorf("recorded %s", l.recorded())
	}
	lease := must(l.log.TryAcquire(t.Context(), "k"))
	if err := lease.Delete(t.Context()); err != nil {
		t.Fatal(err)
	}
	lease.Release()
	if call(); l.recorded() != "c1:s__list_files:" {
		t.Errorf("after a deletion, recorded %s", l.recorded())
	}
}

// The other server scenarios need tools, resources and prompts with the suite's own names and contents.
func TestTheProtocolScenariosOfTheConformanceSuitePass(t *testing.T) {
	tools := os.Getenv("SPOOR_TEST_TOOLS")
	if tools == "" {
		t.Skip("SPOOR_TEST_TOOLS is not set")
	}
	node, err := exec.LookPath(filepath.Join(tools, "conda/bin/node"))
	if err != nil {
		node = "node"
	}
	l := newLab(t, "s", "")
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return l.server }, nil))
	defer web.Close()
	for scenario := range strings.FieldsSeq("server-initialize ping logging-set-level completion-complete tools-list server-sse-multiple-streams resources-list") {
		cmd := exec.CommandContext(t.Context(), node, filepath.Join(tools, "node_modules/@modelcontextprotocol/conformance/dist/index.js"), "server", "--url", web.URL, "--scenario", scenario)
		cmd.Dir = t.TempDir()
		cmd.Env = subprocess.Env(map[string]string{"HOME": cmd.Dir})
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", scenario, err, output)
		}
	}
}
