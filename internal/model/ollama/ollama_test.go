package ollama_test

import (
	"encoding/json"
	"strings"
	"testing"

	"spoor/internal/model"
	"spoor/internal/model/modeltest"
	"spoor/internal/model/ollama"
)

func connect(t *testing.T) (*modeltest.Server, *ollama.Client) {
	server := modeltest.New(t)
	client := ollama.NewClient(server.URL, nil, model.Timeouts{})
	t.Cleanup(client.Close)
	return server, client
}

func TestAddressesAreReadAsOllamaReadsThem(t *testing.T) {
	for value, want := range map[string]string{
		"": "http://127.0.0.1:11434", "0.0.0.0": "http://127.0.0.1:11434", "[::]:9": "http://127.0.0.1:9", ":8000": "http://127.0.0.1:8000",
		"box": "http://box:11434", ` "box:1" `: "http://box:1", "::1": "http://[::1]:11434", "box:99999": "http://box:11434",
		"http://box:11434/v1/": "http://box:11434", "https://box/llm/api": "https://box:443/llm", "HTTP://box": "http://box:80",
		"https://me:pw@box:8/": "https://me:pw@box:8", "ftp://box": "", "http://a b": "",
	} {
		if got, err := ollama.Address(value); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", value, got, err, want)
		}
	}
}

func TestTheWindowIsTheOneThatOllamaWillLoad(t *testing.T) {
	server, client := connect(t)
	for _, c := range []struct {
		trained    int
		parameters string
		settings   ollama.Settings
		window     int
		source     string
	}{
		{131072, "", ollama.Settings{}, 16384, "default"},
		{131072, "stop \"x\"\nnum_ctx    32768", ollama.Settings{}, 32768, "Modelfile"},
		{131072, "num_ctx 2048", ollama.Settings{}, 16384, "default"},
		{131072, "", ollama.Settings{MaxWindow: 8192}, 8192, "contextWindow"},
		{131072, "num_ctx 32768", ollama.Settings{Window: 4096, MaxReply: 9000}, 4096, "config"},
		{4096, "", ollama.Settings{Window: 65536}, 4096, "trained"},
	} {
		server.Install(modeltest.Installed{Name: "m", ContextLength: c.trained, Parameters: c.parameters})
		description, err := client.Describe(t.Context(), "m")
		if _, info := client.Chat("m", description, c.settings); err != nil || info.Window != c.window || !strings.Contains(info.WindowSource, c.source) || info.MaxReply > c.window/2 {
			t.Errorf("%+v gave %+v, %v", c, info, err)
		}
	}
}

func TestEveryRequestForbidsTruncationAndLoadsTheModelAlike(t *testing.T) {
	server, client := connect(t)
	chat, _ := client.Chat(modeltest.Model, ollama.Description{}, ollama.Settings{Window: 8192, Think: true, Options: map[string]any{"num_ctx": 1, "temperature": 0.5}})
	history := []model.Message{{Role: model.Assistant, Calls: []model.Call{{Name: "x", Args: json.RawMessage(`"text"`)}}}}
	for _, p := range []model.Prompt{{Messages: history}, {System: "Sum up.", Format: json.RawMessage(`{}`)}} {
		if _, err := chat.Complete(t.Context(), p, func(model.Delta) {}); err != nil {
			t.Fatal(err)
		}
	}
	sent := server.Requests()
	for _, r := range sent {
		if r.Field("options") != `{"num_ctx":8192,"num_predict":2048,"repeat_penalty":1,"temperature":0.5}` || r.Field("truncate")+r.Field("shift")+r.Field("think") != "falsefalse" {
			t.Errorf("sent %s", r.Body)
		}
	}
	if !strings.Contains(sent[0].Field("messages"), `"arguments":{}`) || sent[1].Field("format") != "{}" {
		t.Errorf("sent %s and %s", sent[0].Body, sent[1].Body)
	}
}

func TestEveryNameForThinkingIsRead(t *testing.T) {
	server, client := connect(t)
	server.Script(modeltest.Reply{Body: `{"message":{"thinking":"a"}}{"message":{"reasoning":"b"}}{"message":{"reasoning_content":"c","tool_calls":[{"function":{"name":"x"}}]},"done":true}`})
	chat, _ := client.Chat(modeltest.Model, ollama.Description{}, ollama.Settings{})
	if reply, err := chat.Complete(t.Context(), model.Prompt{System: "s"}, func(model.Delta) {}); err != nil || reply.Thinking != "abc" || string(reply.Calls[0].Args) != "{}" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestAnAbsentModelGetsTheAddressAndTheInstalledOnes(t *testing.T) {
	server, client := connect(t)
	_, described := client.Describe(t.Context(), "absent")
	chat, _ := client.Chat("absent", ollama.Description{}, ollama.Settings{})
	_, asked := chat.Complete(t.Context(), model.Prompt{}, func(model.Delta) {})
	for _, err := range []error{described, asked} {
		for _, words := range []string{server.URL, modeltest.Model, "ollama pull absent"} {
			if model.KindOf(err) != model.Missing || !strings.Contains(err.Error(), words) {
				t.Errorf("%v lacks %q", err, words)
			}
		}
	}
}

func TestTheBestModelIsLocalAndCanCallTools(t *testing.T) {
	server, client := connect(t)
	chat, tools := []string{"completion"}, []string{"completion", "tools"}
	models := []modeltest.Installed{
		{Name: "mid", Capabilities: tools, ParameterSize: "4.0B"},
		{Name: "small", Capabilities: tools, ParameterSize: "600M"},
		{Name: "talker", Capabilities: chat, ParameterSize: "8B"},
		{Name: "far", Capabilities: tools, ParameterSize: "120B", RemoteHost: "https://example.test"},
		{Name: "huge:cloud", Capabilities: tools, ParameterSize: "1T"},
		{Name: "embedder", Capabilities: []string{"embedding", "tools"}, ParameterSize: "9B"},
	}
	for i, want := range []string{"mid", "small", "talker", ""} {
		server.Install(models[i:]...)
		if got, _, err := client.Best(t.Context()); got != want || (model.KindOf(err) == model.Missing) != (want == "") {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
