package upstream

import (
	"bufio"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"spoor/internal/door/mcptest"
	"spoor/internal/lib/excerpt"
)

func TestEveryShapeOfResultBecomesText(t *testing.T) {
	const (
		hi   = `{"type":"text","text":" 你好\r\n"}`
		meta = `"_meta":{"spoor/files":[{"path":"a","lines":[[3,1,7]]}]}`
	)
	s, _ := scripted(t, mcptest.Options{}, Spec{})
	for result, want := range map[string]Result{
		`{"content":[` + hi + `]}`:                             {Text: " 你好\r\n", Bare: true},
		`{"content":[` + hi + `],"structuredContent":{"a":1}}`: {Text: " 你好\r\n", Bare: true, Beside: `{"a":1}`},
		`{"content":[` + hi + `],"isError":true}`:              {Text: " 你好\r\n", Bare: true, IsError: true},
		`{"content":[` + hi + `],` + meta + `}`: {
			Text: " 你好\r\n", Bare: true, Files: []excerpt.File{{Path: "a", Lines: []excerpt.Line{{Number: 3, Start: 1, End: 7}}}},
		},
		`{"content":[` + hi + `,` + hi + `],` + meta + `}`:                        {Text: " 你好\r\n\n 你好\r\n"},
		`{"content":[` + hi + `],"_meta":{"spoor/files":[{"path":"a"},7]}}`:       {Text: " 你好\r\n", Bare: true},
		`{"structuredContent":{"z":9007199254740993,"a":1}}`:                      {Text: `{"z":9007199254740993,"a":1}`},
		`{"content":[{"type":"image","mimeType":"image/png","data":"MTIzNDU="}]}`: {Text: "[image: image/png, 5 bytes, not shown]"},
		`{"content":[{"type":"resource","resource":{"uri":"a://b","text":"c"}}]}`: {Text: "[resource: a://b]\nc"},
		`{"content":[{"type":"resource","resource":{"uri":"a:","blob":"MTIz"}}]}`: {Text: "[resource: a:, 3 bytes, not shown]"},
		`{"content":[{"type":"resource_link","uri":"a://b","name":"b"}]}`:         {Text: "[resource link: a://b, b]"},
		`{"content":[{"type":"smell"}]}`:                                          {Text: `[content of the unknown type "smell", not shown]`},
		`{"content":[{"type":"text","text":""}]}`:                                 {Text: "(the result is empty)"},
		`{}`:               {Text: "(the result is empty)"},
		`{"isError":true}`: {Text: "(the tool failed and gave no reason)", IsError: true},
	} {
		if got := mustDo(t, s, call("reply", `{"result":`+result+`}`)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", result, got, want)
		}
	}
}

func TestWhatCannotBeUsedIsAnErrorResult(t *testing.T) {
	s, _ := scripted(t, mcptest.Options{}, Spec{})
	for want, r := range map[string]Request{
		"not an MCP result":              call("reply", `{"result":{"content":"plain"}}`),
		"wants more input":               call("reply", `{"result":{"resultType":"input_required"}}`),
		"MCP error -32602: no such tool": call("nope", ""),
		"not JSON":                       call("add", "{"),
		"uri is required":                {Method: ReadResource},
		"name is required":               {Method: GetPrompt},
	} {
		if got := mustDo(t, s, r); !got.IsError || got.Bare || !strings.Contains(got.Text, want) {
			t.Errorf("want %q, got %+v", want, got)
		}
	}
}

func TestResourcesAreJSONAndPromptsAreLabelled(t *testing.T) {
	s, _ := scripted(t, mcptest.Options{}, Spec{})
	list := func(field string, lines ...string) string {
		return fmt.Sprintf("{\n  %q: [\n    {\n      %s\n    }\n  ]\n}", field, strings.Join(lines, ",\n      "))
	}
	for want, r := range map[string]Request{
		list("resources", `"name": "motto"`, `"uri": "note://motto"`):   {Method: ListResources},
		list("contents", `"uri": "a://<b>"`, `"text": "measure twice"`): {Method: ReadResource, Args: []byte(`{"uri":"a://<b>","URI":"a://c"}`)},
		list("prompts", `"name": "review"`):                             {Method: ListPrompts},
		"user: review it closely":                                       {Method: GetPrompt, Args: []byte(`{"name":"review","arguments":{"a":"b"}}`)},
	} {
		if got := mustDo(t, s, r); !reflect.DeepEqual(got, Result{Text: want}) {
			t.Errorf("want %s, got %+v", want, got)
		}
	}
}

type filler struct{}

func (filler) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

func TestAnOversizedLineIsTracedToItsRequestInBoundedMemory(t *testing.T) {
	for _, c := range []struct {
		start, end string
		id         any
	}{
		{`{"jsonrpc":"2.0","id":7,"result":{"t":"`, `","id":1}}`, int64(7)},
		{`{"id": 7, "jsonrpc": "2.0", "result": {"t":"`, `"}}`, int64(7)},
		{`{"result":{"id":1,"t":"`, `"},"jsonrpc":"2.0","id":7}`, int64(7)},
		{`{"jsonrpc":"2.0","method":"notifications/message","params":{"t":"`, `","id":7}}`, nil},
	} {
		lines := bufio.NewReader(io.MultiReader(strings.NewReader(c.start), io.LimitReader(filler{}, 2*maxMessage), strings.NewReader(c.end+"\r\nnext\n")))
		line, err := readLine(lines)
		var id any
		if response, ok := line.decode().(*jsonrpc.Response); ok {
			id = response.ID.Raw()
		}
		next, _ := readLine(lines)
		if kept := cap(line.text) + cap(line.end); err != nil || id != c.id || kept > 1<<10 || string(next.text) != "next\n" {
			t.Errorf("%s: id %v, kept %d bytes, then %.20q, %v", c.start, id, kept, next.text, err)
		}
	}
}

func TestAMessageQuotedInALogLineIsNoAnswer(t *testing.T) {
	const message = `{"jsonrpc":"2.0","id":1,"result":{}}`
	for line, want := range map[string]bool{message: true, "\ufeff" + message + "\r\n": true, "DEBUG read " + message: false} {
		if got := (&bounded{text: []byte(line)}).decode() != nil; got != want {
			t.Errorf("%q: %v", line, got)
		}
	}
}

func TestTheTailOfALogNeverBeginsInsideAWord(t *testing.T) {
	var log tail
	_, _ = fmt.Fprint(&log, "key=", strings.Repeat("s", tailSize), " was refused\n")
	if got := log.String(); got != "was refused" {
		t.Errorf("got %q", got)
	}
}
