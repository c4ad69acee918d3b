package model_test

import (
	"encoding/json"
	"strings"
	"testing"

	"spoor/internal/model"
	"spoor/internal/model/modeltest"
	"spoor/internal/model/openai"
)

var thoughtful = modeltest.Reply{Thinking: "Сначала 读 the file."}.And("files__read", `{"path":"a"}`)

func lastSent(s *modeltest.Server) string {
	sent := s.Requests()
	return string(sent[len(sent)-1].Body)
}

func TestReasoningGoesBackOnlyToTheModelThatWroteIt(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s scripted) {
		elsewhere := modeltest.New(t)
		s.Install(modeltest.Installed{Name: modeltest.Model, Capabilities: []string{"tools"}}, modeltest.Installed{Name: "other", Capabilities: []string{"tools"}})
		s.Script(thoughtful)
		next := after(ask(t.Context(), s.open(openai.Options{}), question).Reply)
		for name, c := range map[string]struct {
			options openai.Options
			server  *modeltest.Server
			gets    bool
		}{
			"the same model, opened anew": {openai.Options{}, s.Server, true},
			"another model":               {openai.Options{Model: "other"}, s.Server, false},
			"another server":              {openai.Options{BaseURL: elsewhere.URL}, elsewhere, false},
		} {
			if got := ask(t.Context(), s.open(c.options), next); got.err != nil || strings.Contains(lastSent(c.server), thoughtful.Thinking) != c.gets {
				t.Errorf("%s: %v, after %s", name, got.err, lastSent(c.server))
			}
		}
	})
}

func TestClaudeGetsASignedBlockOnlyUnderThePrefixThatItWasWrittenUnder(t *testing.T) {
	server := modeltest.New(t)
	server.Script(thoughtful)
	m := overAnthropic(t, openai.Options{BaseURL: server.URL, Model: "claude"})
	reply := ask(t.Context(), m, question).Reply
	for name, c := range map[string]struct {
		change func(*model.Prompt)
		kept   bool
	}{
		"nothing changed":     {func(*model.Prompt) {}, true},
		"a later question":    {func(p *model.Prompt) { p.Messages = append(p.Messages, model.Message{Role: model.User, Text: "And?"}) }, true},
		"the closing request": {func(p *model.Prompt) { p.Tools, p.Withheld = nil, p.Tools }, true},
		"another system text": {func(p *model.Prompt) { p.System += "!" }, false},
		"another tool": {func(p *model.Prompt) {
			p.Tools = append(p.Tools, model.Tool{Name: "b", Parameters: readTool.Parameters})
		}, false},
		"a trim": {func(p *model.Prompt) { p.Messages[0].Text = "In brief: " + p.Messages[0].Text }, false},
	} {
		p := after(reply)
		c.change(&p)
		got := ask(t.Context(), m, p)
		sent := lastSent(server)
		if got.err != nil || strings.Contains(sent, "signed-1") != c.kept || strings.Contains(sent, `"tool_choice":{"type":"none"}`) != (p.Tools == nil) {
			t.Errorf("%s: %v, after %s", name, got.err, sent)
		}
	}
}

func TestEachFieldOfReasoningGoesBackUnderItsOwnName(t *testing.T) {
	const call = `"tool_calls":[{"index":0,"id":"functions.files__read:0","function":{"name":"files__read","arguments":"{}"}`
	for want, pieces := range map[string][]string{
		`"reasoning_content":"ab"`: {`"reasoning_content":"a"`, `"reasoning_content":"b"`, call + `}]`},
		`"reasoning":"a"`:          {`"reasoning":"a"`, call + `}]`},
		`"extra_content":{"google":{"thought_signature":"c2ln"}}`: {call + `,"extra_content":{"google":{"thought_signature":"c2ln"}}}]`},
		`"reasoning_details":[{"signature":"s","text":"ab","type":"reasoning.text"}]`: {
			`"reasoning_details":[{"type":"reasoning.text","text":"a"}]`, `"reasoning_details":[{"type":"reasoning.text","text":"b","signature":"s"}]`, call + `}]`,
		},
		`"content":"<think>a</think>"`:             {`"content":"<think>a</think>"`, call + `}]`},
		`"thinking":[{"text":"a","type":"text"}]`:  {`"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]}]`, call + `}]`},
		`"tool_call_id":"functions.files__read:0"`: {call + `}]`},
	} {
		server := modeltest.New(t)
		server.Script(modeltest.Reply{Body: `data: {"choices":[{"delta":{` + strings.Join(pieces, "}}]}\n\n"+`data: {"choices":[{"delta":{`) + "}}]}\n\ndata: [DONE]\n\n"})
		m := overOpenAI(t, openai.Options{BaseURL: server.URL, Model: "m"})
		if ask(t.Context(), m, after(ask(t.Context(), m, question).Reply)); !strings.Contains(lastSent(server), want) {
			t.Errorf("%s is not in %s", want, lastSent(server))
		}
	}
}

func TestARequestIsRewrittenAsARefusalAsksAndStaysSo(t *testing.T) {
	for _, c := range []struct {
		over           protocol
		refusal, field string
		wanted         bool
	}{
		{overOpenAI, "The `reasoning_content` in the thinking mode must be passed back to the API.", "reasoning_content", true},
		{overOpenAI, "Function call is missing a thought_signature in functionCall parts.", "thought_signature", true},
		{overOpenAI, "Function tools with reasoning_effort are not supported. Use /v1/responses or set reasoning_effort to 'none'.", `"reasoning_effort":"none"`, true},
		{overResponses, "Encrypted content is not supported with this model.", "include", false},
		{overResponses, "Unsupported parameter: max_output_tokens", "max_output_tokens", false},
	} {
		server := modeltest.New(t)
		server.Script(modeltest.Func(func(r modeltest.Request) modeltest.Reply {
			if strings.Contains(string(r.Body), c.field) != c.wanted {
				return modeltest.Fail(400, c.refusal)
			}
			return modeltest.Say("Yes.")
		}))
		m := c.over(t, openai.Options{BaseURL: server.URL, Model: "m"})
		for range 2 {
			ask(t.Context(), m, answered(model.Call{ID: "c", Name: readTool.Name}, readTool)).wantText(t, "Yes.")
		}
		if count := len(server.Requests()); count != 3 {
			t.Errorf("%s: %d requests", c.refusal, count)
		}
	}
}

func TestTheResponsesProtocolStoresNothing(t *testing.T) {
	server := modeltest.New(t)
	server.Script(thoughtful)
	m := overResponses(t, openai.Options{BaseURL: server.URL, Model: "m", Params: map[string]any{"store": true, "reasoning_effort": "low"}})
	ask(t.Context(), m, after(ask(t.Context(), m, question).Reply))
	if sent := server.Requests()[1]; sent.Field("store") != "false" || sent.Field("reasoning", "effort") != `"low"` || !strings.Contains(sent.Field("input"), `"encrypted_content":"signed-1"`) {
		t.Errorf("sent %s", sent.Body)
	}
}

func TestEveryMarkOfAThoughtKeepsItOutOfTheAnswer(t *testing.T) {
	server := modeltest.New(t)
	m := overOpenAI(t, openai.Options{BaseURL: server.URL, Model: "m"})
	for _, text := range []string{
		"<|channel>thought\nhm<channel|>Yes", "[THINK]hm[/THINK]Yes", "◁think▷hm◁/think▷Yes", "<seed:think>hm</seed:think>Yes",
		"<thinking>hm</thinking>\nYes", "<thought>hm</thought>Yes", "<|START_THINKING|>hm<|END_THINKING|><|START_RESPONSE|>Yes<|END_RESPONSE|>",
		"<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>Yes<|return|>", "hm[/THINK]Yes", "analysishmassistantfinalYes",
	} {
		server.Script(modeltest.Say(text))
		if got := ask(t.Context(), m, question); got.Text != "Yes" || !strings.Contains(got.Thinking, "hm") {
			t.Errorf("%q gave %q and %q, %v", text, got.Text, got.Thinking, got.err)
		}
	}
}

func TestAnthropicIsShownOnlyArgumentNamesThatItTakes(t *testing.T) {
	for name, shown := range map[string]string{"$filter": "_filter", "a[gte]": "a_gte_", "a.b": "a.b", strings.Repeat("n", 70): strings.Repeat("n", 64)} {
		server := modeltest.New(t)
		server.Script(modeltest.Call("find", `{"`+shown+`":1}`))
		tool := model.Tool{Name: "find", Parameters: json.RawMessage(`{"type":"object","properties":{"` + name + `":{"type":"number"}},"required":["` + name + `"]}`)}
		got := ask(t.Context(), overAnthropic(t, openai.Options{BaseURL: server.URL, Model: "m"}), model.Prompt{Messages: question.Messages, Tools: []model.Tool{tool}})
		if got.err != nil || string(got.Calls[0].Args) != `{"`+name+`":1}` || !strings.Contains(lastSent(server), `"required":["`+shown+`"]`) {
			t.Errorf("%s: got %+v, %v, after %s", name, got.Calls, got.err, lastSent(server))
		}
	}
}
