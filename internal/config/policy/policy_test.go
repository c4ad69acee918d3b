package policy

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRulesDecideWhichToolsPass(t *testing.T) {
	tools := []Tool{{"devbench__read_file", "devbench", true}, {"Docs__write", "Docs", false}, {Name: "memory_get"}, {Name: "skill_read"}}
	layer := func(allow, deny string) Layer { return Layer{Allow: strings.Fields(allow), Deny: strings.Fields(deny)} }
	for _, c := range []struct {
		name   string
		policy Policy
		passes string
	}{
		{"an empty allow list restricts nothing", Policy{layer("", "")}, "++++"},
		{"case is ignored", Policy{layer("DOCS__*", "")}, "-+--"},
		{"deny wins", Policy{layer("*read*", "skill_read")}, "+---"},
		{"a layer cannot widen", Policy{layer("memory_*", ""), layer("*", "")}, "--+-"},
		{"a bare name is no tool", Policy{layer("write", "")}, "----"},
		{"all servers", Policy{layer("", "bundle-mcp")}, "--++"},
		{"groups", Policy{layer("group:openclaw", "group:memory")}, "---+"},
		{"denying OpenClaw's file tools denies devbench", Policy{layer("", "group:fs")}, "-+++"},
		{"the minimal profile, extended", Policy{ProfileLayer("", "minimal", []string{"skill_read"})}, "---+"},
		{"the messaging profile", Policy{ProfileLayer("", "messaging", nil)}, "++--"},
		{"the full profile", Policy{ProfileLayer("", "full", []string{"x"})}, "++++"},
	} {
		for i, tool := range tools {
			if c.policy.Allows(tool) != (c.passes[i] == '+') {
				t.Errorf("%s: %s has the objection %q", c.name, tool.Name, c.policy.DenyReason(tool))
			}
		}
	}
}

func TestAnEmptyCapPermitsNothingAndNoCapEverything(t *testing.T) {
	if tool := (Tool{Name: "x"}); (Cap{}).Permits(tool) || !Cap(nil).Permits(tool) {
		t.Error("the two were confused")
	}
}

func TestGlobsAgreeWithRegexpAndAServerWithAnAllowedToolIsUsed(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
	rule := rapid.StringMatching(`(a|b|__|\*){0,4}`)
	rapid.Check(t, func(t *rapid.T) {
		allow, deny := rule.Draw(t, "allow"), rule.Draw(t, "deny")
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(allow, "*", ".*") + "$")
		for name := range strings.FieldsSeq("a__a a__b a__ab ab__a ab__ba b__a__b") {
			server, _, _ := strings.Cut(name, "__")
			if Glob(allow, name) != pattern.MatchString(name) {
				t.Errorf("Glob is wrong about %s", name)
			}
			if p := (Policy{{Allow: []string{allow}, Deny: []string{deny}}}); p.Allows(Tool{Name: name, Server: server}) && p.KeepsOut(server) != "" {
				t.Errorf("%s is allowed, but its server would not start", name)
			}
		}
	})
}
