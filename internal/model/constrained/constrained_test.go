package constrained

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"spoor/internal/model"
)

var tools = []model.Tool{
	{Name: "x__search_code", Parameters: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"},"path":{"type":"string"}},"required":["query"]}`)},
	{Name: "x__weather", Parameters: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}}}`)},
}

type saying struct {
	text string
	seen *model.Prompt
}

func (s saying) Complete(_ context.Context, p model.Prompt, _ func(model.Delta)) (model.Reply, error) {
	*s.seen = p
	return model.Reply{Text: s.text}, nil
}

func TestTheSchemaAllowsOnlyRepliesThatCouldGetSomewhere(t *testing.T) {
	replies := []string{
		`{"tool":"x__search_code","arguments":{"query":"q"}}`,
		`{"tool":"x__search_code","arguments":{"query":"q","path":"p"}}`,
		`{"tool":"x__weather","arguments":{"city":"Омск"}}`,
		`{"file":"any/file.c","line":9,"quote":"anything","answer":""}`,
		`{"answer":"NOT FOUND"}`,
		`{"answer":"Hello."}`,
		`{"tool":"x__other","arguments":{}}`,
	}
	for expect, want := range map[model.Expectation]string{
		model.CallOnly: "y-y----", model.CallOrText: "yyyyyy-", model.CallOrCitation: "yyyyy--", model.CitationOnly: "---yy--", model.TextOnly: "---yyy-",
	} {
		var schema jsonschema.Schema
		if err := json.Unmarshal(format(tools, expect), &schema); err != nil {
			t.Fatal(err)
		}
		resolved, _ := schema.Resolve(nil)
		for i, reply := range replies {
			var value any
			_ = json.Unmarshal([]byte(reply), &value)
			if allowed := resolved.Validate(value) == nil; allowed != (want[i] == 'y') {
				t.Errorf("expectation %d, %s: allowed is %v", expect, reply, allowed)
			}
		}
	}
}

func TestAnAnswerKeepsTheModelsOwnWords(t *testing.T) {
	for said, want := range map[string]string{
		`{"file":"a.go","line":3,"quote":"x := 1","answer":"It is 1."}`:         "It is 1.\na.go:3: `x := 1`",
		"{\"file\":\"a.go\",\"line\":3,\"quote\":\"s := `a`\",\"answer\":\"\"}": "a.go:3: `` s := `a` ``",
		`{"file":"a.go","line":3,"quote":"a\nb","answer":""}`:                   "a.go:3:\n```\na\nb\n```",
		"{\"file\":\"a.go\",\"line\":3,\"quote\":\"`x`\",\"answer\":\"\"}":      "a.go:3: `x`",
		`{"file":"old a.go","line":3,"quote":"x","answer":""}`:                  "`old a.go`:3: `x`",
		`{"answer":"NOT FOUND"}`:            "NOT FOUND",
		"A server that ignores the schema.": "A server that ignores the schema.",
	} {
		reply, err := Wrap(saying{said, &model.Prompt{}}).Complete(t.Context(), model.Prompt{Tools: tools}, func(model.Delta) {})
		if err != nil || reply.Text != want || reply.Raw != said {
			t.Errorf("%s: got %q, %v", said, reply.Text, err)
		}
	}
}

func TestCallsAndResultsReachTheModelAsPlainTurns(t *testing.T) {
	var seen model.Prompt
	history := []model.Message{
		{Role: model.User, Text: "Weather?"},
		{Role: model.Assistant, Calls: []model.Call{{Name: "x__weather", Args: json.RawMessage(`{}`)}, {Name: "x__weather", Args: json.RawMessage(`{"city":"b"}`)}}},
		{Role: model.ToolResult, Text: "rain"}, {Role: model.ToolResult, Text: "snow"},
	}
	reply, _ := Wrap(saying{`{"tool":"x__weather","arguments":{"city":"c"}}`, &seen}).Complete(t.Context(), model.Prompt{Tools: tools[1:], Messages: history}, func(model.Delta) {})
	if len(reply.Calls) != 1 || string(reply.Calls[0].Args) != `{"city":"c"}` || reply.Text != "" {
		t.Errorf("got %+v", reply)
	}
	if seen.Tools != nil || !strings.Contains(seen.System, "x__weather") || len(seen.Messages) != 3 || seen.Messages[2].Text != "Result:\nrain\n\nResult:\nsnow" {
		t.Errorf("sent %+v", seen)
	}
}

func TestWithoutSearchTheFirstCallListsUnlessAFileWasNamed(t *testing.T) {
	files := []model.Tool{{Name: "x__list_files"}, {Name: "x__read_file"}}
	for question, want := range map[string]int{"Where is the timeout set.": 1, "逾時寫在哪一行？": 1, "What does config.py set?": 2, "config.py 裡有什麼？": 2} {
		p := model.Prompt{Tools: files, Expect: model.CallOnly, Messages: []model.Message{{Role: model.User, Text: question}}}
		if got := callable(p); len(got) != want {
			t.Errorf("%s: %v", question, got)
		}
	}
}
