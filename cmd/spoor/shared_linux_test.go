package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"spoor/internal/model/modeltest"
	"spoor/internal/record/postgres/pgtest"
	"spoor/internal/record/session"
)

const ownTools = `{builtin: "devbench"}`

// newPair is two gateways on one database, each with its own home, and a model that reads and cites a file.
func newPair(t *testing.T, server string) (*team, *pgtest.Server) {
	t.Parallel()
	database, w := pgtest.Start(t), newTeam(t, t.TempDir(), nil)
	w.configure(fmt.Sprintf(`store: {url: %q}`, database.NewDatabase()), server)
	w.addGateway(t.TempDir())
	w.addGateway(t.TempDir())
	w.callThenAnswer("lab__read_file", `{"path":"src/config.py"}`)
	return w, database
}

func (w *team) callThenAnswer(tool, args string) {
	w.model.Script(modeltest.Func(func(request modeltest.Request) modeltest.Reply {
		if request.Last().Role == "tool" {
			return readThenAnswer(request)
		}
		return modeltest.Call(tool, args)
	}))
}

// status makes a request with any token. The answer's body is left open if it is a stream.
func (w *team) status(g *daemon, token, operation, body string, headers ...string) (int, string) {
	w.Helper()
	method, path, _ := strings.Cut(operation, " ")
	request, _ := http.NewRequestWithContext(w.Context(), method, g.address()+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := w.client.Do(request)
	w.must(err)
	w.Cleanup(func() { response.Body.Close() })
	if response.Header.Get("Content-Type") == "text/event-stream" {
		return response.StatusCode, ""
	}
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func (w *team) turn(g *daemon, body string, headers ...string) (turn session.TurnResult) {
	w.Helper()
	status, answer := w.status(g, tokenOf("owner"), "POST /v1/turns", body, headers...)
	if status != http.StatusOK || json.Unmarshal([]byte(answer), &turn) != nil {
		w.Fatalf("HTTP %d: %s", status, answer)
	}
	return turn
}

func (w *team) edit(path, old, replacement string) {
	text, err := os.ReadFile(path)
	w.must(err)
	w.must(os.WriteFile(path, []byte(strings.Replace(string(text), old, replacement, 1)), 0o600))
}

func TestGatewaysShareSignInsKeysNotesAndLimits(t *testing.T) {
	w, _ := newPair(t, ownTools)
	first, second := w.gateways[0], w.gateways[1]
	var code, pass map[string]string
	w.must(json.Unmarshal(w.send(first, "ann", http.MethodPost, "/viewer/code", ""), &code))
	_, answer := w.status(second, code["code"], "POST /viewer/pass", "")
	w.must(json.Unmarshal([]byte(answer), &pass))
	reused, _ := w.status(first, code["code"], "POST /viewer/pass", "")
	if listed, _ := w.status(first, pass["pass"], "GET /v1/sessions", ""); listed != http.StatusOK || reused != http.StatusUnauthorized {
		t.Errorf("the pass got %d, and the used code %d", listed, reused)
	}
	if a, b := w.run(first, "verify", "--print-key"), w.run(second, "verify", "--print-key"); a != b {
		t.Errorf("the keys are %s and %s", a, b)
	}

	w.edit(first.config, `"sessions_spawn"`, `"memory_write"`)
	w.callThenAnswer("memory_write", `{"text":"The marmalade is upstairs."}`)
	w.turn(first, `{"message": "Note it."}`)
	w.callThenAnswer("memory_search", `{"query":"marmalade"}`)
	if found := w.turn(second, `{"message": "Where is it?"}`).Calls[0].Observation; !strings.Contains(found, "upstairs") {
		t.Errorf("the other gateway found %q", found)
	}

	w.model.Script(modeltest.Reply{Text: "Late.", DelayMs: 60_000})
	for n := range 129 {
		status, _ := w.status(w.gateways[n%2], tokenOf("ann"), "POST /v1/turns", `{"message": "Wait."}`, "Accept", "text/event-stream")
		if (status == http.StatusTooManyRequests) != (n == 128) {
			t.Fatalf("turn %d got %d", n+1, status)
		}
	}
}

func TestAGatewaySaysThatItsDatabaseIsAwayAndComesBack(t *testing.T) {
	w, database := newPair(t, ownTools)
	database.Stop("fast")
	w.addGateway(t.TempDir())
	for _, g := range w.gateways {
		turn, _ := w.status(g, tokenOf("ann"), "POST /v1/turns", `{"message": "Where?"}`)
		if ready, why := w.status(g, "", "GET /readyz", ""); turn != 503 || ready != 503 || !strings.Contains(why, "cannot be reached") {
			t.Errorf("a turn got %d, and readiness %d: %s", turn, ready, why)
		}
	}
	database.Resume()
	for _, g := range w.gateways {
		w.eventually(func() string {
			return map[bool]string{true: "not ready"}[w.send(g, "", http.MethodGet, "/readyz", "") == nil]
		})
		if turn := w.turn(g, `{"message": "Where?", "session": "s"}`); turn.Verdict != "verified" {
			t.Errorf("got %+v", turn)
		}
	}
}

func TestAnotherGatewayDeliversTheReportOfAKilledOnesChild(t *testing.T) {
	w, _ := newPair(t, ownTools)
	w.model.Script(modeltest.Func(func(request modeltest.Request) modeltest.Reply {
		return map[string]modeltest.Reply{
			"Delegate.": modeltest.Call("sessions_spawn", `{"task":"Dawdle."}`), "Dawdle.": {Text: "Late.", DelayMs: 60_000}, "": modeltest.Say("Noted."),
		}[map[bool]string{true: request.Last().Text}[len(request.Messages) == 2]]
	}))
	w.turn(w.gateways[0], `{"message": "Delegate.", "session": "s"}`)
	w.gateways[0].kill()
	w.eventually(func() string {
		shown := string(w.send(w.gateways[1], "owner", http.MethodGet, "/v1/sessions/s", ""))
		return map[bool]string{false: shown}[strings.Count(shown, "status unknown") == 1]
	})
}

func TestProcessesThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	w, url := newTeam(t, t.TempDir(), nil), pgtest.Start(t).NewDatabase()
	w.configure(fmt.Sprintf(`store: {url: %q}`, url), ownTools)
	var starting sync.WaitGroup
	machine := &daemon{home: w.home}
	for range 6 {
		starting.Go(func() {
			if out, err := w.command(machine, "sessions", "list").CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	starting.Wait()
	w.must(pgtest.Exec(url, "UPDATE spoor_schema SET version = 99"))
	if out, err := w.command(machine, "sessions", "list").CombinedOutput(); err == nil || !strings.Contains(string(out), "newer version") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestAHomeIsMigratedByteForByteAndAgain(t *testing.T) {
	t.Parallel()
	w, url := newTeam(t, t.TempDir(), nil), pgtest.Start(t).NewDatabase()
	w.configure("", ownTools)
	w.callThenAnswer("lab__read_file", `{"path":"src/config.py"}`)
	old, moved := &daemon{home: w.home}, &daemon{home: t.TempDir()}
	w.must(os.WriteFile(filepath.Join(moved.home, "spoor.json"), fmt.Appendf(nil, `{store: {url: %q}}`, url), 0o600))
	read := func(path ...string) string {
		content, err := os.ReadFile(filepath.Join(path...))
		w.must(err)
		return string(content)
	}
	export := func(d *daemon) string {
		folder := filepath.Join(t.TempDir(), "bundle")
		w.run(d, "sessions", "export-trajectory", "--session-key", "会话", "--output", folder)
		return read(folder, "events.jsonl") + w.run(d, "verify", "--print-key")
	}
	for _, question := range []string{"Где <таймаут>?", "And again?"} {
		w.run(old, "ask", "--root", "testdata/project", "--session", "会话", question)
		want, before := export(old), read(old.home, "spoor.db")
		for _, copied := range []string{"Copied 1 of 1", "Copied 0 of 1"} {
			if out := w.run(old, "sessions", "migrate", "--to", url); !strings.Contains(out, copied) {
				t.Errorf("got %s", out)
			}
		}
		if export(moved) != want || read(old.home, "spoor.db") != before {
			t.Error("the bundle differs, or the source was changed")
		}
	}
	w.run(old, "sessions", "delete", "会话")
	w.run(old, "ask", "--root", "testdata/project", "--session", "会话", "Another session")
	if out, err := w.command(old, "sessions", "migrate", "--to", url).CombinedOutput(); err == nil || !strings.Contains(string(out), "another session under that key") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestACallIsApprovedThroughAnotherGateway(t *testing.T) {
	w, _ := newPair(t, ownTools)
	w.edit(w.gateways[0].config, "alsoAllow:", `ask: ["lab__*"], alsoAllow:`)
	turn := make(chan []byte)
	go func() {
		turn <- w.send(w.gateways[0], "ann", http.MethodPost, "/v1/turns", `{"message": "Where?", "approvalSeconds": 60}`)
	}()
	var held struct{ Approvals []struct{ ID string } }
	w.eventually(func() string {
		w.must(json.Unmarshal(w.send(w.gateways[1], "owner", http.MethodGet, "/v1/approvals", ""), &held))
		return map[bool]string{true: "no call is held"}[len(held.Approvals) == 0]
	})
	w.send(w.gateways[1], "owner", http.MethodPost, "/v1/approvals/"+held.Approvals[0].ID, `{"approved": true}`)
	if answer := string(<-turn); !strings.Contains(answer, `"verdict":"verified"`) {
		t.Errorf("got %s", answer)
	}
}

func TestTheTeamScriptStartsWhatAnswersThroughEitherGateway(t *testing.T) {
	t.Parallel()
	tools := os.Getenv("SPOOR_TEST_TOOLS")
	if tools == "" {
		t.Skip("set SPOOR_TEST_TOOLS to a folder with postgres/bin")
	}
	w := newTeam(t, t.TempDir(), nil)
	w.callThenAnswer("devbench__read_file", `{"path":"src/config.py"}`)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	w.must(free.Close())
	binary, err := exec.LookPath("spoor")
	w.must(err)
	cmd := exec.Command("../../scripts/try-team", "testdata/project", "sh", "-ec", `for g in $FIRST $SECOND; do $SPOOR ask --gateway $g --session s Where?; done`)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "SPOOR=" + binary, "OLLAMA_HOST=" + w.model.URL,
		"POSTGRES_BIN=" + tools + "/postgres/bin", fmt.Sprint("POSTGRES_PORT=", free.Addr().(*net.TCPAddr).Port),
	}
	if out, err := cmd.CombinedOutput(); err != nil || strings.Count(string(out), "verified:") != 2 {
		t.Errorf("%v: %s", err, out)
	}
}
