package agent_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/model/modeltest"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/sqlite"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

const answer = "big.txt:1: `row 1 of a long file`"

var read = modeltest.Call("devbench__read_file", `{"path":"big.txt"}`)

// newLab returns a host on a scripted model with a window of 8,192, and a request about a project with one long file.
func newLab(t *testing.T) (*scheduler.Scheduler, *modeltest.Server, scheduler.Request) {
	model, home, root := modeltest.New(t), t.TempDir(), t.TempDir()
	model.Install(modeltest.Installed{Name: modeltest.Model, Capabilities: []string{"completion", "tools"}, ContextLength: 8192})
	var rows strings.Builder
	for n := 1; n <= 5000; n++ {
		fmt.Fprintf(&rows, "row %d of a long file\n", n)
	}
	at := config.Location{Home: home, Path: filepath.Join(home, "spoor.json")}
	_ = os.WriteFile(filepath.Join(root, "big.txt"), []byte(rows.String()), 0o600)
	_ = os.WriteFile(at.Path, fmt.Appendf(nil, `{models: {providers: {ollama: {baseUrl: %q}}}}`, model.URL), 0o600)
	live, err := config.Watch(at)
	if err != nil {
		t.Fatal(err)
	}
	host := scheduler.New(turn.NewHost(live, "test", func(ctx context.Context) (record.Store, error) {
		return sqlite.Open(ctx, filepath.Join(live.Current().Home, "spoor.db"))
	}))
	t.Cleanup(host.Close)
	return host, model, scheduler.Request{Request: turn.Request{Question: "What is in row one?", Root: root, Session: "s", Principal: policy.Owner()}}
}

func TestTheFirstRequestIsSmallAndLaterOnesOnlyAddToIt(t *testing.T) {
	host, model, request := newLab(t)
	model.Script(read, modeltest.Say(answer))
	if result, err := host.Ask(t.Context(), request); !result.OK {
		t.Fatal(result, err)
	}
	first, second := model.Requests()[0], model.Requests()[1]
	if len(first.Body) > 2500 {
		t.Errorf("the first request has %d bytes", len(first.Body))
	}
	if !strings.HasPrefix(second.Field("messages"), strings.TrimSuffix(first.Field("messages"), "]")) ||
		first.Field("tools") != second.Field("tools") || first.Field("options") != second.Field("options") {
		t.Errorf("the prefix changed:\n%s\n%s", first.Body, second.Body)
	}
}

func TestTheResultsOfAStepShareOneBudgetAndOnlyWhatWasShownCounts(t *testing.T) {
	host, model, request := newLab(t)
	many := read
	for start := 1001; start < 5000; start += 1000 {
		many = many.And("devbench__read_file", fmt.Sprintf(`{"path":"big.txt","start_line":%d}`, start))
	}
	model.Script(many, modeltest.Say("big.txt:199: `row 199 of a long file`"))
	result, _ := host.Ask(t.Context(), request)
	if sent := model.Requests()[1].Text(); len(sent) > 12_000 || strings.Count(sent, "Go on with start_line=") != 5 {
		t.Errorf("sent %d bytes: %s", len(sent), sent)
	}
	if result.OK || result.Problems[0].Code != "not_observed" {
		t.Errorf("a line that was cut counted: %+v", result.Problems)
	}
}

func TestAPromptThatTheServerFindsTooLongShrinksAndKeepsTheQuestion(t *testing.T) {
	host, model, request := newLab(t)
	model.Script(modeltest.Func(func(r modeltest.Request) modeltest.Reply {
		switch {
		case len(r.Text()) > 4000:
			return modeltest.Fail(400, "the input length exceeds the context length")
		case r.Last().Role == "tool":
			return modeltest.Say(answer)
		}
		return read
	}))
	if result, err := host.Ask(t.Context(), request); !result.OK {
		t.Fatal(result, err)
	}
	for _, sent := range model.Requests() {
		if !strings.Contains(sent.Text(), request.Question) {
			t.Errorf("the question is not in %s", sent.Text())
		}
	}
	model.Script(modeltest.Fail(400, "the input length exceeds the context length"))
	if _, err := host.Ask(t.Context(), request); err == nil || !strings.Contains(err.Error(), "contextTokens") {
		t.Errorf("when nothing helps: %v", err)
	}
}

func TestACancelledTurnLeavesASessionThatGoesOn(t *testing.T) {
	host, model, request := newLab(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	model.Script(read, modeltest.Func(func(modeltest.Request) modeltest.Reply {
		cancel()
		return modeltest.Reply{Text: "late", DelayMs: 60_000}
	}))
	if result, err := host.Ask(ctx, request); err != nil || result.Stop != event.StopCancelled || len(result.Calls) != 1 {
		t.Fatal(result, err)
	}
	model.Script(modeltest.Say(answer))
	if result, err := host.Ask(t.Context(), request); !result.OK {
		t.Fatal(result, err)
	}
}

func TestTurnsOnOneSessionQueueAndALongOneStaysInTheWindow(t *testing.T) {
	host, model, request := newLab(t)
	model.Script(modeltest.Func(func(r modeltest.Request) modeltest.Reply {
		if r.Last().Role == "tool" {
			return modeltest.Say(answer)
		}
		return read
	}))
	var turns sync.WaitGroup
	var ids sync.Map
	for range 20 {
		turns.Go(func() {
			result, err := host.Ask(t.Context(), request)
			if !result.OK || len(result.Calls) != 1 {
				t.Error(result, err)
			} else if _, twice := ids.LoadOrStore(result.Calls[0].ID, true); twice {
				t.Errorf("the id %s was given twice", result.Calls[0].ID)
			}
		})
	}
	turns.Wait()
	for _, sent := range model.Requests() {
		if len(sent.Text()) > 3*8192 {
			t.Fatalf("a request has %d bytes", len(sent.Text()))
		}
	}
}

func TestASessionGoesOnAfterAPromptThatNoTrimCouldSave(t *testing.T) {
	host, model, request := newLab(t)
	tooLong := request
	tooLong.Question = strings.Repeat("word ", 20_000)
	if _, err := host.Ask(t.Context(), tooLong); err == nil {
		t.Fatal("a question larger than the window was taken")
	}
	model.Script(read, modeltest.Fail(400, "request (9000 tokens) exceeds the available context size (8192 tokens)"))
	if _, err := host.Ask(t.Context(), request); err == nil || len(model.Requests()) > 7 {
		t.Fatalf("%v after %d requests", err, len(model.Requests()))
	}
	model.Script(read, modeltest.Say(answer))
	if result, err := host.Ask(t.Context(), request); !result.OK {
		t.Fatal(result, err)
	}
}

func TestLinesThatATrimDroppedNoLongerCountInLaterTurns(t *testing.T) {
	host, model, request := newLab(t)
	for start := 1; start < 2000; start += 200 {
		model.Script(modeltest.Call("devbench__read_file", fmt.Sprintf(`{"path":"big.txt","start_line":%d}`, start)),
			modeltest.Say(fmt.Sprintf("big.txt:%d: `row %[1]d of a long file`", start)))
		if result, err := host.Ask(t.Context(), request); !result.OK {
			t.Fatal(result, err)
		}
	}
	model.Script(modeltest.Say(answer))
	if result, _ := host.Ask(t.Context(), request); result.OK || result.Problems[0].Code != "not_observed" {
		t.Errorf("%s: %+v", result.Verdict, result.Problems)
	}
}

func TestTheSameQuestionMakesTheSameRequestInAnySession(t *testing.T) {
	host, model, request := newLab(t)
	for _, request.Session = range []string{"a", "b"} {
		model.Script(read, modeltest.Say(answer))
		if result, err := host.Ask(t.Context(), request); !result.OK {
			t.Fatal(result, err)
		}
	}
	if sent := model.Requests(); string(sent[1].Body) != string(sent[3].Body) {
		t.Errorf("they differ:\n%s\n%s", sent[1].Body, sent[3].Body)
	}
}
