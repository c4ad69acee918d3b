package model_test

import (
	"encoding/json"
	"strings"
	"testing"

	"spoor/internal/model"
	"spoor/internal/model/ollama"
	"spoor/internal/model/openai"
	"spoor/internal/model/tinymodel"
)

var tiny = tinymodel.Model{First: tinymodel.Call("files__read", `{"path": "a.txt"}`), AfterTool: "It holds marmalade."}

const realWindow = 2048

func realOptions(url string) openai.Options {
	return openai.Options{BaseURL: url, APIKey: "dummy", Model: tinymodel.Name, Window: realWindow, Params: map[string]any{"temperature": 0}}
}

func checkCallAndAnswer(t *testing.T, m model.Model) {
	first := ask(t.Context(), m, question)
	if first.err != nil || len(first.Calls) != 1 || first.Calls[0].Name != "files__read" || first.InputTokens == 0 || first.OutputTokens == 0 {
		t.Fatalf("got %+v, %v; want one call and its token counts", first.Reply, first.err)
	}
	var args struct{ Path string }
	if err := json.Unmarshal(first.Calls[0].Args, &args); err != nil || args.Path != "a.txt" {
		t.Errorf("the arguments are %s", first.Calls[0].Args)
	}
	second := ask(t.Context(), m, answered(first.Calls[0], readTool))
	second.wantText(t, tiny.AfterTool)
	if second.streamed.Text != tiny.AfterTool || second.InputTokens <= first.InputTokens {
		t.Errorf("streamed %q, with %d tokens of prompt after %d", second.streamed.Text, second.InputTokens, first.InputTokens)
	}
	awkward := answered(model.Call{ID: "a:1", Name: "made.up name", Args: json.RawMessage(`"no object"`)}, readTool)
	awkward.Messages[2].Text = ""
	ask(t.Context(), m, awkward).wantText(t, tiny.AfterTool)
	if withoutTools := ask(t.Context(), m, answered(first.Calls[0])); withoutTools.err != nil {
		t.Errorf("with earlier calls and no tools: %v", withoutTools.err)
	}
}

func checkFormat(t *testing.T, m model.Model) {
	format := json.RawMessage(`{"type":"object","properties":{"ok":{"enum":["yes"]}},"required":["ok"],"additionalProperties":false}`)
	got := ask(t.Context(), m, model.Prompt{Messages: question.Messages, Format: format})
	if got.err != nil || !strings.Contains(strings.Join(strings.Fields(got.Text), ""), `{"ok":"yes"}`) {
		t.Errorf("got %q, %v; want the one object that the format allows", got.Text, got.err)
	}
}

func checkOverflow(t *testing.T, m model.Model) {
	long := model.Prompt{Messages: []model.Message{{Role: model.User, Text: strings.Repeat("word ", realWindow)}}}
	ask(t.Context(), m, long).wantFault(t, model.Overflow, "context")
}

func TestARealOllama(t *testing.T) {
	options := realOptions(tiny.Ollama(t))
	t.Run("describes its model", func(t *testing.T) {
		client := ollama.NewClient(options.BaseURL, nil, model.Timeouts{})
		defer client.Close()
		name, description, err := client.Best(t.Context())
		_, info := client.Chat(name, description, ollama.Settings{Window: 1 << 20})
		if err != nil || name != tinymodel.Name || !info.NativeTools || info.Window != tinymodel.TrainedLength {
			t.Errorf("got %q, %+v, %v", name, info, err)
		}
	})
	t.Run("refuses a prompt that is too long", func(t *testing.T) { checkOverflow(t, overOllama(t, options)) })
	t.Run("keeps the window that it has loaded", func(t *testing.T) {
		ask(t.Context(), overOllama(t, options), question)
		client := ollama.NewClient(options.BaseURL, nil, model.Timeouts{})
		defer client.Close()
		description, err := client.Describe(t.Context(), tinymodel.Name)
		if _, info := client.Chat(tinymodel.Name, description, ollama.Settings{}); err != nil || info.Window != realWindow {
			t.Errorf("got %+v, %v", info, err)
		}
	})
	t.Run("keeps to a format natively", func(t *testing.T) { checkFormat(t, overOllama(t, options)) })
	t.Run("keeps to a format over openai", func(t *testing.T) { checkFormat(t, overOpenAI(t, options)) })
	t.Run("swallows a call to a tool that is not offered", func(t *testing.T) {
		other := question
		other.Tools = []model.Tool{{Name: "other", Parameters: readTool.Parameters}}
		if got := ask(t.Context(), overOllama(t, options), other); got.err != nil || got.Text != "" || got.Calls != nil || got.OutputTokens == 0 {
			t.Errorf("got %+v, %v", got.Reply, got.err)
		}
	})
	for name, over := range protocols {
		t.Run("calls and answers over "+name, func(t *testing.T) { checkCallAndAnswer(t, over(t, options)) })
		t.Run("lacks a model over "+name, func(t *testing.T) {
			absent := options
			absent.Model = "absent"
			ask(t.Context(), over(t, absent), question).wantFault(t, model.Missing, "absent")
		})
	}
}

func TestARealLlamaServer(t *testing.T) {
	options := realOptions(tiny.LlamaServer(t, realWindow, "--api-key", "dummy"))
	t.Run("reports its window", func(t *testing.T) {
		m, info := openai.New(t.Context(), openai.Options{BaseURL: options.BaseURL + "/v1", APIKey: options.APIKey, Model: "any"})
		defer m.(interface{ Close() }).Close()
		if info.Window != realWindow {
			t.Errorf("got %+v", info)
		}
	})
	t.Run("keeps to a format over openai", func(t *testing.T) { checkFormat(t, overOpenAI(t, options)) })
	for name, over := range map[string]protocol{"openai": overOpenAI, "responses": overResponses, "anthropic": overAnthropic} {
		t.Run("calls and answers over "+name, func(t *testing.T) { checkCallAndAnswer(t, over(t, options)) })
		t.Run("refuses a prompt that is too long over "+name, func(t *testing.T) { checkOverflow(t, over(t, options)) })
		t.Run("stops at the output limit over "+name, func(t *testing.T) {
			short := options
			short.MaxReply, short.Params = 1, map[string]any{"ignore_eos": true}
			ask(t.Context(), over(t, short), question).wantFault(t, model.CutOff, "maxTokens")
		})
		t.Run("refuses a wrong key over "+name, func(t *testing.T) {
			wrong := options
			wrong.APIKey = "wrong"
			ask(t.Context(), over(t, wrong), question).wantFault(t, model.Refused, "apiKey")
		})
	}
}

func TestARealServerGetsItsReasoningBack(t *testing.T) {
	const plan = "The file has to be read before anything is said of it."
	thinker := tinymodel.Model{First: "<think>" + plan + "</think>" + tiny.First, AfterTool: tiny.AfterTool}
	servers := map[string]string{"Ollama": thinker.Ollama(t), "llama-server": thinker.LlamaServer(t, realWindow)}
	for server, url := range servers {
		for name, over := range protocols {
			if name == "ollama" && server != "Ollama" {
				continue
			}
			t.Run(server+" over "+name, func(t *testing.T) {
				m := over(t, realOptions(url))
				first := ask(t.Context(), m, question)
				if first.err != nil || len(first.Calls) != 1 || first.Thinking != plan {
					t.Fatalf("got %+v, %v", first.Reply, first.err)
				}
				first.Text = "So." // without it, the whole reply would be one token again
				with := ask(t.Context(), m, after(first.Reply))
				with.wantText(t, tiny.AfterTool)
				first.Reasoning = nil
				if grown := with.InputTokens - ask(t.Context(), m, after(first.Reply)).InputTokens; grown < len(plan) {
					t.Errorf("the reasoning added %d tokens to the prompt, and each of its bytes is one", grown)
				}
			})
		}
	}
}
