package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"spoor/internal/model/modeltest"
	"spoor/internal/record/event"
)

// addDesk connects a node to the first gateway alone, on a copy of the project, so that the second has to be relayed.
func (w *team) addDesk(settings string) (node *daemon, root string) {
	root, all := w.TempDir(), w.gateways
	w.must(os.CopyFS(root, os.DirFS("testdata/project")))
	w.gateways = all[:1]
	defer func() { w.gateways = all }()
	return w.addNode(root, settings), root
}

func (w *team) awaitNode(connected bool) {
	w.eventually(func() string {
		listed := string(w.send(w.gateways[len(w.gateways)-1], "owner", http.MethodGet, "/v1/nodes", ""))
		return map[bool]string{false: listed}[strings.Contains(listed, fmt.Sprint(`"connected":`, connected))]
	})
}

func TestANodesLinesAreCitedAndRecheckedThroughAnyGateway(t *testing.T) {
	w, _ := newPair(t, `{node: "desk", server: "devbench"}`)
	node, root := w.addDesk(`{tools: {deny: ["devbench__list_files"]}}`)
	for _, g := range w.gateways {
		if turn := w.turn(g, `{"message": "Where?", "session": "s"}`); turn.Verdict != "verified" {
			t.Errorf("got %+v", turn)
		}
	}
	if out := w.run(w.gateways[1], "doctor"); !strings.Contains(out, "desk is connected") || strings.Contains(out, "list_files") {
		t.Errorf("doctor says %s", out)
	}
	relayed := w.gateways[1]
	w.model.Script(modeltest.Say("It is set at src/config.py:4: `TIMEOUT_SECONDS = 30`."))
	before := w.turn(relayed, `{"message": "Again?", "session": "s"}`).Verdict
	w.edit(filepath.Join(root, "src/config.py"), "= 30", "= 31")
	if after := w.turn(relayed, `{"message": "And now?", "session": "s"}`).Verdict; before != "verified" || after == "verified" {
		t.Errorf("%s before the edit, and %s after it", before, after)
	}

	node.kill()
	w.awaitNode(false)
	w.callThenAnswer("lab__read_file", `{"path":"src/config.py"}`)
	if call := w.turn(relayed, `{"message": "Where?"}`).Calls[0]; call.Error != event.Unavailable || call.Executed {
		t.Errorf("got %+v", call)
	}
}

func TestANodeKeepsToItsOwnScopeAndItsTokenOpensNothingElse(t *testing.T) {
	w, _ := newPair(t, `{node: "desk"}`)
	server := strings.Replace(w.localServer(), `["add"]}`, `["read_file", "sleep", "environment"]}, paths: {deny: ["README.md"]}, env: {API_KEY: "the-nodes-own-key"}`, 1)
	node, _ := w.addDesk(`{nodeHost: {mcp: {servers: {lab: ` + server + `}}}}`)
	relayed := w.gateways[1]
	for call, want := range map[[2]string]event.CallError{
		{"lab__read_file", `{"path":"src/config.py"}`}: "", {"lab__environment", `{}`}: "",
		{"lab__read_file", `{"path":"README.md"}`}: event.Denied, {"lab__read_file", `{"path":"../spoor.json"}`}: event.Denied,
		{"lab__add", `{"a":1,"b":2}`}: event.UnknownTool,
	} {
		w.callThenAnswer(call[0], call[1])
		if got := w.turn(relayed, `{"message": "Go."}`).Calls[0]; got.Error != want || strings.Contains(got.Observation, "own-key") || strings.Contains(got.Observation, tokenOf("desk")) {
			t.Errorf("%v gave %+v", call, got)
		}
	}

	w.callThenAnswer("lab__sleep", `{"seconds":60}`)
	var killing sync.WaitGroup
	killing.Go(func() {
		w.eventually(func() string { return map[bool]string{true: "no call"}[len(w.server.Calls()) < 3] })
		node.kill()
	})
	if got := w.turn(relayed, `{"message": "Go."}`).Calls[0]; got.Error != event.Interrupted {
		t.Errorf("got %+v", got)
	}
	killing.Wait()
	w.awaitNode(false)
	w.start(node)
	if calls := w.server.Calls(); len(calls) != 3 {
		t.Errorf("the server got %v", calls)
	}

	for operation, token := range map[string]string{"GET /v1/sessions": "desk", "POST /viewer/code": "desk", "GET /v1/nodes/connect": "owner", "GET /v1/nodes": "ann"} {
		if status, _ := w.status(relayed, tokenOf(token), operation, ""); status != 401 && status != 403 {
			t.Errorf("%s got %d for %s", token, status, operation)
		}
	}
	w.edit(relayed.config, tokenOf("desk"), tokenOf("new"))
	w.awaitNode(false)
	for want, args := range map[string][]string{"no node's token": {"--gateway", relayed.address()}, "--allow-http": {"--gateway", "http://spoor.invalid"}} {
		if out, err := w.command(node, append([]string{"node", "run"}, args...)...).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%v: %s", err, out)
		}
	}
}

func TestTheRealClaudeCLIRunsOnANodeThatOptsIn(t *testing.T) {
	w, _ := newPair(t, `{node: "desk", server: "devbench"}`)
	claude := filepath.Join(os.Getenv("SPOOR_TEST_TOOLS"), "node_modules", ".bin", "claude")
	node, _ := w.addDesk(fmt.Sprintf(`{nodeHost: {agentRuns: {claude: {enabled: false, command: %q,
		env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_API_KEY: "dummy-key-of-the-node"}}}}}`, claude, w.model.URL))
	w.edit(w.gateways[0].config, `defaults: {`, `defaults: {model: "anthropic/m", models: {"anthropic/m": {agentRuntime: {id: "claude-cli", node: "desk"}}}, `)
	w.model.Script(modeltest.Func(func(request modeltest.Request) modeltest.Reply {
		if request.Last().Role == "tool" {
			return readThenAnswer(request)
		}
		return modeltest.Call("mcp__spoor__lab__read_file", `{"path":"src/config.py"}`).And("mcp__spoor__lab__list_files", `{}`)
	}))
	const question = `{"message": "Where?", "session": "s", "tools": ["lab__read_file"]}`
	if turn := w.turn(w.gateways[0], question); turn.Error == nil || !strings.Contains(turn.Error.Message, "agentRuns.claude.enabled") {
		t.Errorf("got %+v", turn)
	}
	w.edit(node.config, "false", "true")
	for _, g := range w.gateways {
		if turn := w.turn(g, question); turn.Verdict != "verified" || len(turn.Calls) != 2 || turn.Calls[1].Error != event.Denied {
			t.Fatalf("got %+v, %v", turn, turn.Error)
		}
	}
	last := w.model.Requests()[len(w.model.Requests())-1]
	transcripts, _ := filepath.Glob(filepath.Join(node.home, ".claude/projects/*/*.jsonl"))
	if last.Header.Get("X-Api-Key") != "dummy-key-of-the-node" || len(transcripts) != 1 {
		t.Errorf("the key was %q, and the node has the transcripts %v", last.Header.Get("X-Api-Key"), transcripts)
	}
}

func TestANodesFileToolsAreTreatedAsTheBuiltInOnes(t *testing.T) {
	w, _ := newPair(t, `{node: "desk", server: "devbench"}`)
	_, root := w.addDesk(`{}`)
	g, bundle := w.gateways[0], filepath.Join(t.TempDir(), "bundle")
	w.turn(g, `{"message": "Where?", "session": "s"}`)
	w.run(g, "sessions", "export-trajectory", "--session-key", "s", "--output", bundle)
	w.run(g, "verify", bundle, "--root", "testdata/project")

	w.model.Script(modeltest.Func(func(request modeltest.Request) modeltest.Reply {
		switch isChild := request.Messages[1].Text == "Look."; {
		case len(request.Messages) == 2 && isChild:
			return modeltest.Call("lab__read_file", `{"path":"src/config.py"}`)
		case len(request.Messages) == 2:
			return modeltest.Call("sessions_spawn", `{"task":"Look."}`)
		case isChild:
			w.edit(filepath.Join(root, "src/config.py"), "= 30", "= 31")
		}
		return modeltest.Say("It is set at src/config.py:4: `TIMEOUT_SECONDS = 30`.")
	}))
	if turn := w.turn(g, `{"message": "Delegate.", "waitForChildren": true}`); len(turn.Citations) != 1 || turn.Citations[0].Result != "stale" {
		t.Errorf("a child's line that has changed gave %+v", turn)
	}

	w.edit(g.config, "alsoAllow:", `deny: ["group:fs"], alsoAllow:`)
	w.callThenAnswer("lab__read_file", `{"path":"src/config.py"}`)
	if call := w.turn(g, `{"message": "Where?"}`).Calls[0]; call.Error != event.Denied {
		t.Errorf("got %+v", call)
	}
	w.edit(g.config, "alsoAllow:", "alsoAlow:")
	if out, err := w.command(g, "sessions", "list").CombinedOutput(); err == nil {
		t.Errorf("a broken config gave another store: %s", out)
	}
}
