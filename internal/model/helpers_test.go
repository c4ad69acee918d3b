package model_test

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"spoor/internal/model"
	"spoor/internal/model/anthropic"
	"spoor/internal/model/modeltest"
	"spoor/internal/model/ollama"
	"spoor/internal/model/openai"
	"spoor/internal/model/responses"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	readTool = model.Tool{Name: "files__read", Description: "Reads a file.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}
	question = model.Prompt{System: "Be brief.", Messages: []model.Message{{Role: model.User, Text: "What is in a.txt?"}}, Tools: []model.Tool{readTool}}
)

// protocol opens a model. The options' BaseURL is the server's root.
type protocol func(testing.TB, openai.Options) model.Model

func overOllama(t testing.TB, o openai.Options) model.Model {
	header := http.Header{}
	if o.APIKey != "" {
		header.Set("Authorization", "Bearer "+o.APIKey)
	}
	client := ollama.NewClient(o.BaseURL, header, o.Timeouts)
	t.Cleanup(client.Close)
	chat, _ := client.Chat(o.Model, ollama.Description{}, ollama.Settings{Window: o.Window, MaxReply: o.MaxReply, Options: o.Params})
	return chat
}

func overOpenAI(t testing.TB, o openai.Options) model.Model {
	o.BaseURL += "/v1"
	m, _ := openai.New(t.Context(), o)
	t.Cleanup(m.(interface{ Close() }).Close)
	return m
}

func overResponses(t testing.TB, o openai.Options) model.Model {
	o.BaseURL += "/v1"
	m, _ := responses.New(t.Context(), o)
	t.Cleanup(m.(interface{ Close() }).Close)
	return m
}

func overAnthropic(t testing.TB, o openai.Options) model.Model {
	m, _ := anthropic.New(t.Context(), o)
	t.Cleanup(m.(interface{ Close() }).Close)
	return m
}

// scripted is a scripted server and a way to talk to it.
type scripted struct {
	*modeltest.Server
	open func(openai.Options) model.Model
}

var protocols = map[string]protocol{"ollama": overOllama, "openai": overOpenAI, "responses": overResponses, "anthropic": overAnthropic}

func eachProtocol(t *testing.T, test func(*testing.T, scripted)) {
	for name, over := range protocols {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := modeltest.New(t)
			test(t, scripted{server, func(o openai.Options) model.Model {
				o.Model = cmp.Or(o.Model, modeltest.Model)
				if o.BaseURL == "" {
					o.BaseURL = server.URL
				}
				return over(t, o)
			}})
		})
	}
}

// outcome is a reply, its error and its pieces joined.
type outcome struct {
	model.Reply
	err      error
	streamed model.Delta
}

func ask(ctx context.Context, m model.Model, p model.Prompt) (o outcome) {
	o.Reply, o.err = m.Complete(ctx, p, func(d model.Delta) {
		o.streamed.Text += d.Text
		o.streamed.Thinking += d.Thinking
		o.streamed.Retry += d.Retry
	})
	return o
}

func (o outcome) wantFault(t *testing.T, kind model.FaultKind, words string) {
	t.Helper()
	if model.KindOf(o.err) != kind || !strings.Contains(o.err.Error(), words) || o.Calls != nil {
		t.Errorf("got %q: %v, with calls %v; want %q with %q and no call", model.KindOf(o.err), o.err, o.Calls, kind, words)
	}
}

func (o outcome) wantText(t *testing.T, text string) {
	t.Helper()
	if o.err != nil || o.Text != text {
		t.Errorf("got %q, %v; want %q", o.Text, o.err, text)
	}
}

// answered is the question with a call and its result.
func answered(call model.Call, tools ...model.Tool) model.Prompt {
	return model.Prompt{System: question.System, Tools: tools, Messages: []model.Message{
		question.Messages[0],
		{Role: model.Assistant, Calls: []model.Call{call}},
		{Role: model.ToolResult, CallID: call.ID, ToolName: call.Name, Text: "marmalade"},
	}}
}

// after is the question with a reply of one call, whole, and that call's result.
func after(reply model.Reply) model.Prompt {
	p := answered(reply.Calls[0], readTool)
	p.Messages[1].Text, p.Messages[1].Reasoning = reply.Text, reply.Reasoning
	return p
}
