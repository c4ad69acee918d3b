package gateway

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door/mcptest"
	"spoor/internal/lib/fail"
	"spoor/internal/model/modeltest"
	"spoor/internal/record/event"
)

func TestForeignHostsAndOriginsAreRefusedEvenWithTheToken(t *testing.T) {
	r := newRig(t, `gateway: {allowedHosts: ["spoor.test"], auth: {token: "`+owner+`"}}`)
	port := r.url[strings.LastIndex(r.url, ":"):]
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Host", "localhost" + port, 200}, {"Host", "[::1]" + port, 200}, {"Host", "Spoor.test", 200},
		{"Host", "other.test" + port, 403}, {"Host", "localhost.other.test", 403}, {"Host", "192.0.2.1" + port, 403},
		{"Origin", r.url, 200}, {"Origin", "http://localhost" + port, 200}, {"Origin", "https://spoor.test", 200},
		{"Origin", "http://other.test", 403}, {"Origin", "null", 403}, {"Origin", "http://127.0.0.1:1", 403},
	} {
		for _, operation := range []string{"GET /v1/sessions", "GET /healthz"} {
			if got := r.send(owner, operation, "", c.header, c.value).status; got != c.status {
				t.Errorf("%s with %s %s: %d, want %d", operation, c.header, c.value, got, c.status)
			}
		}
	}
}

func TestAGatewayThatIsOpenToOthersTakesAnyAddressButNoStrangeName(t *testing.T) {
	open := &Gateway{host: newRig(t, "").host, local: false}
	for name, own := range map[string]bool{"192.0.2.1": true, "2001:db8::1": true, "localhost": true, "other.test": false, "": false} {
		if open.isOwnName(name) != own {
			t.Errorf("%q: want %v", name, own)
		}
	}
}

func TestTokensFollowTheConfig(t *testing.T) {
	r := newRig(t, "")
	r.send(bo, "GET /v1/agents", "").is(200)
	r.configure(`gateway: {auth: {token: "the-next-token", senders: {ann: {token: "` + ann + `"}}}}`)
	for token, status := range map[string]int{owner: 401, bo: 401, ann: 200, "the-next-token": 200} {
		r.send(token, "GET /v1/agents", "").is(status)
	}
}

func TestAnUnsetOrMissingTokenOpensNothing(t *testing.T) {
	r := newRig(t, "")
	for _, auth := range []string{`token: "${SPOOR_UNSET}"`, `token: ""`, `senders: {ann: {token: "${SPOOR_UNSET}"}}`} {
		r.configure(`gateway: {auth: {` + auth + `}}`)
		for _, header := range []string{"Bearer ${SPOOR_UNSET}", "Bearer ", "Bearer", "Bearer " + owner} {
			r.send("", "GET /v1/agents", "", "Authorization", header).is(401)
		}
	}
	if !r.operations.has("SPOOR_UNSET is not set") {
		t.Error("the log does not say why nobody can come in")
	}
}

func TestMistakesInTheGatewaysConfigAreNamed(t *testing.T) {
	for settings, want := range map[string]string{
		`bind: "tailnet"`:                                            "not an address",
		`allowedHosts: ["http://a.test"]`:                            "one bare name",
		`auth: {token: "two words"}`:                                 "without spaces",
		`auth: {senders: {ann: {}}}`:                                 "needs a token",
		`auth: {senders: {"a:b": {token: "one"}}}`:                   "a sender's name",
		`auth: {token: "one", senders: {ann: {token: "one"}}}`:       "also the token of the owner",
		`auth: {senders: {ann: {token: "one"}, bo: {token: "one"}}}`: "also the token of ann",
	} {
		_, err := config.Parse(config.Location{Home: t.TempDir(), Path: "spoor.json"}, []byte("{gateway: {"+settings+"}}"), os.Getenv)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", settings, err, want)
		}
	}
}

func TestTheGeneratedTokenIsPrivateLastingAndSecret(t *testing.T) {
	r := newRig(t, "")
	path := config.TokenPath(r.home)
	must(0, GenerateToken(r.home))
	token := strings.TrimSpace(string(must(os.ReadFile(path))))
	must(0, os.Chmod(path, 0o644))
	must(0, GenerateToken(r.home))
	if runtime.GOOS != "windows" && fileMode(path) != 0o600 {
		t.Errorf("mode %v", fileMode(path))
	}
	r.configure(`gateway: {}`)
	r.save(filepath.Join(r.root, "config.py"), "TOKEN = '"+token+"'\n")
	r.ask(token, `{"message": "Is it `+token+`?"}`).is(200).says("[redacted]").omits(token)
	if strings.Contains(r.lastPrompt(), token) || r.operations.has(token) {
		t.Error("the token reached the model or the log")
	}
}

func TestSendersHaveSessionsOfTheirOwnUnderTheSameKey(t *testing.T) {
	r := newRig(t, "")
	r.ask(ann, `{"message": "A private matter", "session": "s"}`).is(200, "session", "s", "root", "")
	for _, token := range []string{bo, owner} {
		for _, operation := range []string{"GET /v1/sessions/s", "GET /v1/sessions/s/calls", "GET /v1/sessions/s/events", "POST /v1/sessions/s/cancel"} {
			r.send(token, operation, "").is(404)
		}
		r.ask(token, `{"message": "Go on", "session": "s", "side": true}`).is(404)
		if r.ask(token, `{"message": "Go on", "session": "s"}`).is(200, "session", "s"); strings.Contains(r.lastPrompt(), "private") {
			t.Error("a sender's session was continued by someone else")
		}
	}
	r.send(bo, "GET /v1/sessions/sender:ann:s", "").is(404)
	r.send(bo, "GET /v1/sessions?q=private", "").is(200, "count", "0")
	r.send(ann, "GET /v1/sessions", "").is(200, "count", "1", "sessions.0.key", "s")
	r.send(owner, "GET /v1/sessions?q=private", "").is(200, "sessions.0.key", "sender:ann:s", "sessions.0.sender", "ann")
	r.ask(owner, `{"message": "Go on", "session": "sender:bo:squatted"}`).is(400)
	r.send(ann, "GET /metrics", "").is(403)
}

func TestSendersSeeNoPathOrFaultOfTheOwners(t *testing.T) {
	r := newRig(t, `mcp: {servers: {devbench: {builtin: "devbench"}, gone: {command: "/opt/private-place/server"}}}`)
	private := []string{r.root, r.home, r.model.URL, "private-place", senderMark + "ann"}
	r.ask(owner, question).says("private-place")
	r.ask(ann, `{"message": "Where?", "session": "s"}`).is(200, "warnings.0", "MCP server gone is unavailable").omits(private...)
	r.send(ann, "POST /v1/turns", `{"message": "Again?", "session": "s"}`, "Accept", "text/event-stream").says("evidence.rechecked").omits(private...)
	r.model.Script(modeltest.Fail(400, "cannot load /opt/private-place/weights"))
	r.save(filepath.Join(r.home, "spoor.json"), "{ tools: ")
	r.ask(ann, `{"message": "Where?", "session": "s"}`).is(200, "error.type", "model").omits(private...)
	for _, path := range []string{"/v1/sessions", "/v1/sessions/s", "/v1/sessions/s/events", "/v1/tools", "/v1/agents"} {
		r.send(ann, "GET "+path, "").is(200).omits(private...)
	}
	must(0, os.RemoveAll(r.root))
	r.ask(ann, question).is(500).omits(private...)
}

func TestASenderSeesTheirAttachmentsAndSearches(t *testing.T) {
	r := newRig(t, "")
	r.model.Script(modeltest.Call("devbench__search_code", `{"query":"redis_pool"}`), modeltest.Say("NOT FOUND"))
	r.ask(ann, `{"message": "Why?", "session": "s", "attachments": [{"name": "trace", "text": "ATTACHED"}]}`).
		is(200, "question", "Why?", "attachments.0.name", "trace", "searches.0.query", "redis_pool", "searches.0.path", ".").omits(r.root)
	r.send(ann, "GET /v1/sessions/s/events", "").says("ATTACHED").says("hidden files")
	for _, refused := range []string{`{"text": "x"}`, `{"name": "a", "text": "\u0000"}`, `{"name": "a", "text": "` + strings.Repeat("x", 256<<10+1) + `"}`} {
		r.send(ann, "POST /v1/turns", `{"message": "Why?", "attachments": [`+refused+`]}`).is(400).says("attachment")
	}
}

func TestSendersUseOnlyTheirAgentsAndTheOwnersLimits(t *testing.T) {
	configure := func(agents string) string {
		return `agents: {defaults: {maxSteps: 3}, entries: {main: {}, docs: {}, ops: {}}},
			gateway: {auth: {token: "` + owner + `", senders: {ann: {token: "` + ann + `", agents: ` + agents + `}, bo: {token: "` + bo + `"}}}}`
	}
	r := newRig(t, configure(`["docs", "ops"]`))
	r.ask(bo, question).is(200, "agent", "main")
	r.ask(ann, question).is(200, "agent", "docs")
	r.send(ann, "GET /v1/models", "").is(200, "data.#", "2").omits("main")
	for _, agent := range []string{"main", "nobody"} {
		r.ask(ann, `{"message": "Where?", "agent": "`+agent+`"}`).is(403)
		r.send(ann, "GET /v1/tools?agent="+agent, "").is(403)
		r.send(ann, "POST /mcp?agent="+agent, "{}").is(403)
		r.send(ann, "POST /tools/invoke", `{"tool": "devbench__list_files", "agentId": "`+agent+`"}`).is(403)
		r.send(ann, "POST /v1/chat/completions", strings.Replace(chatQuestion, "main", agent, 1)).is(403)
	}
	r.ask(ann, `{"message": "Where?", "model": "ollama/other"}`).is(403)
	r.ask(ann, `{"message": "Where?", "agent": "ops", "session": "s", "maxSteps": 500}`).is(200)
	r.send(ann, "GET /v1/sessions/s/events", "").is(200, "events.1.data.maxSteps", "3")
	r.ask(ann, `{"message": "And?", "session": "s"}`).is(200, "agent", "ops")
	r.configure(configure(`["docs"]`))
	r.ask(ann, `{"message": "And?", "session": "s"}`).is(403)
}

func TestASendersServerAndRulesAreTheirsAlone(t *testing.T) {
	mail := mcptest.New(t, mcptest.Options{})
	r := newRig(t, fmt.Sprintf(`tools: {toolsBySender: {bo: {deny: ["devbench__read_file"]}}},
		mcp: {servers: {devbench: {builtin: "devbench"}, mail: {%s, senders: {ann: {env: {MAILBOX: "box-a"}}}}}}`, launchKeys(mail)))
	r.send(ann, "POST /tools/invoke", `{"tool": "mail__environment"}`).is(200).says("box-a")
	for _, token := range []string{bo, owner} {
		r.send(token, "POST /tools/invoke", `{"tool": "mail__environment"}`).is(403)
		r.send(token, "GET /v1/tools", "").omits("mail__")
	}
	r.send(bo, "POST /tools/invoke", readConfig).is(403)
	r.send(bo, "GET /v1/tools", "").is(200, "servers.#", "1", "tools.#", "2").omits("devbench__read_file", "toolsBySender")
	if calls := mail.Calls(); len(calls) != 1 {
		t.Errorf("the server got %q", calls)
	}
}

func TestRemovingASenderStopsTheirTurnBeforeItsNextCall(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{})
	servers := "mcp: {servers: {lab: {" + launchKeys(server) + "}}}"
	r := newRig(t, servers)
	r.model.Script(modeltest.Func(func(modeltest.Request) modeltest.Reply {
		r.configure(servers + `, gateway: {auth: {token: "` + owner + `"}}`)
		return modeltest.Call("lab__add", `{"a":1,"b":2}`)
	}))
	if r.ask(ann, question).is(200, "stop", "cancelled"); len(server.Calls()) > 0 {
		t.Error("the call was made")
	}
}

func TestASendersChildrenStopWhenTheSenderLosesAccess(t *testing.T) {
	for name, senders := range map[string]string{
		"removed":             ``,
		"given a new token":   `ann: {token: "another-0123456789", agents: ["main", "docs"]}`,
		"without their agent": `ann: {token: "` + ann + `", agents: ["docs"]}`,
	} {
		t.Run(name, func(t *testing.T) {
			server := mcptest.New(t, mcptest.Options{})
			settings := func(senders string) string {
				return `mcp: {servers: {lab: {` + launchKeys(server) + `}}}, tools: {alsoAllow: ["sessions_spawn"]},
					agents: {entries: {docs: {}, main: {subagents: {allowAgents: ["docs"]}}}},
					gateway: {auth: {token: "` + owner + `", senders: {` + senders + `}}}`
			}
			r, edited := newRig(t, settings(`ann: {token: "`+ann+`", agents: ["main", "docs"]}`)), make(chan struct{})
			r.model.Script(modeltest.Func(func(request modeltest.Request) modeltest.Reply {
				if !strings.Contains(request.Text(), "Where?") {
					<-edited
					return modeltest.Call("lab__add", `{"a":1,"b":2}`)
				} else if request.Last().Role == "tool" {
					return modeltest.Say("Waiting.")
				}
				return modeltest.Call("sessions_spawn", `{"task":"Add","agentId":"docs"}`)
			}))
			r.ask(ann, onSession).is(200, "answer", "Waiting.")
			r.waitForModel(3)
			r.configure(settings(senders))
			close(edited)
			r.waitFor("the child's end", func() bool {
				return strings.Contains(r.send(owner, "GET /v1/sessions/sender:ann:s/events", "").body, "child.reported")
			})
			r.send(owner, "GET /v1/sessions/sender:ann:s", "").is(200, "turns.#", "1")
			if len(server.Calls()) > 0 || len(r.model.Requests()) != 3 {
				t.Errorf("the calls were %q, after %d requests", server.Calls(), len(r.model.Requests()))
			}
		})
	}
}

func TestSendersSeeNoCauseOfAFallbackOrOfAChildsFailure(t *testing.T) {
	r := newRig(t, `tools: {alsoAllow: ["sessions_spawn"]}, agents: {defaults: {evidence: {require: "none"}, model: {primary: "ollama/absent", fallbacks: ["ollama/scripted"]}}}`)
	r.model.Script(modeltest.Func(func(request modeltest.Request) modeltest.Reply {
		if !strings.Contains(request.Text(), "Where?") {
			return modeltest.Fail(400, "cannot load /opt/private-place/weights")
		} else if strings.Contains(request.Text(), "accepted") {
			return modeltest.Say("Waiting.")
		}
		return modeltest.Call("sessions_spawn", `{"task":"Look"}`)
	}))
	r.ask(ann, `{"message": "Where?", "session": "s", "waitForChildren": true}`).is(200)
	r.send(ann, "GET /v1/sessions/s/events", "").says("ollama/absent failed").says("status error").omits("failed: ", "private-place")
	r.send(owner, "GET /v1/sessions/sender:ann:s/events", "").says("ollama/absent failed: ")
	if shown := (caller{Principal: policy.Sender("ann")}).data(&event.RuntimeSession{Folder: r.home}); shown.(*event.RuntimeSession).Folder != "" {
		t.Errorf("a sender is shown %+v", shown)
	}
}

func TestEditsApplyWithinATurnAndABrokenOneIsReported(t *testing.T) {
	r := newRig(t, "")
	r.model.Script(modeltest.Call("devbench__list_files", `{}`), modeltest.Func(func(modeltest.Request) modeltest.Reply {
		r.configure(`tools: {deny: ["devbench__read_file"]}`)
		return modeltest.Call("devbench__read_file", `{"path":"config.py"}`)
	}), modeltest.Say("NOT FOUND"))
	r.ask(owner, question).is(200, "calls.0.success", "true", "calls.1.error", "denied")
	r.configure(`tools: {`)
	r.ask(owner, question).is(200).says("last edit is broken")
	r.send(owner, "GET /v1/tools", "").is(200, "tools.1.name", "devbench__read_file", "tools.1.offered", "false").says("tools.deny")
	r.send(owner, "GET /metrics", "").says("\nspoor_config_broken 1\n")
	r.waitFor("the log to say so", func() bool { return r.operations.has("last edit is broken") })
}

func TestASenderSeesNothingThatIsNotListed(t *testing.T) {
	const private = "/home/owner/private"
	sender := caller{Principal: policy.Sender("ann")}
	for _, data := range []event.Data{
		&event.Unknown{Kind: "added.later", Body: []byte(`{"path":"` + private + `"}`)},
		&event.TurnEnded{Warnings: []string{"in any wording: " + private}, Error: &fail.Error{Type: "added_later", Message: private}},
		&event.Trimmed{Children: []event.ChildSpawned{{Ancestors: []event.Ancestor{{Workspace: private}}}}},
	} {
		for who, sees := range map[caller]bool{sender: false, {}: false, {Principal: policy.Owner()}: true} {
			if text := must(json.Marshal(who.data(data))); strings.Contains(string(text), private) != sees {
				t.Errorf("%+v is shown %s", who.Principal, text)
			}
		}
	}
}
