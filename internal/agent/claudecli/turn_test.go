package claudecli_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"spoor/internal/cli/doctor"
	"spoor/internal/config/policy"
	"spoor/internal/door/mcptest"
	"spoor/internal/evidence"
	"spoor/internal/model/modeltest"
	"spoor/internal/record/event"
	"spoor/internal/turn"
)

func TestEveryAttemptIsRecordedOnceInTheModelsOrder(t *testing.T) {
	l := realLab(t)
	l.sections["tools"] = object{"deny": []string{"kit__write_file"}}
	l.defaults["maxCallsPerStep"] = 6
	kit := l.serve(mcptest.Options{}, nil)
	many := read.And("Bash", `{"command":"true"}`).And(prefix+"kit__write_file", `{}`).And(prefix+"kit__add", `{"a":1,"b":2}`).
		And(prefix+readFile, `{}`).And(prefix+"devbench__list_files", `{}`).And(prefix+"kit__add", `{"a":3,"b":4}`)
	result := l.ask(turn.Request{}, many, answer)
	l.wantCalls(result, readFile+" ok", "Bash unknown_tool", "kit__write_file denied", "kit__add ok",
		readFile+" invalid_arguments", "devbench__list_files ok", "kit__add denied")
	l.equal("what reached the server", kit.Calls(), []string{"add"})
	l.equal("what the CLI's own listings reached", len(kit.Received("prompts/list"))+len(kit.Received("resources/list")), 0)
	l.equal("verdict", result.Verdict, evidence.Verified)
	l.equal("requests", result.Usage.Requests, 2)
	l.equal("output tokens", result.Usage.OutputTokens, 71+1+len(proof)/4)
	l.equal("input tokens", result.Usage.InputTokens, len(l.api.Requests()[0].Body)/4+len(l.last().Body)/4)
}

func TestASendersOwnServerIsNotOffered(t *testing.T) {
	l := realLab(t)
	l.sections["gateway"] = object{"auth": object{"senders": object{"ann": object{"token": "ann-token-0123456789abcdef"}}}}
	kit := l.serve(mcptest.Options{}, object{"senders": object{"ann": object{}}})
	result := l.ask(turn.Request{Principal: policy.Sender("ann")}, read.And(prefix+"kit__add", `{"a":1,"b":2}`), answer)
	l.wantCalls(result, readFile+" ok", "kit__add denied")
	l.lacks(strings.Join(l.last().Tools, " "), "kit__")
	l.equal("what reached the server", len(kit.Calls()), 0)
}

func TestARejectedDraftIsRepairedInTheSameCLISession(t *testing.T) {
	l := realLab(t)
	result := l.ask(turn.Request{}, answer, read, answer)
	l.equal("outcome", fmt.Sprint(result.Verdict, result.Repairs), "verified1")
	l.equal("times that the question was sent", strings.Count(l.last().Text(), question), 1)
	l.lacks(l.last().Text(), "(no content)", "No response requested")
	l.equal("transcripts", len(l.transcripts()), 1)
	l.wantResets()
}

func TestTheStepLimitEndsWithOneRequestWithoutTools(t *testing.T) {
	l := realLab(t)
	result := l.ask(turn.Request{MaxSteps: 2}, modeltest.Call(prefix+"devbench__list_files", `{}`), read, answer)
	l.equal("outcome", fmt.Sprint(result.Stop, " ", result.Verdict, " ", len(l.api.Requests())), "step_limit verified 3")
	l.equal("tools", len(l.last().Tools), 0)
	l.contains(l.last().Text(), "TIMEOUT = 30", "No more tool calls")
	l.lacks(l.last().Text(), "(no content)", "No response requested")
	l.wantResets()
}

func TestALoopEndsWithinEightRequests(t *testing.T) {
	for name, repeated := range map[string]modeltest.Reply{"through the door": read, "that the CLI rejects": modeltest.Call("Bash", `{}`)} {
		t.Run(name, func(t *testing.T) {
			l := realLab(t)
			// The CLI does not wait for Spoor after a call that it rejects, so the model does, or the count would depend on the machine's load.
			var recorded atomic.Int64
			l.watch = func(e event.Event, _ func()) {
				if _, isResult := e.Data.(*event.ToolResult); isResult {
					recorded.Add(1)
				}
			}
			result := l.ask(turn.Request{}, modeltest.Func(func(request modeltest.Request) modeltest.Reply {
				given := slices.DeleteFunc(slices.Clone(request.Messages), func(m modeltest.Message) bool { return m.Role != "tool" })
				for recorded.Load() < int64(len(given)) && t.Context().Err() == nil {
					time.Sleep(time.Millisecond)
				}
				return repeated
			}))
			l.equal("outcome", fmt.Sprint(result.Stop, " ", result.OK), "loop false")
			l.equal("tools", len(l.last().Tools), 0)
			l.equal("the closing request's call", result.Calls[len(result.Calls)-1].Error, event.Denied)
			if count := len(l.api.Requests()); count > 8 {
				t.Errorf("it took %d requests", count)
			}
		})
	}
}

func TestAStepIsOneRequestAndItsCalls(t *testing.T) {
	l := realLab(t)
	result := l.ask(turn.Request{OneStep: true}, read)
	l.equal("outcome", fmt.Sprint(result.Stop, " ", result.OK, " ", len(l.api.Requests())), "step true 1")
	l.wantCalls(result, readFile+" ok")
}

func TestAStoppedCallIsNotRunAgainAndTheSessionGoesOn(t *testing.T) {
	l := realLab(t)
	kit := l.serve(mcptest.Options{}, nil)
	l.watch = func(e event.Event, cancel func()) {
		if e.Data.Type() == event.TypeToolCall {
			go func() {
				for len(kit.Calls()) == 0 && t.Context().Err() == nil {
					time.Sleep(10 * time.Millisecond)
				}
				cancel()
			}()
		}
	}
	result := l.chat("Remember marmalade.", modeltest.Call(prefix+"kit__sleep", `{"seconds":600}`).And(prefix+"kit__add", `{"a":1,"b":2}`))
	l.equal("stop", result.Stop, event.StopCancelled)
	l.wantCalls(result, "kit__sleep interrupted", "kit__add unavailable")

	l.watch = nil
	l.chat("And now?", modeltest.Say("Fine."))
	l.contains(l.last().Text(), "marmalade", "outcome is unknown")
	l.equal("what reached the server", kit.Calls(), []string{"sleep"})
	l.wantResets("interrupted")
}

func TestATimeLimitEndsASilentModel(t *testing.T) {
	l := realLab(t)
	result := l.ask(turn.Request{Timeout: new(2 * time.Second)}, modeltest.Reply{Text: "late", DelayMs: 600_000})
	l.equal("stop", result.Stop, event.StopTimeout)
}

func TestTheLargestResultReachesTheModelAsRecorded(t *testing.T) {
	l := realLab(t)
	l.serve(mcptest.Options{Root: l.project}, nil)
	l.write("project/big.txt", strings.Repeat("abcdefghi\n", 30_000))
	result := l.chat(question, modeltest.Call(prefix+"kit__read_file", `{"path":"big.txt"}`), modeltest.Say("Long."))
	if shown := result.Calls[0].Observation; len(shown) < 40_000 || !strings.Contains(l.last().Text(), shown) {
		t.Errorf("the model was not given the %d bytes that are recorded", len(shown))
	}
	l.wantResets()
}

func TestAReplyInSeveralMessagesIsOneAnswer(t *testing.T) {
	l := realLab(t)
	result := l.ask(turn.Request{}, read, modeltest.Reply{Text: proof[:17], Length: true}, modeltest.Say(proof[17:]))
	l.equal("answer", result.Answer, proof)
	l.equal("requests", result.Usage.Requests, 3)
}

func TestACutStreamRunsEachWholeCallOnce(t *testing.T) {
	l := realLab(t)
	cut := read
	cut.Cut = true
	result := l.ask(turn.Request{}, cut, answer)
	l.wantCalls(result, readFile+" ok")
	l.equal("answer", result.Answer, proof)
}

func TestFailuresOfTheModelFailTheTurn(t *testing.T) {
	for name, c := range map[string]struct {
		reply modeltest.Reply
		words string
	}{
		"a refused key":  {modeltest.Fail(401, "invalid key"), "claude auth login"},
		"no such model":  {modeltest.Fail(404, "no such model"), "Check the model's name"},
		"an empty reply": {modeltest.Say(""), "reply was empty"},
	} {
		t.Run(name, func(t *testing.T) {
			l := realLab(t)
			result, err := l.try(turn.Request{}, c.reply)
			l.contains(fmt.Sprint(err), c.words)
			l.equal("failure", string(result.Error.Type)+" "+result.Answer, "model ")
		})
	}
}

func TestAToolThatTheCLIDropsFailsTheTurnBeforeAnyRequest(t *testing.T) {
	l := realLab(t)
	l.serve(mcptest.Options{Schemas: map[string]json.RawMessage{"odd": json.RawMessage(`{"type":"object","properties":{"путь":{"type":"string"}}}`)}}, nil)
	_, err := l.try(turn.Request{}, answer)
	l.contains(fmt.Sprint(err), "lacks the tools kit__odd", "tools.deny")
	l.equal("requests", len(l.api.Requests()), 0)
}

func TestASideQuestionHasNoToolsAndLeavesNothing(t *testing.T) {
	l := realLab(t)
	l.runtime["nativeTools"] = []string{"Read"}
	l.configure()
	alone := l.ask(turn.Request{Side: true}, modeltest.Say("Four."))
	l.equal("isolated", fmt.Sprint(alone.Answer, len(l.last().Tools), len(l.transcripts())), "Four.0 0")

	l.chat("Remember marmalade.", modeltest.Say("Noted."))
	l.ask(turn.Request{Side: true, Session: "s", Question: "By the way, quince?"}, modeltest.Say("Jam."))
	l.contains(l.last().Text(), "marmalade", "quince")
	l.equal("side", fmt.Sprint(len(l.last().Tools), len(l.transcripts())), "0 1")

	l.chat("And now?")
	l.lacks(l.last().Text(), "quince")
	l.wantResets()
}

func TestAChildsReportCausesNoReset(t *testing.T) {
	l := realLab(t)
	l.sections["tools"] = object{"alsoAllow": []string{"sessions_spawn"}}
	l.configure()
	l.chat("Delegate it.", modeltest.Func(func(request modeltest.Request) modeltest.Reply {
		text, hasResult := request.Text(), slices.ContainsFunc(request.Messages, func(m modeltest.Message) bool { return m.Role == "tool" })
		switch {
		case !strings.Contains(text, "Delegate it.") && !hasResult:
			return read
		case !strings.Contains(text, "Delegate it."), strings.Contains(text, "TIMEOUT = 30"):
			return answer
		case !hasResult:
			return modeltest.Call(prefix+"sessions_spawn", `{"task":"Find the timeout."}`)
		}
		return modeltest.Say("Started.")
	}))
	l.contains(l.last().Text(), "Delegate it.", "Started.", "TIMEOUT = 30")
	l.equal("transcripts", len(l.transcripts()), 2)
	l.wantResets()

	l.must(l.host.Delete(t.Context(), "s", nil))
	l.equal("transcripts after deleting", len(l.transcripts()), 0)
}

func TestDoctorReportsTheVersionAndTheLogin(t *testing.T) {
	l := realLab(t)
	report := func() string {
		findings, err := doctor.Examine(t.Context(), l.host.Host, doctor.Options{Root: l.project})
		l.must(err)
		return encode(findings)
	}
	l.contains(report(), `"level":"ok","message":"version 2.`, "logged in (api_key)")
	delete(l.env, "ANTHROPIC_API_KEY")
	l.configure()
	l.contains(report(), "is not logged in")
	_, err := l.try(turn.Request{})
	l.contains(fmt.Sprint(err), "claude auth login")
	l.equal("requests", len(l.api.Requests()), 0)
}

func TestArgumentsThatAreNotJSONAreAFailedCall(t *testing.T) {
	l := realLab(t)
	result := l.ask(turn.Request{}, modeltest.Call(prefix+readFile, `{"path": config`), read, answer)
	l.wantCalls(result, readFile+" invalid_arguments", readFile+" ok")
}

func TestTheModelIsToldOnceThatItRepeatsItself(t *testing.T) {
	l := realLab(t)
	l.equal("verdict", l.ask(turn.Request{}, read, read, answer).Verdict, evidence.Verified)
	l.equal("notices", strings.Count(l.last().Text(), "You have already seen this result"), 1)
	l.wantResets()
}

func TestAFallbackFromTheCLIHasTheSendersOwnServers(t *testing.T) {
	l := newLab(t, "/bin/false")
	l.defaults["model"] = object{"primary": claude, "fallbacks": []string{"ollama/" + modeltest.Model}}
	l.sections["gateway"] = object{"auth": object{"senders": object{"ann": object{"token": "ann-token-0123456789abcdef"}}}}
	l.serve(mcptest.Options{}, object{"senders": object{"ann": object{}}})
	request := turn.Request{Principal: policy.Sender("ann"), Require: evidence.RequireNone, ToolMode: "native"}
	l.wantCalls(l.ask(request, modeltest.Call("kit__add", `{"a":1,"b":2}`), modeltest.Say("3")), "kit__add ok")
}
