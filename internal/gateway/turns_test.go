package gateway

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"spoor/internal/config/policy"
	"spoor/internal/door/mcptest"
	"spoor/internal/gateway/api"
	"spoor/internal/model/modeltest"
	"spoor/internal/record/event"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

const (
	onSession = `{"message": "Where?", "session": "s"}`
	asStream  = "text/event-stream"
)

func TestATurnIsReturnedWhateverBecomesOfIt(t *testing.T) {
	r := newRig(t, "")
	r.ask(owner, question).is(200, "ok", "true", "verdict", "verified", "citations.0.text", "TIMEOUT = 30", "root", r.root)
	r.ask(owner, `{"message": "Where?", "step": true}`).is(200, "stop", "step", "calls.#", "1")
	r.ask(owner, `{"message": "Where?", "tools": []}`).is(200, "ok", "false", "calls.0.error", "denied")
	r.model.Script(modeltest.Say("Somewhere."))
	r.ask(owner, `{"message": "Where?", "defaultRequire": "none"}`).is(200, "ok", "true", "verdict", "unverified")
	r.ask(owner, `{"message": "Where?", "side": true}`).is(200, "session", "", "answer", "Somewhere.")
	r.model.Script(modeltest.Reply{Text: "Late.", DelayMs: 60_000})
	r.ask(owner, `{"message": "Where?", "timeoutSeconds": 0.05}`).is(200, "stop", "timeout")
	r.model.Script(modeltest.Fail(400, "no"))
	r.ask(owner, question).is(200, "ok", "false", "error.type", "model")
	r.send(owner, "GET /metrics", "").says(`spoor_turns_total{stop="answered",verdict="verified"} 1`).
		says(`spoor_turn_duration_seconds_count 7`).says(`spoor_http_requests_total{route="POST /v1/turns",status="200"}`)
}

func TestAStreamHasTheRecordsEventsAndThenTheTurn(t *testing.T) {
	r := newRig(t, "")
	sent := r.send(owner, "POST /v1/turns", onSession, "Accept", asStream).sent()
	recorded := r.send(owner, "GET /v1/sessions/s/events", "").is(200, "events.#", fmt.Sprint(len(sent)-1))
	for i, e := range sent[:len(sent)-1] {
		if e.LastEventID != fmt.Sprint(i+1) || e.Type != r.dataOf(e).at("type") || !strings.Contains(recorded.body, e.Data) {
			t.Errorf("event %d is not the record's: %+v", i+1, e)
		}
	}
	r.dataOf(sent[len(sent)-1]).is(200, "verdict", "verified", "session", "s")
	r.send(owner, "GET /v1/sessions/s/events?after=2&limit=3", "").is(200, "events.#", "3", "events.0.seq", "3", "hasMore", "true")
	r.send(owner, "POST /v1/turns", `{"message": "a", "model": "ollama/absent"}`, "Accept", asStream).is(502)
}

func TestAStreamedTurnOutlivesItsClientAndIsResumedByNumber(t *testing.T) {
	r := newRig(t, "")
	release := r.hold()
	first := must(r.open(t.Context(), owner, "POST /v1/turns", onSession, "Accept", asStream)) //nolint:bodyclose // it is, below
	var ids, types []string
	for e := range readSent(first.Body) {
		if ids = append(ids, e.LastEventID); len(ids) == 2 {
			break
		}
	}
	first.Body.Close()
	r.send(owner, "GET /v1/sessions/s", "").is(200, "running", "true")
	second := must(r.open(t.Context(), owner, "GET /v1/sessions/s/events", "", "Accept", asStream, "Last-Event-ID", "2")) //nolint:bodyclose // it is, below
	defer second.Body.Close()
	release()
	for e := range readSent(second.Body) {
		if types = append(types, e.Type); e.Type != "idle" {
			ids = append(ids, e.LastEventID)
		}
	}
	for i, id := range ids {
		if id != fmt.Sprint(i+1) {
			t.Fatalf("events were lost or repeated: %q", ids)
		}
	}
	if !slices.Equal(types[len(types)-2:], []string{"turn.ended", "idle"}) {
		t.Errorf("the stream had %q", types)
	}
	r.send(owner, "GET /v1/sessions/s", "").is(200, "turns.0.verdict", "verified")
}

func TestATurnOfAnotherProcessIsWaitedForAndFollowed(t *testing.T) {
	r := newRig(t, "")
	release, other, ended := r.hold(), r.newScheduler(), make(chan error)
	defer other.Close()
	go func() {
		_, err := other.Ask(t.Context(), scheduler.Request{Request: turn.Request{Question: "The first", Session: "s", Root: r.root, Principal: policy.Owner()}})
		ended <- err
	}()
	r.waitForModel(1)
	follower := must(r.open(t.Context(), owner, "GET /v1/sessions/s/events", "", "Accept", asStream)) //nolint:bodyclose // it is, below
	defer follower.Body.Close()
	second := must(r.open(t.Context(), owner, "POST /v1/turns", onSession, "Accept", asStream)) //nolint:bodyclose // it is, below
	defer second.Body.Close()
	release()
	must(0, <-ended)
	if sent := slices.Collect(readSent(second.Body)); sent[0].Type != "waiting" || !strings.Contains(r.lastPrompt(), "The first") {
		t.Errorf("the second turn did not wait: %+v", sent[0])
	}
	turns := 0
	for e := range readSent(follower.Body) {
		if e.Type == "turn.ended" {
			turns++
		}
	}
	if turns != 2 {
		t.Errorf("the follower saw %d turns end", turns)
	}
}

func TestAJSONTurnIsCancelledWhenItsClientGoes(t *testing.T) {
	r := newRig(t, "")
	r.hold()
	conn := r.dial(fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(onSession), onSession))
	r.waitForModel(1)
	conn.Close()
	r.waitForJobs(0)
	r.send(owner, "GET /v1/sessions/s", "").is(200, "running", "false", "turns.0.stop", "cancelled", "turns.0.warnings.#", "0")
}

func TestAClientThatDoesNotReadHoldsNoTurnUp(t *testing.T) {
	r := newRig(t, "")
	var script []modeltest.Step
	for i := range 10 {
		call := object{"function": object{"name": "devbench__search_code", "arguments": object{"query": fmt.Sprint("word", i)}}}
		message := object{"thinking": strings.Repeat("more than a socket holds ", 40_000), "tool_calls": []object{call}}
		script = append(script, modeltest.Reply{Body: string(must(json.Marshal(object{"message": message, "done": true}))) + "\n"})
	}
	r.model.Script(append(script, modeltest.Say("NOT FOUND"))...)
	conn := r.dial(fmt.Sprintf("Accept: %s\r\nContent-Length: %d\r\n\r\n%s", asStream, len(onSession), onSession))
	defer conn.Close()
	r.waitForModel(1)
	r.waitForJobs(0)
	r.send(owner, "GET /v1/sessions", "").is(200, "sessions.0.verdict", "not_found")
	r.send(owner, "GET /metrics", "").omits(`route="POST /v1/turns"`) // its handler is still stuck in a write
}

func TestCancellingStopsOneRequestOrAllOfASession(t *testing.T) {
	r := newRig(t, "")
	r.hold()
	running := r.askLater(ann, onSession)
	r.waitForModel(1)
	queued := r.askLater(ann, onSession, api.RequestHeader, "second")
	r.waitForJobs(2)
	r.send(ann, "POST /v1/sessions/s/cancel?request=second", "").is(200, "cancelled", "1")
	(<-queued).is(409, "error.type", "cancelled")
	r.send(ann, "POST /v1/sessions/s/cancel", "").is(200, "cancelled", "1")
	(<-running).is(200, "stop", "cancelled")
	r.send(ann, "POST /v1/sessions/s/cancel", "").is(200, "cancelled", "0")
}

func TestAFullQueueIs429AndWhatWasLetInFinishes(t *testing.T) {
	r := newRig(t, "", func(g *Gateway) { g.scheduler.Limits = scheduler.Limits{Total: 5, PerSender: 2, PerSession: 2} })
	release := r.hold()
	var admitted []<-chan answer
	fill := func(token, body string, count int) {
		for range count {
			admitted = append(admitted, r.askLater(token, body))
		}
		r.waitForJobs(len(admitted))
		if r.ask(token, body).is(429, "error.type", "busy").header.Get("Retry-After") == "" {
			t.Error("no Retry-After")
		}
	}
	fill(owner, onSession, 2)
	fill(ann, question, 2)
	fill(bo, question, 1)
	r.send(owner, "POST /tools/invoke", readConfig).is(429)
	release()
	for _, later := range admitted {
		(<-later).is(200, "verdict", "verified")
	}
	r.ask(owner, onSession).is(200)
}

func TestStoppingLetsATurnFinishAndTakesNoMore(t *testing.T) {
	r := newRig(t, "", func(g *Gateway) { g.grace = time.Minute })
	release := r.hold()
	running := r.askLater(owner, question)
	r.waitForModel(1)
	go r.stop()
	r.waitFor("the gateway to be stopping", r.scheduler.IsStopping)
	r.send("", "GET /readyz", "").is(503, "failing.0", "stopping")
	r.ask(owner, question).is(503)
	release()
	(<-running).is(200, "verdict", "verified")
}

func TestStoppingCancelsATurnThatOutlastsTheGrace(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{})
	r := newRig(t, "mcp: {servers: {lab: {"+launchKeys(server)+"}}}")
	r.model.Script(modeltest.Call("lab__sleep", `{"seconds":600}`))
	running := r.askLater(owner, question)
	r.waitFor("the call", func() bool { return len(server.Calls()) == 1 })
	r.stop()
	(<-running).is(200, "stop", "cancelled", "calls.0.error", "interrupted")
}

func TestASessionGoesOnAfterAResultOrAPromptThatNothingCouldFit(t *testing.T) {
	r := newRig(t, "")
	r.save(filepath.Join(r.root, "big.txt"), strings.Repeat(strings.Repeat("字", 400)+"\n", 2000))
	r.model.Script(modeltest.Call("devbench__read_file", `{"path":"big.txt"}`), modeltest.Fail(400, "the input length exceeds the context length"))
	if r.ask(owner, onSession).is(200, "stop", "error", "calls.0.success", "true"); len(r.model.Requests()) > 10 {
		t.Errorf("it tried %d times", len(r.model.Requests()))
	}
	r.model.Script(modeltest.Func(readThenAnswer))
	r.ask(owner, onSession).is(200, "verdict", "verified")
	r.send(owner, "GET /v1/sessions/s/calls", "").is(200, "#", "2").says("字")
}

func TestSessionsArePagedFilteredAndFoundUnderAnyKey(t *testing.T) {
	r := newRig(t, "")
	keys := []string{"a/b", "..", "逾時 ?#%", "plain"}
	for i, key := range keys {
		r.ask(owner, fmt.Sprintf(`{"message": "Где Таймаут %d?", "session": %q, "tools": %s}`, i, key, []string{`["*"]`, `[]`}[i%2])).is(200)
		r.send(owner, "GET "+api.SessionPath(key), "").is(200, "session", key, "turns.#", "1")
	}
	list := func(query string) answer { return r.send(owner, "GET /v1/sessions?"+query, "") }
	list("limit=3").is(200, "count", "3", "hasMore", "true", "sessions.0.key", "plain")
	list("limit=3&offset=3").is(200, "count", "1", "hasMore", "false", "sessions.0.key", "a/b")
	list("verdict=verified&limit=1").is(200, "hasMore", "true", "sessions.0.key", keys[2])
	list("verdict=verified&offset=1").is(200, "count", "1", "sessions.0.key", keys[0])
	list("q="+url.QueryEscape("таймаут 1")).is(200, "count", "1", "sessions.0.key", keys[1])
	list("stop=error,cancelled").is(200, "count", "0")
	list("stop=answered&verdict=verified").is(200, "count", "2")
	list("stop=ended").is(400, "error.type", "usage")
	list("agent=other").is(200, "count", "0")
}

func TestAChildsReportIsWaitedForOnlyWhenAsked(t *testing.T) {
	r := newRig(t, `tools: {allow: ["devbench__*", "sessions_spawn"]}, agents: {defaults: {evidence: {require: "none"}}}`)
	r.model.Script(modeltest.Func(func(request modeltest.Request) modeltest.Reply {
		switch text := request.Text(); {
		case !strings.Contains(text, "Where?"):
			return readThenAnswer(request)
		case strings.Contains(text, "TIMEOUT"):
			return modeltest.Say(goodAnswer)
		case request.Last().Role == "tool":
			return modeltest.Say("Waiting.")
		}
		return modeltest.Call("sessions_spawn", `{"task":"Find the timeout"}`)
	}))
	r.ask(ann, `{"message": "Where?", "waitForChildren": true}`).is(200, "answer", goodAnswer)
	r.ask(ann, onSession).is(200, "answer", "Waiting.")
	r.waitFor("the report", func() bool { return r.send(ann, "GET /v1/sessions/s", "").at("turns.1.answer") == goodAnswer })
	r.send(ann, "GET /v1/sessions/s/events", "").omits(r.root)
	child := r.send(ann, "GET /v1/sessions?q=s:child:+find", "").omits(senderMark).at("sessions.0.key")
	r.send(ann, "GET "+api.SessionPath(child), "").is(200, "turns.0.verdict", "verified")
}

func TestTheTurnsOfAnotherProcessAreListedAndCancelled(t *testing.T) {
	r := newRig(t, "")
	r.hold()
	other, waiting := r.newScheduler(), make(chan struct{})
	defer other.Close()
	request := scheduler.Request{Request: turn.Request{Question: "Where?", Session: "s", Root: r.root, Principal: policy.Owner()}}
	running := must(other.Submit(t.Context(), request))
	r.waitForModel(1)
	request.Watcher.Waiting = func() { close(waiting) }
	queued := must(other.Submit(t.Context(), request))
	<-waiting
	r.send(owner, "GET /v1/sessions", "").is(200, "sessions.0.running", "true")
	r.send(owner, "POST /v1/sessions/s/cancel", "").is(200, "cancelled", "2")
	for _, job := range []*scheduler.Ticket{running, queued} {
		if <-job.Done; job.Turn.Stop != event.StopCancelled {
			t.Errorf("got %+v", job.Turn)
		}
	}
	r.send(owner, "GET /v1/sessions/s", "").is(200, "running", "false", "turns.#", "1")
	r.send(owner, "GET /v1/sessions", "").is(200, "sessions.0.running", "false")
}

func TestChildrenAndReportsAreCountedAndLogged(t *testing.T) {
	r := newRig(t, `tools: {alsoAllow: ["sessions_spawn"]}, agents: {defaults: {evidence: {require: "none"}}}`)
	r.model.Script(modeltest.Call("sessions_spawn", `{"task":"Look"}`), modeltest.Say("Done."))
	r.ask(owner, `{"message": "Where?", "waitForChildren": true}`).is(200)
	r.send(owner, "GET /metrics", "").says("spoor_turn_duration_seconds_count 3\n").says(`spoor_tool_calls_total{outcome="ok"} 1`)
	if !r.operations.has(":child:") {
		t.Error("the log has no line for the child's turn")
	}
}
