package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"spoor/internal/door/mcptest"
	"spoor/internal/lib/subprocess"
	"spoor/internal/model/modeltest"
	"spoor/internal/record/session"
)

var crashSeed = flag.Uint64("crash.seed", 1, "chooses the moments at which the gateway is killed")

const (
	crashToken    = "crash-test-token-0123456789"
	crashSessions = 4
)

// crashRig is one home, and the gateway that is running on it now.
type crashRig struct {
	t       *testing.T
	env     []string
	process *exec.Cmd
	url     string
	// asked has a value for each request to the model.
	asked     chan struct{}
	questions atomic.Int64
	// acknowledged maps each question that got a 200 to its answer.
	acknowledged sync.Map
}

// newCrashRig scripts a model that makes one call a turn, each with a number of its own.
func newCrashRig(t *testing.T, server *mcptest.Server) *crashRig {
	r, home, model := &crashRig{t: t, asked: make(chan struct{}, 1<<16)}, t.TempDir(), modeltest.New(t)
	var calls atomic.Int64
	model.Install(modeltest.Installed{Name: modeltest.Model, Capabilities: []string{"completion", "tools"}, ContextLength: 4096})
	model.Script(modeltest.Func(func(request modeltest.Request) modeltest.Reply {
		if r.asked <- struct{}{}; request.Last().Role == "tool" {
			return modeltest.Say("It is " + request.Last().Text)
		}
		return modeltest.Call("lab__add", fmt.Sprintf(`{"a":%d,"b":0}`, calls.Add(1)))
	}))
	launch, _ := json.Marshal(map[string]any{"command": server.Command, "args": server.Args, "toolFilter": map[string]any{"include": []string{"add"}}})
	settings := fmt.Sprintf(`{gateway: {auth: {token: %q}}, mcp: {servers: {lab: %s}}}`, crashToken, launch)
	if err := os.WriteFile(filepath.Join(home, "spoor.json"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	r.env = subprocess.Env(map[string]string{"SPOOR_HOME": home, "HOME": home, "OLLAMA_HOST": model.URL})
	t.Cleanup(r.kill)
	return r
}

func (r *crashRig) start() {
	r.process = exec.Command("spoor", "gateway", "run", "--port", "0", "--root", "testdata/project")
	r.process.Env = r.env
	out, err := r.process.StdoutPipe()
	if err == nil {
		err = r.process.Start()
	}
	if err == nil {
		r.url, err = bufio.NewReader(out).ReadString('\n')
	}
	if r.url = strings.TrimSpace(r.url); err != nil {
		r.t.Fatalf("the gateway did not start: %v", err)
	}
}

func (r *crashRig) kill() {
	if r.process != nil && r.process.Process != nil {
		_ = r.process.Process.Kill() // it may be dead already
		_ = r.process.Wait()
	}
}

// exchange reports whether a whole answer arrived.
func (r *crashRig) exchange(method, path, body string, into any) bool {
	request, _ := http.NewRequest(method, r.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+crashToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		r.t.Errorf("%s %s: %s", method, path, response.Status)
		return false
	}
	return json.NewDecoder(response.Body).Decode(into) == nil
}

func (r *crashRig) ask(key int) bool {
	var turn session.TurnResult
	question := fmt.Sprint("Question ", r.questions.Add(1))
	if !r.exchange(http.MethodPost, "/v1/turns", fmt.Sprintf(`{"message": %q, "session": "s%d"}`, question, key), &turn) {
		return false
	}
	if r.acknowledged.Store(question, turn.Answer); !turn.OK {
		r.t.Errorf("session %d did not go on: %+v", key, turn)
	}
	return true
}

// crash keeps every session busy, and kills the gateway a moment after the model's nth request.
func (r *crashRig) crash(n int, moment time.Duration) {
	for len(r.asked) > 0 {
		<-r.asked
	}
	r.start()
	var load sync.WaitGroup
	for key := range crashSessions {
		load.Go(func() {
			for alive := true; alive; {
				alive = r.ask(key)
			}
		})
	}
	for ; n > 0 && !r.t.Failed(); n-- {
		select {
		case <-r.asked:
		case <-time.After(time.Minute):
			r.t.Error("the sessions are stuck")
		}
	}
	time.Sleep(moment)
	r.kill()
	load.Wait()
}

// record returns the answer to each question and the calls by their arguments, and counts the turns that were cut short.
func (r *crashRig) record() (answers map[string]string, calls map[string]session.Call, cut int) {
	answers, calls = map[string]string{}, map[string]session.Call{}
	for key := range crashSessions {
		var shown struct{ Turns []session.TurnResult }
		if !r.ask(key) || !r.exchange(http.MethodGet, fmt.Sprint("/v1/sessions/s", key), "", &shown) {
			r.t.Fatalf("session %d cannot be continued or read", key)
		}
		for _, turn := range shown.Turns {
			if answers[turn.Question] = turn.Answer; !turn.OK {
				cut++
			}
			for _, call := range turn.Calls {
				calls[string(call.Arguments)] = call
			}
		}
	}
	return answers, calls, cut
}

func TestKillsAtRandomMomentsLoseNoTurnAndRepeatNoCall(t *testing.T) {
	t.Parallel()
	kills, random := 200, rand.New(rand.NewPCG(*crashSeed, 0))
	if testing.Short() {
		kills = 20
	}
	server := mcptest.New(t, mcptest.Options{})
	r := newCrashRig(t, server)
	for i := 0; i < kills && !t.Failed(); i++ {
		r.crash(random.IntN(12), time.Duration(random.IntN(4000))*time.Microsecond)
	}
	r.start()
	answers, recorded, cut := r.record()

	acknowledged, received := 0, map[string]bool{}
	for question, answer := range r.acknowledged.Range {
		if acknowledged++; answers[question.(string)] != answer {
			t.Errorf("%s was acknowledged, and is lost", question)
		}
	}
	for _, entry := range server.Received("tools/call") {
		var params struct{ Arguments json.RawMessage }
		_ = json.Unmarshal(entry.Params, &params) // then it matches no call, which fails below
		args := string(params.Arguments)
		if received[args] || !recorded[args].Executed {
			t.Errorf("the call %s ran twice, or unrecorded", args)
		}
		received[args] = true
	}
	interrupted := 0
	for args, call := range recorded {
		if !call.Success {
			interrupted++
		} else if !received[args] {
			t.Errorf("the call %s is on record as done, and never ran", args)
		}
	}
	t.Logf("seed %d, %d kills: %d turns acknowledged, %d cut short, %d calls ran, %d interrupted", *crashSeed, kills, acknowledged, cut, len(received), interrupted)
	if acknowledged <= crashSessions || cut == 0 || interrupted == 0 {
		t.Error("the kills did not fall among turns and calls, so they prove nothing")
	}
}
