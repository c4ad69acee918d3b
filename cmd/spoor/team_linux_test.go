package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"spoor/internal/door/mcptest"
	"spoor/internal/gateway/api"
	"spoor/internal/lib/subprocess"
	"spoor/internal/model/modeltest"
	"spoor/internal/record"
	"spoor/internal/record/session"
)

var senders = []string{"ann", "bo", "cy"}

func tokenOf(name string) string { return name + "-token-0123456789abcdef" }

// team is gateways with several senders, a model that makes one numbered call a turn, and an MCP server that logs them.
type team struct {
	testing.TB
	home      string
	random    *rand.Rand
	model     *modeltest.Server
	modelDown atomic.Bool
	// freeze is a process that the model stops when it is asked "Freeze".
	freeze   atomic.Int64
	server   *mcptest.Server
	client   *http.Client
	gateways []*daemon
	// env is for every process.
	env []string

	questions, answered, refused atomic.Int64
	// acknowledged maps each question that got a 200 to its answer.
	acknowledged sync.Map
	// These are what has been read of the record.
	lengths map[string]int64
	answers map[string]string
	calls   map[string]session.Call
}

// daemon is a process that can be killed and started again.
type daemon struct {
	home, config string
	args, env    []string
	cmd          *exec.Cmd
	url          atomic.Value
}

func (d *daemon) address() string { return d.url.Load().(string) }

func (d *daemon) kill() {
	_ = d.cmd.Process.Kill() // it may be dead already
	_ = d.cmd.Wait()
}

func newTeam(t testing.TB, home string, random *rand.Rand) *team {
	w := &team{
		TB: t, home: home, random: random, model: modeltest.New(t), server: mcptest.New(t, mcptest.Options{}),
		client:  &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute},
		lengths: map[string]int64{}, answers: map[string]string{}, calls: map[string]session.Call{},
	}
	var calls atomic.Int64
	var reply modeltest.Func
	reply = func(request modeltest.Request) modeltest.Reply {
		w.model.Reset(reply) // so that a long run keeps no requests
		last := request.Last()
		add := modeltest.Call("lab__add", fmt.Sprintf(`{"a":%d,"b":0}`, calls.Add(1)))
		switch {
		case w.modelDown.Load():
			return modeltest.Reply{Text: "Half", Cut: true}
		case last.Text == "Freeze":
			_ = syscall.Kill(int(w.freeze.Load()), syscall.SIGSTOP)
			w.freeze.Store(0)
		case last.Role == "tool":
			return modeltest.Say(fmt.Sprint("Answer ", calls.Load()))
		case strings.HasSuffix(last.Text, "with a child"):
			return add.And("sessions_spawn", `{"task":"Add."}`)
		}
		return add
	}
	w.model.Script(reply)
	return w
}

func (w *team) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *team) localServer() string {
	launch, _ := json.Marshal(map[string]any{"command": w.server.Command, "args": w.server.Args, "toolFilter": map[string]any{"include": []string{"add"}}})
	return string(launch)
}

func (w *team) configure(more, server string) {
	var tokens strings.Builder
	for _, name := range senders {
		fmt.Fprintf(&tokens, "%s: {token: %q},", name, tokenOf(name))
	}
	w.must(os.WriteFile(filepath.Join(w.home, "spoor.json"), fmt.Appendf(nil, `{gateway: {auth: {token: %q, senders: {%s}, nodes: {desk: {token: %q}}}}, mcp: {servers: {lab: %s}},
		tools: {alsoAllow: ["sessions_spawn"]}, agents: {defaults: {evidence: {require: "none"}}}, %s}`, tokenOf("owner"), &tokens, tokenOf("desk"), server, more), 0o600))
}

func (w *team) addGateway(home string) {
	g := &daemon{home: home, config: filepath.Join(w.home, "spoor.json"), args: []string{"gateway", "run", "--root", "testdata/project", "--port", "0"}}
	w.start(g)
	g.args[len(g.args)-1] = g.address()[strings.LastIndexByte(g.address(), ':')+1:] // a node has to find it again
	w.Cleanup(g.kill)
	w.gateways = append(w.gateways, g)
}

// command runs on a daemon's machine.
func (w *team) command(d *daemon, args ...string) *exec.Cmd {
	cmd := exec.Command("spoor", args...)
	cmd.Env = append(subprocess.Env(map[string]string{
		"SPOOR_HOME": d.home, "HOME": d.home, "SPOOR_CONFIG": d.config, "OLLAMA_HOST": w.model.URL, "SPOOR_NODE_TOKEN": tokenOf("desk"), "GORACE": promptExit,
	}), append(w.env, d.env...)...)
	return cmd
}

// run returns the output of a command that has to succeed.
func (w *team) run(d *daemon, args ...string) string {
	w.Helper()
	out, err := w.command(d, args...).CombinedOutput()
	if err != nil {
		w.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

// start waits for the first line, which is a gateway's address.
func (w *team) start(d *daemon) {
	d.cmd = w.command(d, d.args...)
	out, err := d.cmd.StdoutPipe()
	w.must(err)
	w.must(d.cmd.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	w.must(err)
	d.url.Store(strings.TrimSpace(line))
}

// addNode starts a node that has this config.
func (w *team) addNode(root, settings string) *daemon {
	home := w.TempDir()
	n := &daemon{home: home, config: filepath.Join(home, "spoor.json"), args: []string{"node", "run", "--root", root}}
	for _, g := range w.gateways {
		n.args = append(n.args, "--gateway", g.address())
	}
	w.must(os.WriteFile(n.config, []byte(settings), 0o600))
	w.start(n)
	w.Cleanup(n.kill)
	return n
}

func (w *team) anyGateway() *daemon { return w.gateways[w.random.IntN(len(w.gateways))] }

// send returns the body of a whole answer with status 200, or nil.
func (w *team) send(g *daemon, who, method, path, body string) []byte {
	request, _ := http.NewRequest(method, g.address()+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+tokenOf(who))
	response, err := w.client.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	if answer, err := io.ReadAll(response.Body); err == nil && response.StatusCode == http.StatusOK {
		return answer
	}
	return nil
}

// traffic has each sender ask, one question after another and at each gateway in turn, until it is stopped.
func (w *team) traffic(round int) (stop func()) {
	var asking sync.WaitGroup
	var stopped atomic.Bool
	for _, name := range senders {
		asking.Go(func() {
			for !stopped.Load() {
				n := w.questions.Add(1)
				question, turn := fmt.Sprint("Question ", n, map[bool]string{true: " with a child"}[n%4 == 0]), session.TurnResult{}
				answer := w.send(w.gateways[int(n)%len(w.gateways)], name, http.MethodPost, "/v1/turns", fmt.Sprintf(`{"message": %q, "session": "s%d"}`, question, round/3))
				if json.Unmarshal(answer, &turn) == nil {
					w.acknowledged.Store(question, turn.Answer)
				}
				if turn.OK {
					w.answered.Add(1)
				} else {
					w.refused.Add(1)
					time.Sleep(5 * time.Millisecond)
				}
			}
		})
	}
	stop = func() { stopped.Store(true); asking.Wait() }
	w.Cleanup(stop)
	return stop
}

// eventually waits until there is nothing to complain of.
func (w *team) eventually(complaint func() string) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if text := complaint(); text == "" {
			return
		} else if time.Now().After(deadline) {
			w.Fatal(text)
		}
	}
}

func (w *team) awaitTurns(count int) {
	w.Helper()
	wanted := w.answered.Load() + int64(count)
	w.eventually(func() string { return map[bool]string{true: "no turn succeeds"}[w.answered.Load() < wanted] })
}

func (w *team) liveServers() (pids []int) {
	for _, entry := range w.server.Received("started") {
		if isAlive(entry.PID) {
			pids = append(pids, entry.PID)
		}
	}
	return pids
}

func (w *team) children() (count int) {
	for key := range w.lengths {
		count += strings.Count(key, ":child:")
	}
	return count
}

func (w *team) checkAtRest() {
	w.eventually(func() string {
		for _, g := range w.gateways {
			switch open := leftovers(g.cmd.Process.Pid); {
			case w.send(g, "", http.MethodGet, "/readyz", "") == nil:
				return "a gateway is not ready"
			case !strings.Contains(string(w.send(g, "owner", http.MethodGet, "/metrics", "")), "\nspoor_requests_in_progress 0\n"):
				return "a gateway is still busy"
			case open != nil:
				return fmt.Sprint("a gateway has open: ", open)
			}
		}
		return map[bool]string{true: "servers are left over"}[len(w.liveServers()) > 1]
	})
	ran := w.server.Received("tools/call") // before the record, since a late report may still make a call
	w.readRecord()
	for question, answer := range w.acknowledged.Range {
		if recorded, found := w.answers[question.(string)]; !found || recorded != answer {
			w.Errorf("%s was acknowledged, and is lost", question)
		}
	}
	received := map[string]bool{}
	for _, entry := range ran {
		var params struct{ Arguments json.RawMessage }
		_ = json.Unmarshal(entry.Params, &params) // then it matches no call, which fails below
		if args := string(params.Arguments); received[args] || !w.calls[args].Executed {
			w.Errorf("the call %s ran twice, or unrecorded", args)
		}
		received[string(params.Arguments)] = true
	}
}

// readRecord reads the sessions that have grown.
func (w *team) readRecord() {
	for offset, grown := 0, true; grown; offset += 100 {
		var list struct{ Sessions []record.Summary }
		w.must(json.Unmarshal(w.send(w.gateways[0], "owner", http.MethodGet, fmt.Sprint("/v1/sessions?limit=100&offset=", offset), ""), &list))
		grown = false
		for _, summary := range list.Sessions {
			if w.lengths[summary.Key] == summary.Events {
				continue
			}
			var shown struct{ Turns []session.TurnResult }
			w.must(json.Unmarshal(w.send(w.gateways[0], "owner", http.MethodGet, api.SessionPath(summary.Key), ""), &shown))
			w.lengths[summary.Key], grown = summary.Events, true
			for _, turn := range shown.Turns {
				w.answers[turn.Question] = turn.Answer
				for _, call := range turn.Calls {
					w.calls[string(call.Arguments)] = call
				}
			}
		}
	}
}
