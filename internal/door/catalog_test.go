package door_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/door/mcptest"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

func TestToolsAreCalledByTheirSafeNames(t *testing.T) {
	l := newLab(t, mcptest.Options{Extra: []string{"a.b", "a-b", "A b", "9lives", "讀檔"}}, `{mcp: {servers: {"Odd Name!": {SERVER}}}}`)
	for published, raw := range map[string]string{"A-b": "A b", "a-b-2": "a-b", "a-b-3": "a.b", "tool-9lives": "9lives", "tool---": "讀檔"} {
		if result := l.call("Odd-Name-__"+published, `{}`); !strings.HasPrefix(result.Observation, raw+" ran") {
			t.Errorf("%s gave %q", published, result.Observation)
		}
	}
}

func TestARuleNeverMovesToAnotherToolOfTheSameName(t *testing.T) {
	l := newLab(t, mcptest.Options{Extra: []string{"x.y", "x-y"}}, `{}`)
	for _, c := range []struct{ include, rules, offered string }{
		{"x*", ``, "s__x-y s__x-y-2"},
		{"x*", `allow: ["s__x*"]`, "s__x-y s__x-y-2"},
		{"x*", `allow: ["s__x-y"]`, ""},
		{"x*", `deny: ["S__X-Y"]`, ""},
		{"x*", `deny: ["s__x-y-2"]`, ""},
		{"x*", `ask: ["*y"]`, ""},
		{"x.y", `allow: ["s__x-y"]`, "s__x-y"},
	} {
		l.configure(served(`toolFilter: {include: ["`+c.include+`"]}`, c.rules))
		if got, warned := l.offered(), strings.Contains(encode(l.catalog().Warnings), "clash"); got != c.offered || warned != (got == "") {
			t.Errorf("%+v: offered %q, warned %v", c, got, warned)
		}
	}
}

func TestAServerThatNobodyMayUseIsNotStarted(t *testing.T) {
	for _, text := range []string{
		served("", `deny: ["s__*"]`), served("", `deny: ["bundle-mcp"]`), served("", `allow: ["other__x"]`), served("", `profile: "minimal"`),
		served("enabled: false", ""), served("senders: {ann: {}}", ""),
	} {
		if l := newLab(t, mcptest.Options{}, text); l.call("s__list_files", `{}`).Error != event.Denied || len(l.server.Received("")) > 0 {
			t.Errorf("%s: the call was not denied, or the server was started", text)
		}
	}
}

func TestEachSenderHasAConnectionOfTheirOwn(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served(`senders: {ann: {env: {WHO: "ann"}}, bob: {env: {WHO: "bob"}}}`, ""))
	for sender, want := range map[string]string{"ann": "WHO=ann", "bob": "WHO=bob", "eve": "not available"} {
		if l.become(policy.SenderOrOwner(sender), "main"); !strings.Contains(l.call("s__environment", `{}`).Observation, want) {
			t.Errorf("%s did not see %q", sender, want)
		}
	}
}

func TestARuleSavedWhileAServerStartsHolds(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", ""))
	d := door.New(func() *config.Config {
		defer l.configure(served("", `deny: ["s__list_files"]`))
		return l.config.Load()
	}, "test")
	defer d.Close()
	if result, err := d.Do(t.Context(), l.session, l.scope, door.Request{Name: "s__list_files"}); err != nil || result.Error != event.Denied {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAToolThatAppearsMeetsThePolicy(t *testing.T) {
	for tools, why := range map[string]event.CallError{``: "", `deny: ["*late"]`: event.Denied} {
		l := newLab(t, mcptest.Options{}, served("", tools))
		l.call("s__grow", `{}`)
		if result := l.call("s__late", `{}`); result.Error != why || strings.Contains(l.offered(), "s__late") != (why == "") || result.Executed != (why == "") {
			t.Errorf("%s: got %+v", tools, result)
		}
	}
}

func TestAServerThatNeverAnswersIsNamedAndTheOthersWork(t *testing.T) {
	mute := mcptest.New(t, mcptest.Options{Mute: true})
	l := newLab(t, mcptest.Options{}, `{mcp: {servers: {s: {SERVER}, t: {SERVER},
		mute: {connectionTimeoutMs: 100, command: `+encode(mute.Command)+`, args: `+encode(mute.Args)+`}}}}`)
	if warnings := l.catalog().Warnings; len(warnings) != 1 || !strings.Contains(warnings[0].String(), "mute is unavailable") || !strings.Contains(warnings[0].String(), "no answer within") {
		t.Errorf("warnings: %q", warnings)
	}
	if !l.call("s__list_files", `{}`).Success || !l.call("t__list_files", `{}`).Success {
		t.Error("a working server was not used")
	}
}

func TestServersStartSideBySide(t *testing.T) {
	l := newLab(t, mcptest.Options{Mute: true}, `{mcp: {servers: {
		s: {SERVER, connectionTimeoutMs: 600000}, t: {SERVER, connectionTimeoutMs: 600000}}}}`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	go func() {
		for ctx.Err() == nil && len(l.server.Received("initialize")) < 2 {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	if _, err := l.door.Catalog(ctx, l.scope); !errors.Is(err, context.Canceled) {
		t.Errorf("the second server waited for the first: %v", err)
	}
}

func TestNamesDoNotDependOnTheOrderOfAListing(t *testing.T) {
	long := strings.Repeat("x", 80)
	routes := func(extra ...string) (all []string) {
		for _, tool := range newLab(t, mcptest.Options{Extra: extra}, served("", "")).catalog().Offered() {
			if all = append(all, tool.Name+"="+tool.Raw); len(tool.Name) > 64 {
				t.Errorf("%s is too long", tool.Name)
			}
		}
		return all
	}
	if one, other := routes("a.b", "a/b", long+"1", long+"2"), routes(long+"2", long+"1", "a/b", "a.b"); encode(one) != encode(other) {
		t.Errorf("%v and %v differ", one, other)
	}
}

func TestAProbeNamesWhatTheConfigGetsWrong(t *testing.T) {
	l := newLab(t, mcptest.Options{Schemas: map[string]json.RawMessage{"odd": json.RawMessage(`{"type":"string"}`)}},
		served(`toolFilter: {include: ["reed_file", "odd", "write_file"], exclude: ["Crash"]}`, `deny: ["write_file"]`))
	catalog, err := l.door.Probe(t.Context(), l.scope, "s")
	if err != nil {
		t.Fatal(err)
	}
	said := encode(catalog.Faults(catalog.Servers[0])) + encode(catalog.IneffectiveRules(catalog.Servers[0]))
	for _, want := range []string{"reed_file", "tool s__odd is left out", "Crash", "write s__write_file"} {
		if !strings.Contains(said, want) {
			t.Errorf("%q is missing from %s", want, said)
		}
	}
}

func things(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("thing_", i))
	}
	return names
}

func TestToolsAreDeferredWhenTheyWouldCrowdTheWindow(t *testing.T) {
	l := newLab(t, mcptest.Options{Extra: things(500)}, `{}`)
	for _, c := range []struct {
		entry, tools string
		count        int
		deferred     bool
	}{
		{``, ``, 5, true},
		{``, `toolSearch: false`, 517, false},
		{`toolFilter: {include: ["add"]}`, ``, 4, false},
		{`toolFilter: {include: ["add"]}`, `toolSearch: true`, 2, true},
	} {
		l.configure(`{mcp: {servers: {devbench: {builtin: "devbench"}, s: {SERVER, ` + c.entry + `}}}, tools: {` + c.tools + `}}`)
		definitions := l.catalog().Definitions("main", 131072)
		if text := encode(definitions); len(definitions) != c.count || strings.Contains(text, "tool_search") != c.deferred || c.deferred && len(text) > 2000 {
			t.Errorf("%+v: %d definitions in %d bytes", c, len(definitions), len(text))
		}
	}
}

func TestSearchFindsOnlyOfferedToolsInAnyLanguage(t *testing.T) {
	l := newLab(t, mcptest.Options{Extra: append(things(300), "查詢天氣預報", "отправить_письмо")}, served("", `deny: ["*write*"]`))
	for query, first := range map[string]string{
		"adding integers": "Add two integers", "明天的天氣": "查詢天氣預報", "как отправить письма": "отправить письмо",
		"write a project file": "project", "zzz": "No tool matches", "": "No tool matches",
	} {
		found := l.call("tool_search", encode(map[string]string{"query": query})).Observation
		if line, _, _ := strings.Cut(found, "\n"); !strings.Contains(line, first) || strings.Contains(found, "write_file") {
			t.Errorf("%q found %s", query, found)
		}
	}
	l.call("tool_call", `{"id":"s__add","args":{"a":2,"b":3}}`)
	if calls := l.session.Events().Calls(); len(calls) != 1 || calls[0].Name != "s__add" || calls[0].Observation != "5" || session.Count[*event.ToolSearch](l.session.Events()) != 6 {
		t.Errorf("the record has the calls %+v", calls)
	}
}

func BenchmarkAThousandTools(b *testing.B) {
	l := newLab(b, mcptest.Options{Extra: things(1000)}, served("", `deny: ["*write*"]`))
	l.catalog()
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"catalog", func() { l.catalog() }},
		{"definitions", func() { l.catalog().Definitions("main", 8192) }},
		{"call", func() { l.call("s__add", `{"a":1,"b":2}`) }},
		{"search", func() { l.call("tool_search", `{"query":"add two integers"}`) }},
		{"reload", func() { l.configure(served("", "")); l.catalog() }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
				l.session.Forget()
			}
		})
	}
}
