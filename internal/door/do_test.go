package door_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/door/mcptest"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/record/sqlite"
)

func TestARefusalIsRecordedAndReachesNoServer(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served(`toolFilter: {exclude: ["crash"]}`, `deny: ["*write*", "s__resources_*"], ask: ["s__grow"]`))
	for _, c := range []struct {
		name, tool, args string
		limit            policy.Cap
		why              event.CallError
		words            string
	}{
		{"denied", "s__write_file", `{"path":"a","content":""}`, nil, event.Denied, `The tool "s__write_file" is not available. You can call: s__add, `},
		{"filtered", "s__crash", `{}`, nil, event.Denied, `The tool "s__crash" is not available. You can call: s__add, `},
		{"unknown", "s__nothing", `{}`, nil, event.UnknownTool, `The tool "s__nothing" is not available. You can call: s__add, `},
		{"a resource", "s__resources_read", `{"uri":"note://motto"}`, nil, event.Denied, "is not available"},
		{"wrapped", "tool_call", `{"id":"mcp:s:s__write_file","args":{}}`, nil, event.Denied, "is not available"},
		{"wrapped twice", "tool_call", `{"id":"tool_call","args":{"id":"s__add"}}`, nil, event.UnknownTool, "is not available"},
		{"wrapped badly", "tool_call", `{"args":{}}`, nil, event.InvalidArguments, "id is required"},
		{"capped", "s__add", `{"a":1,"b":2}`, policy.Cap{"s__read_*"}, event.Denied, "not allowed in this turn. You can call: s__read_file."},
		{"capped to nothing", "s__prompts_get", `{"name":"review"}`, policy.Cap{}, event.Denied, "You can call: nothing."},
		{"nobody to ask", "s__grow", `{}`, nil, event.Denied, "approval"},
		{"an argument is missing", "s__read_file", ``, nil, event.InvalidArguments, "path"},
		{"not JSON", "s__read_file", `{"path":`, nil, event.InvalidArguments, "Correct the arguments"},
		{"not UTF-8", "s__add", "{\"a\":\"\xff\"}", nil, event.InvalidArguments, "Correct the arguments"},
		{"too large", "s__read_file", `{"path":"` + strings.Repeat("x", 1<<20) + `"}`, nil, event.InvalidArguments, "1 MiB"},
		{"a bare name, when not lenient", "add", `{"a":1,"b":2}`, nil, event.UnknownTool, "is not available"},
	} {
		l.scope.Cap = c.limit
		before := len(l.session.Events().Calls())
		result := l.call(c.tool, c.args)
		if result.Error != c.why || result.Executed || result.Success || !strings.Contains(result.Observation, c.words) {
			t.Errorf("%s: got %+v", c.name, result)
		}
		if calls := l.session.Events().Calls()[before:]; len(calls) != 1 || calls[0].Error != c.why || !json.Valid(calls[0].Arguments) || !utf8.Valid(calls[0].Arguments) {
			t.Errorf("%s: recorded %.300v", c.name, calls)
		}
	}
	if got := requestsTo(l.server); len(got) > 0 {
		t.Errorf("the server received %v", got)
	}
}

func TestACapLeavesTheListingAlone(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", `allow: ["s__add", "s__sleep"]`))
	if l.scope.Cap = (policy.Cap{}); l.offered() != "s__add s__sleep" {
		t.Errorf("offered %s", l.offered())
	}
}

func TestAnEditOfTheConfigHoldsFromTheNextCall(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", ""))
	for _, step := range []struct {
		config string
		why    event.CallError
	}{
		{served("", ""), ""},
		{served("", `deny: ["s__add"]`), event.Denied},
		{served("", ""), ""},
		{`{mcp: {servers: {s: {SERVER}}}, agents: {entries: {other: {}}}}`, event.Denied},
		{served("enabled: false", ""), event.Denied},
		{`{mcp: {servers: {}}}`, event.UnknownTool},
	} {
		if l.configure(step.config); l.call("s__add", `{"a":1,"b":2}`).Error != step.why {
			t.Errorf("%s: the call's error was not %q", step.config, step.why)
		}
	}
	if calls, starts := len(l.server.Calls()), len(l.server.Received("started")); calls != 2 || starts != 1 {
		t.Errorf("%d calls and %d starts, want 2 and 1", calls, starts)
	}
}

func TestAScopeWithoutAnAgentHasTheDefaultAgentsRules(t *testing.T) {
	l := newLab(t, mcptest.Options{}, `{mcp: {servers: {s: {SERVER}}}, agents: {entries: {only: {tools: {allow: ["s__add"], ask: ["*"]}}}}}`)
	if l.become(policy.Owner(), ""); l.offered() != "s__add" || !l.catalog().Find("s__add").NeedsApproval {
		t.Errorf("offered %s", l.offered())
	}
}

func TestApprovalIsForOneCallUnderTheRulesAsTheyAreAfterIt(t *testing.T) {
	asking := served("", `ask: ["s__add"]`)
	l := newLab(t, mcptest.Options{}, asking)
	for _, c := range []struct {
		meanwhile string
		yes, runs bool
	}{{asking, true, true}, {asking, false, false}, {served("", `deny: ["s__add"]`), true, false}} {
		l.configure(asking)
		l.scope.Approve = door.AskOwner(func(context.Context, string, json.RawMessage) bool { l.configure(c.meanwhile); return c.yes })
		if result := l.call("s__add", `{"a":1,"b":2}`); result.Executed != c.runs || session.Last[*event.Approval](l.session.Events()).Approved != c.yes {
			t.Errorf("%+v: got %+v", c, result)
		}
	}
}

func TestACallThatCannotBeRecordedIsNotMade(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", ""))
	s := l.recorded()
	s.Close()
	_, err := l.door.Do(t.Context(), s, l.scope, door.Request{Name: "s__list_files"})
	if err == nil || len(l.server.Calls()) > 0 {
		t.Errorf("error %v, calls %v", err, l.server.Calls())
	}
}

// recorded returns a session in a real store.
func (l *lab) recorded() *session.Session {
	store, err := sqlite.Open(l.t.Context(), filepath.Join(l.t.TempDir(), "spoor.db"))
	if err != nil {
		l.t.Fatal(err)
	}
	l.t.Cleanup(func() { store.Close() })
	s, err := session.Recorder{Store: store}.Open(l.t.Context(), "k", nil)
	if err != nil {
		l.t.Fatal(err)
	}
	l.t.Cleanup(s.Close)
	return s
}

func TestACallIsOnTheRecordWhileAPersonDecides(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", `ask: ["s__list_files"]`))
	s := l.recorded()
	var committed session.Events
	var executed []bool // as a reader would see it after each commit, or after a kill
	s.OnEvent = func(e event.Event) {
		committed = append(committed, e)
		executed = append(executed, committed.Calls()[0].Executed)
	}
	l.scope.Approve = door.AskOwner(func(context.Context, string, json.RawMessage) bool { return len(committed.Calls()) == 1 })
	result, err := l.door.Do(t.Context(), s, l.scope, door.Request{Name: "s__list_files"})
	if err != nil || !result.Success || !slices.Equal(executed, []bool{false, true, true}) {
		t.Errorf("got %+v, %v; executed went %v", result, err, executed)
	}
}

func TestAScopeWithoutAPrincipalHasNoTools(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", ""))
	for _, l.scope = range []door.Scope{{}, door.NewScope(policy.Sender(""), config.Terms{Agent: "main"}, l.scope.Root())} {
		if result := l.call("s__list_files", "{}"); l.offered() != "" || result.Error != event.Denied || len(l.server.Calls()) > 0 {
			t.Errorf("offered %q, and got %+v", l.offered(), result)
		}
	}
}

func TestEachWayOfFailingHasItsOwnError(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", ""))
	if result := l.call("s__read_file", `{"path":"missing"}`); result.Error != event.ToolError || !result.Executed || result.Source != nil {
		t.Errorf("an error result gave %+v", result)
	}
	if result := l.call("s__crash", `{}`); result.Error != event.Interrupted || !result.Executed {
		t.Errorf("a crash gave %+v", result)
	}
	l.configure(served("requestTimeoutMs: 50", ""))
	if l.catalog(); l.call("s__sleep", `{"seconds":1}`).Error != event.Timeout {
		t.Error("a slow call did not time out")
	}
	broken := newLab(t, mcptest.Options{Exit: 3, Stderr: "no module frob"}, served("", ""))
	if result := broken.call("s__add", `{}`); result.Error != event.Unavailable || result.Executed || !strings.Contains(result.Observation, "frob") {
		t.Errorf("a server that cannot start gave %+v", result)
	}
}

func TestALenientScopeAcceptsANameOnlyWhenOneToolFits(t *testing.T) {
	l := newLab(t, mcptest.Options{}, `{mcp: {servers: {s: {SERVER}, devbench: {builtin: "devbench"}}}, tools: {deny: ["*write*"]}}`)
	l.scope.Lenient = true
	for name, why := range map[string]event.CallError{
		"add": "", "s.add": "", "functions.S__ADD": "", "ad": event.UnknownTool, "read_file": event.UnknownTool, "write_file": event.Denied,
	} {
		if result := l.call(name, `{"a":"1","b":2}`); result.Error != why || why == "" && (result.Observation != "3" || result.Name != "s__add") {
			t.Errorf("%s gave %+v", name, result)
		}
	}
}

func TestSecretsReachNeitherTheResultNorTheRecord(t *testing.T) {
	const secret = `hunter"2/secret`
	l := newLab(t, mcptest.Options{}, served(`env: {API_KEY: `+encode(secret)+`, MODE: "quietly", DB_PASSWORD: "in-a-name"}`, ""))
	l.write("in-a-name.txt", "key = "+secret+"\nnext\n")
	if seen := l.call("s__environment", `{}`).Observation; !strings.Contains(seen, "API_KEY=[redacted]") || !strings.Contains(seen, "MODE=quietly") {
		t.Errorf("the environment was shown as %s", seen)
	}
	l.call("s__write_file", encode(map[string]string{"path": "x", "content": secret}))
	l.call(secret, `{}`)
	l.call("tool_search", encode(map[string]string{"query": secret}))
	if got := shownLines(l.call("s__read_file", `{"path":"in-a-name.txt"}`)); got != "[redacted].txt 1=key = [redacted] 2=next" {
		t.Errorf("the lines are %s", got)
	}
	if record := encode(l.session.Events()); strings.Contains(record, "hunter") || strings.Contains(record, "in-a-name") {
		t.Errorf("the record holds a secret: %s", record)
	}
}

func TestALargeResultIsCutToItsBudgetAndSaysSo(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", ""))
	for name, c := range map[string]struct {
		text     string
		hasLines bool
	}{
		"2 MB of lines":       {strings.Repeat("a line of filler text\n", 100_000), true},
		"Chinese lines":       {strings.Repeat("這是一行文字\n", 50_000), true},
		"one line of Chinese": {strings.Repeat("字", 50_000), false},
	} {
		l.write("big.txt", c.text)
		result := l.do(door.Request{Name: "s__read_file", Args: json.RawMessage(`{"path":"big.txt"}`), Budget: 500})
		shown, note, _ := strings.Cut(result.Observation, "\n[Cut: ")
		if tokens := model.EstimateTokens(result.Observation); tokens > 500 || tokens < 250 || !utf8.ValidString(shown) || !strings.HasPrefix(c.text, shown) ||
			!strings.HasPrefix(note, encode(len(c.text)-len(shown))+" more bytes did not fit. Ask for less") {
			t.Errorf("%s: %d tokens, ending in %q", name, tokens, note)
		}
		if files := result.Source.Files; (len(files) > 0) != c.hasLines || c.hasLines && len(files[0].Lines) != strings.Count(shown, "\n")+1 {
			t.Errorf("%s: the citable lines are not those that were shown whole", name)
		}
	}
}

func TestABuiltinThatWritesIsOfferedOnlyByItsExactName(t *testing.T) {
	l := newLab(t, mcptest.Options{}, `{}`)
	run := func(context.Context, json.RawMessage) (string, error) { return "noted", nil }
	l.scope.Builtins = func() []door.Builtin {
		return []door.Builtin{{Name: "memory_write", OptIn: true, Schema: json.RawMessage(`{"type":"object"}`), Run: run}}
	}
	for tools, runs := range map[string]bool{``: false, `allow: ["*"]`: false, `alsoAllow: ["memory_write"]`: true, `allow: ["memory_write"], deny: ["group:memory"]`: false} {
		l.configure(`{tools: {` + tools + `}}`)
		if result := l.call("memory_write", `{}`); result.Success != runs || result.Server != "" {
			t.Errorf("%s: got %+v", tools, result)
		}
	}
}

func TestAPathScopeStopsACallBeforeTheServer(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served(`paths: {deny: ["private/**"]}`, ""))
	l.write("private/key", "x")
	l.write(".spoor/spoor.json", "{}")
	for _, args := range []string{`{"path":"private/key"}`, `{"path":"../x"}`, `{"path":"a.txt","path":"private/key"}`, `{"path":".spoor/spoor.json"}`} {
		if result := l.call("s__read_file", args); result.Error != event.Denied || result.Observation != "That path is outside what this tool may reach." {
			t.Errorf("%s gave %+v", args, result)
		}
	}
	if !l.call("s__read_file", `{"path":"a.txt"}`).Success || len(l.server.Calls()) != 1 {
		t.Errorf("the server got the calls %v, want only the one inside", l.server.Calls())
	}
}
