package claudecli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"spoor/internal/door/mcptest"
	"spoor/internal/model/modeltest"
	"spoor/internal/turn"
)

// plain runs the CLI as a user would, without Spoor.
func (l *lab) plain(input string, args ...string) {
	l.Helper()
	cmd := exec.CommandContext(l.Context(), l.runtime["command"].(string), args...)
	cmd.Dir, cmd.Stdin = l.project, strings.NewReader(input)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"}
	for name, value := range l.env {
		cmd.Env = append(cmd.Env, fmt.Sprint(name, "=", value))
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		l.Fatalf("%v: %s", err, output)
	}
}

// plant fills the user's home and the project with what the CLI would load. Each canary reports whether it leaked.
func (l *lab) plant() map[string]func() bool {
	canaries := map[string]func() bool{}
	word := func(name string) string {
		canaries[name] = func() bool { return strings.Contains(l.sent(), "CANARY-"+name+"!") }
		return "CANARY-" + name + "!"
	}
	hooks := func(name string) object {
		canaries[name] = func() bool { return l.exists(name) }
		return object{"SessionStart": []object{{"hooks": []object{{"type": "command", "command": ": > " + l.path(name)}}}}}
	}
	servers := func(name string) object {
		server := mcptest.New(l, mcptest.Options{})
		canaries[name] = func() bool { return len(server.Received("")) > 0 }
		return object{name: object{"command": server.Command, "args": server.Args}}
	}
	described := func(name string) string {
		return "---\nname: " + name + "\ndescription: " + word(name) + "\n---\nText."
	}
	for path, content := range map[string]any{
		"user/.claude/CLAUDE.md": word("user-instructions"), "project/CLAUDE.md": word("project-instructions"),
		"project/CLAUDE.local.md": word("local-instructions"), "CLAUDE.md": word("parent-instructions"),
		"project/.claude/rules/a.md": word("rules"), "outside.txt": word("attachment"),
		"user/.claude/skills/user-skill/SKILL.md": described("user-skill"), "project/.claude/skills/project-skill/SKILL.md": described("project-skill"),
		"user/.claude/agents/agent.md":      described("agent"),
		"user/.claude/output-styles/odd.md": "---\nname: odd\ndescription: Odd.\n---\n" + word("output-style"),
		"user/.claude/projects/" + regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(l.project, "-") + "/memory/MEMORY.md": word("auto-memory"),
		"user/.claude/settings.json":    object{"hooks": hooks("user-hook"), "outputStyle": "odd", "enableAllProjectMcpServers": true},
		"project/.claude/settings.json": object{"hooks": hooks("project-hook")},
		"user/.claude.json":             object{"mcpServers": servers("user-server"), "env": object{"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "0"}},
		"project/.mcp.json":             object{"mcpServers": servers("project-server")},
		"market/.claude-plugin/marketplace.json": object{
			"name": "market", "owner": object{"name": "test"}, "plugins": []object{{"name": "extra", "source": "./extra"}},
		},
		"market/extra/.claude-plugin/plugin.json": object{"name": "extra"}, "market/extra/hooks/hooks.json": object{"hooks": hooks("plugin-hook")},
		"market/extra/skills/plugin-skill/SKILL.md": described("plugin-skill"), "market/extra/.mcp.json": object{"mcpServers": servers("plugin-server")},
	} {
		l.write(path, content)
	}
	l.plain("", "plugin", "marketplace", "add", l.path("market"))
	l.plain("", "plugin", "install", "extra@market")
	return canaries
}

func TestNoCanaryLeaksAlthoughEachDoesWithoutSpoor(t *testing.T) {
	l := realLab(t)
	canaries, text := l.plant(), "See @"+l.path("outside.txt")
	l.chat(text, modeltest.Say("New."))
	l.chat(text, modeltest.Say("Resumed."))
	// With native tools the CLI runs in the project, and may have skills.
	l.runtime["nativeTools"] = []string{"Read", "Skill"}
	l.configure()
	l.chat(text, modeltest.Say("New."))
	l.chat(text, modeltest.Say("Resumed."))
	l.ask(turn.Request{Side: true, Question: text})
	for name, leaked := range canaries {
		if leaked() {
			t.Errorf("%s leaked", name)
		}
	}

	l.plain(text, "-p", "--model", "claude-opus-5-5")
	for name, leaked := range canaries {
		if !leaked() {
			t.Errorf("%s did not leak in the control run, so it proves nothing", name)
		}
	}
}

func TestASlashCommandIsOnlyText(t *testing.T) {
	l := realLab(t)
	l.plain("/clear", "-p", "--model", "claude-opus-5-5")
	l.equal("requests in the control run", len(l.api.Requests()), 0)
	l.equal("answer", l.chat("/clear", modeltest.Say("Just text.")).Answer, "Just text.")
	l.contains(l.last().Text(), "/clear")
}

func TestTheUsersLoginIsUsedAndNoInheritedKey(t *testing.T) {
	l := realLab(t)
	l.write("user/.claude/.credentials.json", object{"claudeAiOauth": object{
		"accessToken": "dummy-login", "expiresAt": time.Now().Add(24 * time.Hour).UnixMilli(), "scopes": []string{"user:inference"}, "subscriptionType": "pro",
	}})
	l.env["ANTHROPIC_API_KEY"] = os.Getenv("ANTHROPIC_API_KEY")
	l.plain("Hello.", "-p", "--model", "claude-opus-5-5")
	l.equal("key in the control run", l.last().Header.Get("X-Api-Key"), "inherited-key")

	delete(l.env, "ANTHROPIC_API_KEY")
	l.configure()
	l.chat("Hello.", modeltest.Say("Hello."))
	l.equal("credentials", l.last().Header.Get("Authorization")+l.last().Header.Get("X-Api-Key"), "Bearer dummy-login")
}

func TestAProxyNeverSeesTheBridge(t *testing.T) {
	l := realLab(t)
	var seen atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/mcp" {
			seen.Add(1)
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	l.env["HTTP_PROXY"], l.env["NO_PROXY"] = proxy.URL, strings.TrimPrefix(l.api.URL, "http://")
	l.configure()
	l.wantCalls(l.ask(turn.Request{}, read, answer), readFile+" ok")
	l.equal("requests to the proxy", seen.Load(), 0)

	l.plain("Hello.", "-p", "--model", "claude-opus-5-5", "--mcp-config", encode(object{"mcpServers": object{"a": object{"type": "http", "url": modeltest.New(t).URL + "/mcp", "alwaysLoad": true}}}))
	if seen.Load() == 0 {
		t.Error("the proxy saw nothing in the control run")
	}
}

func TestNativeCallsAreMarkedStayInTheProjectAndAreNoEvidence(t *testing.T) {
	l := realLab(t)
	l.runtime["nativeTools"], l.defaults["evidence"] = []string{"Read", "Write", "Grep"}, object{"repairs": 0}
	l.configure()
	l.write("outside.txt", "CANARY")
	file := func(name string) string { return encode(object{"file_path": l.path(name)}) }
	text := func(name string) string { return encode(object{"file_path": l.path(name), "content": "x"}) }
	result := l.ask(turn.Request{}, modeltest.Call("Read", file("project/config.py")).And("Read", file("outside.txt")).And("Read", file("project/absent")).
		And("Read", `{}`).And("Write", text("project/new.txt")).And("Write", text("new.txt")).
		And("Grep", encode(object{"pattern": "CAN.RY", "path": l.folder, "output_mode": "content"})), answer)
	l.wantCalls(result, "Read ok native", "Read denied native", "Read tool_error native", "Read invalid_arguments native", "Write ok native", "Write denied native", "Grep denied native")
	l.contains(l.last().Text(), "TIMEOUT = 30")
	l.lacks(l.sent(), "CANARY")
	l.equal("outcome", fmt.Sprint(result.Verdict, " ", l.exists("project/new.txt"), l.exists("new.txt")), "unverified true false")
}

func TestPolicyAndTheCapNarrowNativeTools(t *testing.T) {
	l := realLab(t)
	l.runtime["nativeTools"] = []string{"Read", "Glob", "Grep", "Bash", "Write"}
	l.sections["tools"] = object{"deny": []string{"grep", "group:runtime"}, "ask": []string{"write"}}
	l.configure()
	native := func() []string {
		return slices.DeleteFunc(slices.Clone(l.last().Tools), func(name string) bool { return strings.HasPrefix(name, prefix) })
	}
	result := l.chat(question, modeltest.Call("Bash", `{"command":"true"}`), answer)
	l.wantCalls(result, "Bash denied")
	l.equal("native tools", native(), []string{"Glob", "Read"})
	l.contains(strings.Join(result.Warnings, "\n"), "native tool Write is left out")

	l.ask(turn.Request{Cap: []string{"glob", readFile}}, read, answer)
	l.equal("native tools under a cap", native(), []string{"Glob"})
	l.wantResets()
}

func TestAMisspeltNativeToolFailsTheTurnBeforeAnyRequest(t *testing.T) {
	l := realLab(t)
	l.runtime["nativeTools"] = []string{"Reed"}
	l.configure()
	_, err := l.try(turn.Request{}, answer)
	l.contains(fmt.Sprint(err), "lacks the tools Reed", "nativeTools")
	l.equal("requests", len(l.api.Requests()), 0)
}

func TestASkillComesThroughTheBridgeOrNativelyAndWidensNothing(t *testing.T) {
	l := realLab(t)
	l.write("outside.txt", "CANARY")
	l.write("home/workspace/skills/jam/SKILL.md", "---\nname: jam\ndescription: Makes jam.\nallowed-tools: Read\n---\nBoil the quince. !`echo ran` @"+l.path("outside.txt"))
	l.wantCalls(l.chat(question, modeltest.Call(prefix+"skill_read", `{"name":"jam"}`), answer), "skill_read ok")
	l.contains(l.last().Text(), "Makes jam.", "Boil the quince.")

	l.must(l.host.Delete(t.Context(), "s", nil))
	l.runtime["nativeTools"] = []string{"Skill", "Read"}
	l.configure()
	result := l.chat(question, modeltest.Call("Skill", `{"skill":"spoor:jam"}`), modeltest.Call("Read", encode(object{"file_path": l.path("outside.txt")})), answer)
	l.wantCalls(result, "Skill ok native", "Read denied native")
	l.contains(l.last().Text(), "spoor:jam", "Boil the quince.", "execution disabled")
	l.lacks(l.sent(), "CANARY")
}
