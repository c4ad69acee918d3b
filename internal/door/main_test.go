package door_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/door/mcptest"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	goleak.VerifyTestMain(m)
}

// lab is a door with one scripted server, a project and a session in memory.
type lab struct {
	t       testing.TB
	door    *door.Door
	server  *mcptest.Server
	scope   door.Scope
	session *session.Session
	home    string
	config  atomic.Pointer[config.Config]
}

// newLab takes a config in which SERVER stands for the scripted server's command and args.
func newLab(t testing.TB, options mcptest.Options, text string) *lab {
	t.Helper()
	l := &lab{t: t, scope: door.NewScope(policy.Owner(), config.Terms{Agent: "main"}, t.TempDir())}
	l.home, options.Root = filepath.Join(l.scope.Root(), ".spoor"), l.scope.Root()
	l.server = mcptest.New(t, options)
	l.write("a.txt", "one\ntwo\nthree\n")
	l.configure(text)
	l.door = door.New(l.config.Load, "test")
	l.session = session.Recorder{Secrets: l.door.Secrets}.Scratch(session.New("test"))
	t.Cleanup(l.door.Close)
	return l
}

// become changes who asks, and as which agent.
func (l *lab) become(who policy.Principal, agent string) {
	l.scope = door.NewScope(who, config.Terms{Agent: agent}, l.scope.Root())
}

// served returns a config with the server s, which has these further keys, and these tool rules.
func served(entry, tools string) string {
	return `{mcp: {servers: {s: {SERVER, ` + entry + `}}}, tools: {` + tools + `}}`
}

func (l *lab) configure(text string) {
	l.t.Helper()
	text = strings.ReplaceAll(text, "SERVER", "command: "+encode(l.server.Command)+", args: "+encode(l.server.Args))
	c, err := config.Parse(config.Location{Home: l.home, Path: filepath.Join(l.home, "spoor.json")}, []byte(text), func(string) string { return "" })
	if err != nil {
		l.t.Fatal(err)
	}
	l.config.Store(c)
}

func (l *lab) write(path, text string) {
	l.t.Helper()
	path = filepath.Join(l.scope.Root(), path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		l.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		l.t.Fatal(err)
	}
}

func (l *lab) do(r door.Request) *event.ToolResult {
	l.t.Helper()
	result, err := l.door.Do(l.t.Context(), l.session, l.scope, r)
	if err != nil {
		l.t.Fatal(err)
	}
	return result
}

func (l *lab) call(name, args string) *event.ToolResult {
	l.t.Helper()
	return l.do(door.Request{Name: name, Args: json.RawMessage(args)})
}

func (l *lab) catalog() *door.Catalog {
	l.t.Helper()
	catalog, err := l.door.Catalog(l.t.Context(), l.scope)
	if err != nil {
		l.t.Fatal(err)
	}
	return catalog
}

func (l *lab) offered() string {
	var names []string
	for _, tool := range l.catalog().Offered() {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
