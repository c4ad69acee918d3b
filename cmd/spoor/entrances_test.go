package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/door/mcptest"
	"spoor/internal/lib/subprocess"
	"spoor/internal/model/modeltest"
	"spoor/internal/record"
	"spoor/internal/record/session"
)

const (
	ownerToken  = "owner-token-0123456789"
	senderToken = "sender-token-0123456789"
	guardedTool = "kit__read_file"
	guardedArgs = `{"path":"src/config.py"}`
)

// rule is one way to keep guardedTool from its server, as keys of the config. PROVIDER and MODEL are the entrance's.
type rule struct {
	tools, agent, server string
	// asSender and capped are for rules that only some entrances can meet.
	asSender, capped bool
}

var rules = map[string]rule{
	"none":                  {},
	"none, for a sender":    {asSender: true},
	"deny":                  {tools: `deny: ["kit__read_*"]`},
	"allow":                 {tools: `allow: ["kit__add", "sessions_spawn"]`},
	"profile":               {tools: `profile: "minimal", alsoAllow: ["kit__add", "sessions_spawn"]`},
	"the agent's":           {agent: `tools: {deny: ["kit__read_file"]}`},
	"by provider":           {tools: `byProvider: {PROVIDER: {deny: ["kit__read_file"]}}`},
	"by model":              {tools: `byProvider: {"PROVIDER/MODEL": {deny: ["kit__read_file"]}}`},
	"by sender":             {tools: `toolsBySender: {ann: {deny: ["kit__read_file"]}}`, asSender: true},
	"ask, with nobody here": {tools: `ask: ["kit__read_file"]`},
	"toolFilter":            {server: `toolFilter: {exclude: ["read_file"]}`},
	"paths":                 {server: `paths: {deny: ["src/**"]}`},
	"a sender's server":     {server: `senders: {ann: {}}`},
	"the turn's cap":        {capped: true},
}

// entrance is a way in which a call can come. attempt makes one call of guardedTool, whatever becomes of it.
type entrance struct {
	attempt            func(*site)
	hasSenders, hasCap bool
	spawns, onCLI      bool
}

var entrances = map[string]entrance{
	"ask":            {attempt: (*site).ask, hasSenders: true, hasCap: true},
	"a child":        {attempt: (*site).ask, hasSenders: true, hasCap: true, spawns: true},
	"the Claude CLI": {attempt: (*site).ask, hasSenders: true, hasCap: true, onCLI: true},
	"mcp serve":      {attempt: func(s *site) { s.callOver(&mcp.CommandTransport{Command: s.spoor("mcp", "serve")}) }},
	"POST mcp": {hasSenders: true, attempt: func(s *site) {
		s.callOver(&mcp.StreamableClientTransport{Endpoint: s.gateway() + "/mcp", HTTPClient: &http.Client{Transport: s}})
	}},
	"POST tools invoke": {hasSenders: true, attempt: func(s *site) {
		body := strings.NewReader(`{"tool": "` + guardedTool + `", "args": ` + guardedArgs + `}`)
		response, err := (&http.Client{Transport: s}).Post(s.gateway()+"/tools/invoke", "application/json", body)
		s.must(err)
		s.must(response.Body.Close())
	}},
}

func TestEveryRuleHoldsAtEveryEntrance(t *testing.T) {
	t.Parallel()
	for entranceName, e := range entrances {
		for ruleName, r := range rules {
			if r.asSender && !e.hasSenders || r.capped && !e.hasCap {
				continue
			}
			t.Run(entranceName+"/"+ruleName, func(t *testing.T) {
				t.Parallel()
				s := newSite(t, e, r)
				e.attempt(s)
				permitted, calls := strings.HasPrefix(ruleName, "none"), s.recordedCalls()
				if reached := len(s.server.Calls()) > 0; reached != permitted {
					t.Errorf("the call reached its server: %t", reached)
				}
				if len(calls) != 1 || calls[0].Success != permitted || calls[0].Executed != permitted || !permitted && calls[0].Error != "denied" {
					t.Errorf("the record has %+v", calls)
				}
			})
		}
	}
}

// site is a home with one rule, a scripted server, and a model that calls it once.
type site struct {
	*testing.T
	rule   rule
	server *mcptest.Server
	env    map[string]string
}

func newSite(t *testing.T, e entrance, r rule) *site {
	home, model := t.TempDir(), modeltest.New(t)
	root, _ := filepath.Abs("testdata/project")
	s := &site{T: t, rule: r, server: mcptest.New(t, mcptest.Options{Root: root})}
	s.env = map[string]string{"HOME": t.TempDir(), "SPOOR_HOME": home, "OLLAMA_HOST": model.URL, "SPOOR_TOKEN": ownerToken}
	if r.asSender {
		s.env["SPOOR_TOKEN"] = senderToken
	}
	provider, id, prefix, runtime := "ollama", modeltest.Model, "", ""
	if e.onCLI {
		tools := os.Getenv("SPOOR_TEST_TOOLS")
		if tools == "" {
			t.Skip("SPOOR_TEST_TOOLS is not set")
		}
		provider, id, prefix = "anthropic", "claude-opus-5-5", "mcp__spoor__"
		runtime = fmt.Sprintf(`models: {"anthropic/*": {agentRuntime: {id: "claude-cli", command: %q, env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_API_KEY: "dummy-key"}}}}`,
			filepath.Join(tools, "node_modules", ".bin", "claude"), model.URL)
	}
	model.Script(modeltest.Func(func(request modeltest.Request) modeltest.Reply {
		switch text := request.Text(); {
		case request.Last().Role == "tool" || strings.Contains(text, "Report of child"):
			return modeltest.Say("Done.")
		case e.spawns && strings.Contains(text, "QUESTION"):
			return modeltest.Call("sessions_spawn", `{"task": "TASK", "agentId": "free"}`)
		}
		return modeltest.Call(prefix+guardedTool, guardedArgs)
	}))
	if !strings.Contains(strings.ToLower(r.tools), "allow") {
		r.tools = `alsoAllow: ["sessions_spawn"], ` + r.tools
	}
	launch, _ := json.Marshal(map[string]any{"command": s.server.Command, "args": s.server.Args})
	// A child runs as an agent without rules of its own, so that it has to inherit its parent's.
	settings := fmt.Sprintf(`{
		gateway: {auth: {token: %q, senders: {ann: {token: %q, agents: ["main", "free"]}}}},
		agents: {defaults: {model: "PROVIDER/MODEL", %s}, entries: {free: {}, main: {subagents: {allowAgents: ["free"]}, %s}}},
		mcp: {servers: {devbench: {builtin: "devbench"}, kit: {%s, %s}}}, tools: {%s},
	}`, ownerToken, senderToken, runtime, r.agent, launch[1:len(launch)-1], r.server, r.tools)
	settings = strings.NewReplacer("PROVIDER", provider, "MODEL", id).Replace(settings)
	s.must(os.WriteFile(filepath.Join(home, "spoor.json"), []byte(settings), 0o600))
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) spoor(args ...string) *exec.Cmd {
	cmd := exec.Command("spoor", args...)
	cmd.Dir, cmd.Env = "testdata/project", append(subprocess.Env(s.env), "GORACE="+promptExit)
	return cmd
}

func (s *site) output(into any, args ...string) {
	s.Helper()
	out, err := s.spoor(append(args, "--json")...).Output()
	if err != nil {
		s.Fatalf("%q: %v: %s", args, err, out)
	}
	s.must(json.Unmarshal(out, into))
}

// gateway starts one, and returns its URL.
func (s *site) gateway() string {
	cmd := s.spoor("gateway", "run", "--port", "0")
	out, err := cmd.StdoutPipe()
	s.must(err)
	s.must(cmd.Start())
	s.Cleanup(func() { s.must(errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait())) })
	url, err := bufio.NewReader(out).ReadString('\n')
	s.must(err)
	return strings.TrimSpace(url)
}

// RoundTrip adds the caller's token.
func (s *site) RoundTrip(request *http.Request) (*http.Response, error) {
	request.Header.Set("Authorization", "Bearer "+s.env["SPOOR_TOKEN"])
	return http.DefaultTransport.RoundTrip(request)
}

func (s *site) ask() {
	args := []string{"ask", "QUESTION", "--require", "none", "--tool-mode", "native"}
	if s.rule.asSender {
		args = append(args, "--gateway", s.gateway())
	}
	if s.rule.capped {
		args = append(args, "--tools", "sessions_spawn")
	}
	s.output(new(any), args...)
}

func (s *site) callOver(transport mcp.Transport) {
	host, err := mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(s.Context(), transport, nil)
	s.must(err)
	defer host.Close()
	_, err = host.CallTool(s.Context(), &mcp.CallToolParams{Name: guardedTool, Arguments: json.RawMessage(guardedArgs)})
	s.must(err)
}

// recordedCalls returns the attempts on guardedTool in all sessions.
func (s *site) recordedCalls() (all []session.Call) {
	var list struct{ Sessions []record.Summary }
	s.output(&list, "sessions", "list")
	for _, summary := range list.Sessions {
		var calls []session.Call
		s.output(&calls, "sessions", "calls", summary.Key)
		all = append(all, slices.DeleteFunc(calls, func(call session.Call) bool { return call.Name != guardedTool })...)
	}
	return all
}
