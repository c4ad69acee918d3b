package model_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"spoor/internal/model"
	"spoor/internal/model/modeltest"
	"spoor/internal/model/openai"
)

func TestTextThinkingCallsAndCountsArrive(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s scripted) {
		s.Script(modeltest.Reply{Text: "Читаю 文件.", Thinking: "Which file is it?"}.And("files__read", `{"path":"a","n":9007199254740993}`).And("list", `{}`))
		got := ask(t.Context(), s.open(openai.Options{}), question)
		got.wantText(t, "Читаю 文件.")
		if want := (model.Delta{Text: got.Text, Thinking: "Which file is it?"}); got.streamed != want || got.Thinking != want.Thinking {
			t.Errorf("streamed %+v, and the thinking is %q", got.streamed, got.Thinking)
		}
		if len(got.Calls) != 2 || string(got.Calls[0].Args) != `{"path":"a","n":9007199254740993}` || got.Calls[1].Name != "list" || got.Calls[0].ID == got.Calls[1].ID {
			t.Errorf("the calls are %+v", got.Calls)
		}
		if got.InputTokens == 0 || got.OutputTokens < 20 {
			t.Errorf("counted %d and %d tokens", got.InputTokens, got.OutputTokens)
		}
	})
}

func TestTheWholePromptIsSentTheSameWayEachTime(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s scripted) {
		m := s.open(openai.Options{Params: map[string]any{"top_p": 0.5, "seed": 1, "temperature": 0.25}})
		for range 2 {
			ask(t.Context(), m, answered(model.Call{ID: "c1", Name: "files__read", Args: json.RawMessage(`{}`)}, readTool))
		}
		sent := s.Requests()
		want := []modeltest.Message{{Role: "system", Text: "Be brief."}, {Role: "user", Text: "What is in a.txt?"}, {Role: "assistant"}, {Role: "tool", Text: "marmalade"}}
		if !slices.Equal(sent[0].Messages, want) || !slices.Equal(sent[0].Tools, []string{"files__read"}) || !strings.Contains(string(sent[0].Body), `"temperature":0.25`) {
			t.Errorf("sent %s", sent[0].Body)
		}
		if string(sent[0].Body) != string(sent[1].Body) {
			t.Errorf("the second request differs:\n%s\n%s", sent[0].Body, sent[1].Body)
		}
	})
}

func TestAThoughtInTheTextStreamsAsThinking(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s scripted) {
		m := s.open(openai.Options{})
		for padding := range 8 {
			s.Script(modeltest.Say(strings.Repeat(" ", padding) + "<think>Is 1 < 2?</think>Yes, 1 < 2."))
			got := ask(t.Context(), m, question)
			got.wantText(t, "Yes, 1 < 2.")
			if got.streamed != (model.Delta{Text: got.Text, Thinking: "Is 1 < 2?"}) {
				t.Errorf("streamed %+v", got.streamed)
			}
		}
	})
}

func TestFailuresAreSortedByWhatCanBeDone(t *testing.T) {
	withCall := modeltest.Call("files__read", `{"path":"a"}`)
	cases := []struct {
		reply modeltest.Reply
		kind  model.FaultKind
		words string
	}{
		{modeltest.Fail(429, "slow down"), model.Transient, "slow down"},
		{modeltest.Fail(503, "server busy"), model.Transient, "HTTP 503"},
		{modeltest.Fail(529, "Overloaded"), model.Transient, "Overloaded"},
		{modeltest.Fail(429, "You exceeded your current quota"), model.Refused, "plan"},
		{modeltest.Fail(401, "bad key sk-secret-0123456789"), model.Refused, "bad key [hidden]"},
		{modeltest.Fail(404, "no such model"), model.Missing, "model"},
		{modeltest.Fail(400, "the input length exceeds the context length"), model.Overflow, "context length"},
		{modeltest.Fail(400, "prompt is too long: 210000 tokens > 200000 maximum"), model.Overflow, "too long"},
		{modeltest.Fail(400, "tiny does not support tools"), model.NoTools, "constrained"},
		{modeltest.Fail(500, "tools param requires --jinja flag"), model.NoTools, "--jinja"},
		{modeltest.Fail(500, "XML syntax error on line 3"), model.Malformed, "XML"},
		{modeltest.Fail(500, "template: roles must alternate"), model.Refused, "alternate"},
		{modeltest.Fail(500, "model requires more system memory"), model.Refused, "smaller model"},
		{modeltest.Fail(400, strings.Repeat("long\n", 9000)), model.Refused, "long . Check"},
		{modeltest.Reply{Text: "Half", Calls: withCall.Calls, Error: "XML syntax error on line 3"}, model.Malformed, "XML"},
		{modeltest.Reply{Text: "Half", Calls: withCall.Calls, Error: "runner crashed"}, model.Transient, "crashed"},
		{modeltest.Reply{Text: "Half", Calls: withCall.Calls, Cut: true}, model.Transient, "unfinished"},
		{modeltest.Reply{Calls: withCall.Calls, Length: true}, model.CutOff, "maxTokens"},
		{modeltest.Reply{Body: "data: {\"half\n\n"}, model.Transient, "broke off"},
	}
	eachProtocol(t, func(t *testing.T, s scripted) {
		m := s.open(openai.Options{APIKey: "sk-secret-0123456789"})
		for _, c := range cases {
			s.Script(c.reply)
			ask(t.Context(), m, question).wantFault(t, c.kind, c.words)
		}
	})
}

func TestASwallowedCallShowsInTheCount(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s scripted) {
		s.Script(modeltest.Reply{Swallowed: true})
		got := ask(t.Context(), s.open(openai.Options{}), question)
		got.wantText(t, "")
		if got.OutputTokens != 30 {
			t.Errorf("counted %d tokens", got.OutputTokens)
		}
	})
}

func TestEachSilenceHasItsOwnLimit(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s scripted) {
		s.Script(modeltest.Reply{Text: "late", DelayMs: 60_000})
		ask(t.Context(), s.open(openai.Options{Timeouts: model.Timeouts{FirstToken: 20 * time.Millisecond}}), question).wantFault(t, model.TimedOut, "firstTokenSeconds")
		s.Script(modeltest.Reply{Text: strings.Repeat("slow ", 200), GapMs: 200})
		ask(t.Context(), s.open(openai.Options{Timeouts: model.Timeouts{Gap: 20 * time.Millisecond}}), question).wantFault(t, model.TimedOut, "gapSeconds")
	})
}

func TestCancellingEndsTheRequestWithItsCause(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s scripted) {
		s.Script(modeltest.Reply{Text: strings.Repeat("slow ", 2000), GapMs: 20})
		ctx, cancel := context.WithCancelCause(t.Context())
		stopped := errors.New("stopped")
		if _, err := s.open(openai.Options{}).Complete(ctx, question, func(model.Delta) { cancel(stopped) }); !errors.Is(err, stopped) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAWrongAddressIsNamed(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s scripted) {
		ask(t.Context(), s.open(openai.Options{BaseURL: s.URL + "/elsewhere"}), question).wantFault(t, model.Unreachable, "/elsewhere")
		ask(t.Context(), s.open(openai.Options{BaseURL: "no address"}), question).wantFault(t, model.Unreachable, "http://")

		other := httptest.NewServer(http.RedirectHandler(s.URL+"/api/chat", http.StatusTemporaryRedirect))
		ask(t.Context(), s.open(openai.Options{BaseURL: other.URL}), question).wantFault(t, model.Unreachable, "HTTP 307")
		if len(s.Requests()) != 0 {
			t.Error("the prompt followed a redirect")
		}
		other.Close()
		withPassword := strings.Replace(other.URL, "//", "//me:hunter2@", 1)
		ask(t.Context(), s.open(openai.Options{BaseURL: withPassword}), question).wantFault(t, model.Unreachable, "me:xxxxx@127.0.0.1")
	})
}

func TestRetryAfterReachesTheFault(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s scripted) {
		m := s.open(openai.Options{})
		for header, want := range map[string]time.Duration{
			"3600": time.Hour, time.Now().Add(2 * time.Hour).UTC().Format(http.TimeFormat): 2 * time.Hour, "soon": 0, "-5": 0, "NaN": 0,
		} {
			s.Script(modeltest.Reply{Status: 429, RetryAfter: header})
			if fault, _ := errors.AsType[*model.Fault](ask(t.Context(), m, question).err); fault.RetryAfter.Round(time.Hour) != want {
				t.Errorf("%q gave %v", header, fault.RetryAfter)
			}
		}
	})
}

func TestAScriptFromAFilePlaysInOrderAndItsLastStepRepeats(t *testing.T) {
	steps, err := modeltest.Parse([]byte(`{"status": 503, "text": "busy"}` + "\n" + `{"calls": [{"name": "x"}], "text": "hi"}`))
	if _, misspelt := modeltest.Parse([]byte(`{"txet": "hi"}`)); err != nil || misspelt == nil {
		t.Fatalf("got %v and %v", err, misspelt)
	}
	eachProtocol(t, func(t *testing.T, s scripted) {
		s.Script(steps...)
		m := s.open(openai.Options{})
		ask(t.Context(), m, question).wantFault(t, model.Transient, "busy")
		ask(t.Context(), m, question).wantText(t, "hi")
		ask(t.Context(), m, question).wantText(t, "hi")
	})
}

func TestTheCandidatesForTheFirstTokenArriveWhereAServerHasThem(t *testing.T) {
	const tokens = `[{"top_logprobs":[{"token":"Yes","logprob":-0.25}]},{"top_logprobs":[{"token":".","logprob":0}]}]`
	eachProtocol(t, func(t *testing.T, s scripted) {
		prompt := question
		prompt.Brief, prompt.Logprobs = 1, true
		s.Script(modeltest.Say("Yes"))
		ask(t.Context(), s.open(openai.Options{}), prompt).wantText(t, "Yes")
		sent := s.Requests()[0]
		body, has := map[string]string{
			"/api/chat":            `{"message":{"content":"Yes"},"done":true,"logprobs":` + tokens + "}\n",
			"/v1/chat/completions": `data: {"choices":[{"delta":{"content":"Yes"},"finish_reason":"stop","logprobs":{"content":` + tokens + "}}]}\n\ndata: [DONE]\n\n",
		}[sent.Path]
		if strings.Contains(string(sent.Body), `"logprobs":true`) != has {
			t.Errorf("sent %s to %s", sent.Body, sent.Path)
		}
		if has {
			s.Script(modeltest.Reply{Body: body})
			if got := ask(t.Context(), s.open(openai.Options{}), prompt); !slices.Equal(got.Likeliest, []model.Likely{{Token: "Yes", Logprob: -0.25}}) {
				t.Errorf("got %+v", got)
			}
		}
	})
}
