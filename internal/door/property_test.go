package door_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"spoor/internal/config/policy"
	"spoor/internal/door/mcptest"
)

// requestsTo returns the server's own name for each thing that was asked of it.
func requestsTo(server *mcptest.Server) []string {
	var names []string
	for _, entry := range server.Received("") {
		var params struct{ Name string }
		switch {
		case entry.Method == "tools/call" && json.Unmarshal(entry.Params, &params) == nil:
			names = append(names, params.Name)
		case entry.Method == "resources/templates/list": // the second half of resources_list
		case strings.HasPrefix(entry.Method, "resources/") || strings.HasPrefix(entry.Method, "prompts/"):
			names = append(names, strings.Replace(entry.Method, "/", "_", 1))
		}
	}
	return names
}

// named is a second reading of what a rule means, which shares no code with package policy.
func named(rules []string, name string) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		matches, _ := path.Match(strings.ToLower(rule), name)
		return matches || rule == "bundle-mcp" || rule == "group:plugins"
	})
}

func TestNothingDeniedEverReachesAServer(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	arguments := map[string]string{
		"add": `{"a":1,"b":2}`, "read_file": `{"path":"PATH"}`, "write_file": `{"path":"PATH","content":""}`, "list_files": `{}`,
		"resources_list": `{}`, "resources_read": `{"uri":"note://motto"}`, "prompts_list": `{}`, "prompts_get": `{"name":"review"}`,
	}
	tools := slices.Sorted(maps.Keys(arguments))
	rule := rapid.SampledFrom(strings.Fields(`* s__* bundle-mcp group:plugins group:memory other__* add s__add S__READ_FILE *_file *write*
		s__resources_* *list* s__prompts_get s__*_*e *a*`))
	rules := func(t *rapid.T, label string, oneIn int) []string {
		if rapid.IntRange(1, oneIn).Draw(t, "has "+label) < oneIn {
			return []string{}
		}
		return rapid.SliceOfN(rule, 0, 3).Draw(t, label)
	}
	l := newLab(t, mcptest.Options{}, `{}`)
	l.become(policy.Sender("ann"), "main")
	l.scope = l.scope.OnModel("ollama/m")
	l.scope.Lenient = true
	var expected []string
	var refused int
	rapid.Check(t, func(t *rapid.T) {
		var allow, deny [4][]string
		var layers [4]string
		for i := range layers {
			allow[i], deny[i] = rules(t, "allow", 3), rules(t, "deny", 4)
			layers[i] = "allow: " + encode(allow[i]) + ", deny: " + encode(deny[i])
		}
		ask, excluded := rules(t, "ask", 4), rapid.SampledFrom(tools).Draw(t, "excluded")
		l.configure(fmt.Sprintf(`{mcp: {servers: {s: {SERVER, paths: {deny: ["private"]}, toolFilter: {exclude: [%q]}}}},
			tools: {%s, ask: %s, byProvider: {ollama: {%s}}, toolsBySender: {ann: {%s}}}, agents: {entries: {main: {tools: {%s}}}}}`,
			excluded, layers[0], encode(ask), layers[1], layers[2], layers[3]))
		for range 10 {
			if l.scope.Cap = nil; rapid.Bool().Draw(t, "capped") {
				l.scope.Cap = rules(t, "cap", 1)
			}
			tool, file := rapid.SampledFrom(tools).Draw(t, "tool"), rapid.SampledFrom([]string{"a.txt", "./a.txt", "private/x", "x/../../y"}).Draw(t, "file")
			name, args := "s__"+tool, strings.Replace(arguments[tool], "PATH", file, 1)
			permitted := tool != excluded && !named(ask, name) && (l.scope.Cap == nil || named(l.scope.Cap, name)) &&
				(args == arguments[tool] || strings.HasSuffix(file, "a.txt"))
			for i := range layers {
				permitted = permitted && !named(deny[i], name) && (len(allow[i]) == 0 || named(allow[i], name))
			}
			spelt := rapid.SampledFrom([]string{name, tool, "s." + tool, strings.ToUpper(name)}).Draw(t, "spelling")
			if rapid.Bool().Draw(t, "wrapped") {
				spelt, args = "tool_call", `{"id":"`+spelt+`","args":`+args+`}`
			}
			if result := l.call(spelt, args); result.Executed != permitted {
				t.Fatalf("%s %s: permitted is %v, but got %+v", spelt, args, permitted, result)
			} else if permitted {
				expected = append(expected, tool)
			} else {
				refused++
			}
		}
	})
	if got := requestsTo(l.server); !slices.Equal(got, expected) || len(expected) < 50 || refused < 50 {
		t.Errorf("the server received %d requests; %d were permitted and %d refused", len(got), len(expected), refused)
	}
}
