package textcall_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"spoor/internal/model"
	"spoor/internal/model/textcall"
)

var tools = []model.Tool{
	{Name: "files__read", Parameters: json.RawMessage(`{"properties":{"path":{},"all":{}}}`)},
	{Name: "files__list"},
}

const (
	bare   = `{"name": "read", "arguments": {"path": "a"}}`
	tagged = "<tool_call>" + bare + "</tool_call>"
	readA  = `read{"path":"a"}`
)

func fenced(language, body string) string { return "```" + language + "\n" + body + "\n```" }

func dsml(mark, wrapper, value string) string {
	text := "<%" + wrapper + ">\n<%invoke name=\"read\">\n<%parameter name=\"path\" " + value + "</%parameter>\n</%invoke>\n</%" + wrapper + ">"
	return strings.ReplaceAll(text, "%", mark)
}

// written holds replies, the calls in them and the text that remains.
var written = []struct{ text, calls, rest string }{
	{bare, readA, ""},
	{`{"name":"files__read","parameters":{"path":"a"}}`, `files__read{"path":"a"}`, ""},
	{`{"arguments":{"path":"a"},"name":"read"}`, readA, ""},
	{"[\n " + bare + ",\n " + bare + "\n]", readA + readA, ""},
	{bare + "\n" + bare, readA + readA, ""},
	{bare + "; " + bare, readA + readA, ""},
	{bare + "\n</tool_call>", readA, ""},
	{fenced("json", bare), readA, ""},
	{fenced("", bare) + "\n" + fenced("JSON", bare), readA + readA, ""},
	{"```json\n" + bare, readA, ""},
	{"`" + bare + "`", readA, ""},
	{"I'll read it.\n" + fenced("json", bare), readA, "I'll read it."},
	{"Let me look: " + bare, readA, "Let me look:"},
	{"让我看看。\n" + bare, readA, "让我看看。"},
	{"Сейчас прочитаю файл.\n" + bare, readA, "Сейчас прочитаю файл."},
	{`{"id":"1","type":"function","function":{"name":"read","arguments":"{\"path\": \"a\"}"}}`, readA, ""},
	{`{"tool_calls":[{"function":` + bare + `}]}`, readA, ""},
	{`{"tool":"read","args":{"path":"a"}}`, readA, ""},
	{`{"name":"read","path":"a"}`, readA, ""},
	{`{"read":{"path":"a"}}`, readA, ""},
	{`{"name":"list"}`, "list{}", ""},
	{`{'name': 'read', 'arguments': {'path': 'it\'s', 'all': True, 'x': None,},}`, `read{"path":"it's","all":true,"x":null}`, ""},
	{`{"name":"read","arguments":{"path":"\w+\u00e9\ud83d\ude00\n","n":12345678901234567890}}`, `read{"path":"\\w+é😀\n","n":12345678901234567890}`, ""},
	{fenced("json", "{\"name\":\"read\",\"arguments\":{\"path\":\"```\"}}"), "read{\"path\":\"```\"}", ""},
	{"One moment. " + tagged, readA, "One moment."},
	{"The file is next " + tagged, readA, "The file is next"},
	{"<tool_call>\n" + bare, readA, ""},
	{tagged + "\n" + tagged + "\nDone.", readA + readA, "Done."},
	{"First.\n" + tagged + "\nSecond.\n" + tagged, readA + readA, "First.\n\nSecond."},
	{"<tool_call>[" + bare + "," + bare + "]</tool_call>", readA + readA, ""},
	{"<tool_call>" + fenced("json", bare) + "</tool_call>", readA, ""},
	{"<tool_call>" + bare + "}</tool_call>", readA, ""},
	{fenced("xml", tagged), readA, ""},
	{"<tools>\n" + bare + "\n</tools>", readA, ""},
	{`<tool_call>{"name":"made_up","arguments":{}}</tool_call>`, "made_up{}", ""},
	{`<tool_call>{"name":"read","arguments":{"path":"</tool_call><think>"}}</tool_call>`, `read{"path":"</tool_call><think>"}`, ""},
	{"<think>" + tagged + "</think>" + tagged, readA, ""},
	{"<tool_call>\n<function=read>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>", readA, ""},
	{"<function=read><parameter=path>a</parameter></function></tool_call>", readA, ""},
	{"<function=read><parameter=path>a</parameter>", readA, ""},
	{"<function=read><parameter=path>a<parameter=all>true</function>", `read{"path":"a","all":"true"}`, ""},
	{"<function=read><parameter=path>\n  <b>a</b>\n\n</parameter>", `read{"path":"  <b>a</b>\n"}`, ""},
	{"<function=list></function><function=list></function>", "list{}list{}", ""},
	{`<function=read>{"path":"a"}</function>`, readA, ""},
	{`<function_calls><invoke name="read"><parameter name="path">a</parameter></invoke></function_calls>`, readA, ""},
	{"<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>", readA, ""},
	{`<tool_use><name>read</name><arguments>{"path":"a"}</arguments></tool_use>`, readA, ""},
	{`[TOOL_CALLS]read[ARGS]{"path":"a"}[TOOL_CALLS]list[CALL_ID]a1b2c3d4e[ARGS]{}`, readA + "list{}", ""},
	{"[TOOL_CALLS][" + bare + "]", readA, ""},
	{`<|python_tag|>{"name":"read","parameters":{"path":"a"}}<|eom_id|>`, readA, ""},
	{`[read(path="a", all=True), list()]`, `read{"path":"a","all":true}list{}`, ""},
	{`read(path=r'a\n', all=(1, -2.5))`, `read{"path":"a\\n","all":[1,-2.5]}`, ""},
	{fenced("tool_code", `print(read(path="a"))`), readA, ""},
	{`<|tool_call_start|>[read(path="a")]<|tool_call_end|>`, readA, ""},
	{"functools[" + bare + "]", readA, ""},
	{"Action: read\nAction Input: {\"path\": \"a\"}", readA, ""},
	{`<|tool_call>call:read{path:<|"|>a<|"|>}<tool_call|>`, readA, ""},
	{`<|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{"path":"a"}<|tool_call_end|>`, readA, ""},
	{`<|channel|>commentary to=functions.read <|constrain|>json<|message|>{"path":"a"}<|call|>`, readA, ""},
	{"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n" + fenced("json", `{"path":"a"}`) + "<｜tool▁call▁end｜><｜tool▁calls▁end｜>", readA, ""},
	{`to=functions.read {"path":"a"}`, readA, ""},
	{` to=functions.read<|channel|>commentary json<|message|>{"path":"a"}<|call|>`, readA, ""},
	{`<|start|>assistant to=functions.read<|channel|>commentary <|constrain|>json<|message|>{"path":"a"}<|call|>`, readA, ""},
	{`<|channel|>analysis<|message|>Look.<|end|><|start|>assistant<|channel|>commentary to=functions.read json<|message|>{"path":"a"}`, readA, ""},
	{`<|channel|>analysis to=functions.read code<|message|>{"path":"a"}<|call|>`, readA, ""},
	{`commentary to=functions.read json{"path":"a"}`, readA, ""},
	{dsml("｜DSML｜", "tool_calls", `string="true">a`), readA, ""},
	{dsml("|DSML|", "function_calls", `string="false">[1,2]`), `read{"path":[1,2]}`, ""},
	{"One moment.\n" + dsml("｜｜DSML｜｜", "tool_calls", `>a`), readA, "One moment."},
	{"<|tool_calls|>[" + bare + "," + bare + "]<|/tool_calls|>", readA + readA, ""},
	{`read:0<|tool_call_argument_begin|>{"path":"a"}<|tool_calls_section_end|>`, readA, ""},
	{"I'll look.\n" + `functions.read:12 <|tool_call_argument_begin|> {"path":"a"} <|tool_call_end|>`, readA, "I'll look."},
	{`<|tool_call>call:read(path: "a", all: true)<tool_call|>`, `read{"path":"a","all":true}`, ""},
	{`<|tool_call>call:read(path=<|"|>a<|"|>)<tool_call|><|tool_response>`, readA, ""},
	{"<|channel>thought\nLook.<channel|>" + `<|tool_call>call:read{path:"a"}<tool_call|>`, readA, ""},
	{"<tool_call>read<arg_key>path</arg_key><arg_value>a</tool_call>", readA, ""},
	{"<tool_call>read<arg_key>path</arg_key><arg_value>a\n<arg_key>all</arg_key><arg_value>true</arg_value></tool_call>", `read{"path":"a","all":"true"}`, ""},
	{`<minimax:tool_call><invoke name="read"><parameter name="path">a</parameter></invoke></minimax:tool_call>`, readA, ""},
}

var resembling = []string{
	`The manifest is {"name": "demo"}.`,
	`{"name":"read","version":"1.0"}`,
	`{"name":"read","description":"Reads.","parameters":{"type":"object"}}`,
	`{"name":"open_file","arguments":{"path":"a"}}`,
	`{"name":"ead","arguments":{"path":"a"}}`,
	`{"config": ` + bare + `}`,
	"[" + bare + `, {"name":"demo"}]`,
	"I will explain. You send " + bare + " to the server.",
	"For example:\n" + fenced("json", bare),
	"For example:\n" + fenced("json", bare) + "\n" + fenced("json", bare),
	"The file contains " + tagged,
	"Let me give an example:\n" + tagged,
	"The request is:\n" + fenced("json", bare),
	"Sure, a call looks like this:\n" + bare,
	fenced("json", bare) + "\nThat is the shape of a request.",
	"Let me quote notes.md:3\n" + fenced("", tagged),
	"The file says: " + tagged,
	"notes.md:1 has this line:\n" + tagged,
	"Qwen wraps calls as " + tagged + " in its output.",
	"Use `" + tagged + "` for that.",
	`It holds "` + tagged + `"`,
	"> " + tagged,
	"例如：" + tagged,
	"The <tool_call> tag opens a call, and </tool_call> ends it.",
	"<tool_call> is a tag.",
	"Mistral uses [TOOL_CALLS] instead.",
	"Tags such as <function=name> exist.",
	"It calls read(path) twice, see [read](a.md).",
	"[read(path=os.getcwd())]",
	fenced("python", "x = 1\nread(path=\"a\")"),
	"a < b, x[0], <tool and {braces",
	"read:12 is where it starts.",
	`A call begins with to=functions.read {"path":"a"} in that format.`,
	"to=functions.read is the recipient.",
	"functools.partial wraps it.",
	"For example:\n" + dsml("｜DSML｜", "tool_calls", `>a`),
}

var broken = []string{
	`<tool_call>{"name":"read","arguments":{"path":"src/la`,
	`<tool_call>{"name":"read","arguments":{"path":"a"}</tool_call>`,
	`<tool_call>{"name":"read" "arguments":{}}</tool_call>`,
	`<tool_call>{"arguments":{}}</tool_call>`,
	"<tool_call>not a call at all</tool_call>",
	"One moment. <tool_call>",
	"<tool_call></tool_call>",
	tagged + `<tool_call>{"name":"re`,
	"<function=read><parameter=path>src/la",
	"<function=read><parameter=path>a</parameter><param",
	"<function=read>",
	`[TOOL_CALLS]read[ARGS]{"path":`,
	`<|python_tag|>[read(path=input())]`,
	`{"name":"read","arguments":{"path":"src/la`,
	"```json\n" + `{"name":"read","arguments":{"path":"src/la`,
	fenced("tool_call", "{oops"),
	`to=functions.read {"path":"src/la`,
	`read:0<|tool_call_argument_begin|>{"path":"src/la`,
	`<|tool_call>call:read(path: "src/la`,
	`<|tool_calls|>[{"name":"read","arguments":{"path":"a"}},{"name":"re`,
	"<tool_call>read<arg_key>path</arg_key><arg_value>src/la",
	`<｜DSML｜tool_calls><｜DSML｜invoke name="read"><｜DSML｜parameter name="path" string="true">src/la`,
	"<tool_call>" + strings.Repeat("[", 100_000),
}

func brief(t *testing.T, calls []model.Call) (out string) {
	for _, call := range calls {
		if !call.FromText || call.Name == "" || !json.Valid(call.Args) {
			t.Errorf("an unsound call: %+v", call)
		}
		out += call.Name + string(call.Args)
	}
	return out
}

func TestCallsWrittenAsTextAreRead(t *testing.T) {
	for _, c := range written {
		if rest, calls, err := textcall.Read(c.text, tools); brief(t, calls) != c.calls || rest != c.rest || err != nil {
			t.Errorf("%s\n\tgave %s, %q, %v", c.text, brief(t, calls), rest, err)
		}
	}
}

func TestTextThatResemblesOrQuotesACallStaysText(t *testing.T) {
	for _, text := range resembling {
		if rest, calls, err := textcall.Read(text, tools); calls != nil || rest != text || err != nil {
			t.Errorf("%s\n\tgave %s, %q, %v", text, brief(t, calls), rest, err)
		}
	}
}

func TestABrokenCallIsAFaultAndNothingRuns(t *testing.T) {
	for _, text := range broken {
		if rest, calls, err := textcall.Read(text, tools); calls != nil || model.KindOf(err) != model.Malformed || strings.ContainsAny(rest, "<{[") {
			t.Errorf("%.200s\n\tgave %s, %.200q, %v", text, brief(t, calls), rest, err)
		}
	}
}

func TestNoCallIsTakenFromThinking(t *testing.T) {
	for _, text := range []string{"<think>" + tagged + "</think>No.", tagged + "</think>No.", "No.\n<think>" + tagged} {
		if rest, calls, err := textcall.Read(text, tools); calls != nil || rest != "No." || err != nil {
			t.Errorf("%s\n\tgave %s, %q, %v", text, brief(t, calls), rest, err)
		}
	}
}

func TestWithoutToolsOnlyMarkedCallsCount(t *testing.T) {
	_, marked, _ := textcall.Read(tagged, nil)
	_, unmarked, _ := textcall.Read(bare, nil)
	if brief(t, marked) != readA || unmarked != nil {
		t.Errorf("got %v and %v", marked, unmarked)
	}
}

func TestACutOffValueIsNeverCompleted(t *testing.T) {
	for _, c := range written {
		if !strings.HasPrefix(c.calls, readA) {
			continue
		}
		text := strings.NewReplacer(`"a"`, `"abc"`, `"a\"`, `"abc\"`, ">a<", ">abc<", "\na\n", "\nabc\n").Replace(c.text)
		for end := range text {
			if _, calls, _ := textcall.Read(text[:end], tools); calls != nil && !strings.HasPrefix(brief(t, calls), `read{"path":"abc"}`) {
				t.Errorf("%s\n\tgave %s", text[:end], brief(t, calls))
			}
		}
	}
}

type modelFunc func(delta func(model.Delta)) (model.Reply, error)

func (f modelFunc) Complete(_ context.Context, _ model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	return f(delta)
}

// stream plays a reply through Recover in pieces of that size.
func stream(reply model.Reply, failure error, size int) (got model.Reply, shown string, err error) {
	got, err = textcall.Recover(modelFunc(func(delta func(model.Delta)) (model.Reply, error) {
		for at := 0; at < len(reply.Text); at += size {
			delta(model.Delta{Text: reply.Text[at:min(len(reply.Text), at+size)]})
		}
		return reply, failure
	})).Complete(context.Background(), model.Prompt{Tools: tools}, func(d model.Delta) { shown += d.Text })
	return got, shown, err
}

func TestTheStreamShowsTheTextAndNoMarkup(t *testing.T) {
	for size := 1; size < 12; size++ {
		for _, c := range written {
			got, shown, err := stream(model.Reply{Text: c.text}, nil, size)
			if strings.TrimSpace(shown) != c.rest || got.Text != c.rest || brief(t, got.Calls) != c.calls || got.Raw == "" || err != nil {
				t.Fatalf("%s\n\tin pieces of %d showed %q and gave %+v, %v", c.text, size, shown, got, err)
			}
		}
		for _, text := range resembling {
			if got, shown, _ := stream(model.Reply{Text: text}, nil, size); shown != text || got.Raw != "" {
				t.Fatalf("%s\n\tin pieces of %d showed %q", text, size, shown)
			}
		}
		if got, shown, _ := stream(model.Reply{Text: "A. <think>hm</think>B."}, nil, size); shown != "A. B." || got.Thinking != "hm" {
			t.Fatalf("showed %q and gave %+v", shown, got)
		}
	}
}

func TestAnOrdinaryAnswerIsNotHeldBack(t *testing.T) {
	text := "See `a.go:3` [1], where x < y:\n" + fenced("go", "func f() { return }") + "\nThat is all."
	if _, shown, _ := stream(model.Reply{Text: text}, context.Canceled, 3); shown != text {
		t.Errorf("before the end, only %q was shown", shown)
	}
}

func TestANativeCallOrAFailureLeavesTextCallsUnread(t *testing.T) {
	native, _, _ := stream(model.Reply{Text: tagged, Calls: []model.Call{{Name: "list"}}}, nil, 5)
	if len(native.Calls) != 1 || native.Calls[0].Name != "list" || native.Text != "" {
		t.Errorf("got %+v", native)
	}
	if cut, shown, err := stream(model.Reply{Text: tagged}, model.Faultf(model.CutOff, "cut"), 5); cut.Calls != nil || shown != "" || model.KindOf(err) != model.CutOff {
		t.Errorf("got %+v, %q, %v", cut, shown, err)
	}
}

func TestARetryDropsWhatWasHeldBack(t *testing.T) {
	var shown []string
	_, _ = textcall.Recover(modelFunc(func(delta func(model.Delta)) (model.Reply, error) {
		delta(model.Delta{Text: "<tool_call>{"})
		delta(model.Delta{Retry: "again"})
		delta(model.Delta{Text: "Yes."})
		return model.Reply{Text: "Yes."}, nil
	})).Complete(t.Context(), model.Prompt{}, func(d model.Delta) { shown = append(shown, d.Retry+d.Text) })
	if strings.Join(shown, "|") != "again|Yes." {
		t.Errorf("showed %q", shown)
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range written {
		f.Add(c.text, uint8(3))
	}
	for _, text := range append(broken[:len(broken)-1:len(broken)-1], resembling...) {
		f.Add(text, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		got, shown, err := stream(model.Reply{Text: text}, nil, int(size)+1)
		brief(t, got.Calls)
		if err != nil && got.Calls != nil {
			t.Errorf("calls came with the error %v", err)
		}
		if err == nil && got.Calls == nil && model.SplitThinking(model.Reply{Text: text}).Text == strings.TrimSpace(text) && strings.TrimSpace(shown) != strings.TrimSpace(text) {
			t.Errorf("showed %q", shown)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for name, unit := range map[string]string{
		"answer": "See `a.go:3`, where x[0] < y.\n", "braces": `{"name":"`, "brackets": "[ ", "markers": "a <tool_call> b ", "ticks": "` a\n", "quotes": `"\"`,
	} {
		text := strings.Repeat(unit, 64<<10/len(unit))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _, _ = textcall.Read(text, tools)
			}
		})
	}
}
