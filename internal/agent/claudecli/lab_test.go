package claudecli_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door/mcptest"
	"spoor/internal/evidence"
	"spoor/internal/model/modeltest"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/record/sqlite"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

const (
	claude   = "anthropic/claude-opus-5-5"
	prefix   = "mcp__spoor__"
	readFile = "devbench__read_file"
	question = "Where is the timeout set?"
	proof    = "It is set at config.py:2: `TIMEOUT = 30`."
)

var (
	read   = modeltest.Call(prefix+readFile, `{"path":"config.py"}`)
	answer = modeltest.Say(proof)
	// testTools is read before TestMain clears the environment.
	testTools = os.Getenv("SPOOR_TEST_TOOLS")
)

type object = map[string]any

// TestMain leaves no variable of the developer's, and no PATH on which their own claude could be found.
func TestMain(m *testing.M) {
	mcptest.Main()
	fakeMain()
	temp := os.TempDir()
	os.Clearenv()
	for name, value := range map[string]string{"TMPDIR": temp, "PATH": filepath.Join(temp, "no-such-folder"), "ANTHROPIC_API_KEY": "inherited-key"} {
		_ = os.Setenv(name, value)
	}
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"), goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
}

// lab is a host, a project, a user's home and a scripted API.
type lab struct {
	*testing.T
	folder, project, user string
	api                   *modeltest.Server
	host                  *scheduler.Scheduler
	// These go into the config at the next call of configure.
	runtime, env, defaults, sections object

	mu     sync.Mutex
	logged []string
	// watch is told of each event, and may stop the turn.
	watch func(e event.Event, cancel func())
}

// realLab uses the CLI that is installed under $SPOOR_TEST_TOOLS.
func realLab(t *testing.T) *lab {
	if testTools == "" {
		t.Skip("set SPOOR_TEST_TOOLS to a folder with @anthropic-ai/claude-code in node_modules")
	}
	return newLab(t, filepath.Join(testTools, "node_modules", ".bin", "claude"))
}

func newLab(t *testing.T, command string) *lab {
	t.Parallel()
	l := &lab{T: t, folder: t.TempDir(), api: modeltest.New(t), defaults: object{"model": claude}, sections: object{}}
	l.project, l.user = filepath.Join(l.folder, "project"), filepath.Join(l.folder, "user")
	l.env = object{"HOME": l.user, "ANTHROPIC_BASE_URL": l.api.URL, "ANTHROPIC_API_KEY": "dummy-key", "CLAUDE_CODE_MAX_RETRIES": 0}
	l.runtime = object{"id": "claude-cli", "command": command, "env": l.env}
	l.write("project/config.py", "CURRENCY = \"EUR\"\nTIMEOUT = 30\n")
	l.write("user/.profile", "")
	l.configure()
	live, err := config.Watch(config.Location{Home: l.path("home"), Path: l.path("home/spoor.json")})
	l.must(err)
	l.host = scheduler.New(turn.NewHost(live, "test", func(ctx context.Context) (record.Store, error) {
		return sqlite.Open(ctx, filepath.Join(live.Current().Home, "spoor.db"))
	}))
	t.Cleanup(l.host.Close)
	return l
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) path(name string) string { return filepath.Join(l.folder, name) }

func (l *lab) exists(name string) bool {
	_, err := os.Stat(l.path(name))
	return err == nil
}

func (l *lab) write(name string, content any) {
	l.Helper()
	text, isText := content.(string)
	if !isText {
		text = encode(content)
	}
	l.must(os.MkdirAll(filepath.Dir(l.path(name)), 0o700))
	l.must(os.WriteFile(l.path(name), []byte(text), 0o600))
}

func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func (l *lab) configure() {
	l.Helper()
	l.defaults["models"] = object{claude: object{"agentRuntime": l.runtime}}
	file := object{
		"agents": object{"defaults": l.defaults},
		"models": object{"providers": object{"ollama": object{"baseUrl": l.api.URL}}},
	}
	maps.Copy(file, l.sections)
	l.write("home/spoor.json", file)
	if l.host != nil {
		l.host.Host.Config.Current()
		l.must(l.host.Host.Config.Broken())
	}
}

// serve adds a scripted MCP server called kit beside devbench.
func (l *lab) serve(options mcptest.Options, keys object) *mcptest.Server {
	server := mcptest.New(l, options)
	entry := object{"command": server.Command, "args": server.Args}
	maps.Copy(entry, keys)
	l.sections["mcp"] = object{"servers": object{"devbench": object{"builtin": "devbench"}, "kit": entry}}
	l.configure()
	return server
}

// try runs a turn on the session s, unless the request is a side question that names none.
func (l *lab) try(request turn.Request, script ...modeltest.Step) (session.TurnResult, error) {
	if script != nil {
		l.api.Script(script...)
	}
	if request.Question == "" {
		request.Question = question
	}
	if !request.Side {
		request.Session = "s"
	}
	ctx, cancel := context.WithCancel(l.Context())
	defer cancel()
	request.Root, request.Principal = l.project, cmp.Or(request.Principal, policy.Owner())
	request.Watcher.Log = func(line string) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.logged = append(l.logged, line)
	}
	if l.watch != nil {
		request.Watcher.Event = func(_ string, e event.Event) { l.watch(e, cancel) }
	}
	return l.host.Ask(ctx, scheduler.Request{Request: request, WaitForChildren: true})
}

func (l *lab) ask(request turn.Request, script ...modeltest.Step) session.TurnResult {
	l.Helper()
	result, err := l.try(request, script...)
	l.must(err)
	return result
}

// chat asks without requiring evidence.
func (l *lab) chat(text string, script ...modeltest.Step) session.TurnResult {
	l.Helper()
	return l.ask(turn.Request{Question: text, Require: evidence.RequireNone}, script...)
}

func (l *lab) last() modeltest.Request {
	requests := l.api.Requests()
	return requests[len(requests)-1]
}

func (l *lab) sent() string {
	var all strings.Builder
	for _, request := range l.api.Requests() {
		all.Write(request.Body)
	}
	return all.String()
}

func (l *lab) transcripts() []string {
	paths, err := filepath.Glob(filepath.Join(l.user, ".claude", "projects", "*", "*.jsonl"))
	l.must(err)
	return paths
}

func (l *lab) equal(what string, got, want any) {
	l.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		l.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (l *lab) contains(text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.Errorf("%q is not in %.3000q", part, text)
		}
	}
}

func (l *lab) lacks(text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			l.Errorf("%q is in %.3000q", part, text)
		}
	}
}

func (l *lab) wantResets(reasons ...string) {
	l.Helper()
	lines := make([]string, len(reasons))
	for i, reason := range reasons {
		lines[i] = "cli session reset: provider=claude-cli reason=" + reason
	}
	l.equal("log", l.logged, lines)
}

// wantCalls takes each call as "name outcome".
func (l *lab) wantCalls(result session.TurnResult, want ...string) {
	l.Helper()
	var got []string
	for _, call := range result.Calls {
		outcome := call.Name + " " + string(call.Error)
		if call.Success {
			outcome += "ok"
		}
		if call.Native {
			outcome += " native"
		}
		got = append(got, outcome)
	}
	if !slices.Equal(got, want) {
		l.Errorf("calls: got %q, want %q\n%s", got, want, encode(result.Calls))
	}
}
