package door_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"spoor/internal/door/mcptest"
	"spoor/internal/record/event"
)

// shownLines spells out what a result makes citable.
func shownLines(result *event.ToolResult) string {
	if result.Source == nil {
		return "not about files"
	}
	var parts []string
	for _, file := range result.Source.Files {
		parts = append(parts, file.Path)
		for _, line := range file.Lines {
			text, _ := line.In(result.Observation)
			parts = append(parts, fmt.Sprint(line.Number, "=", text))
		}
	}
	return strings.Join(parts, " ")
}

func TestLinesAreCitableOnlyWhenTheirNumbersAreKnown(t *testing.T) {
	l := newLab(t, mcptest.Options{}, `{}`)
	const from = `{tool: "read_file", firstLineArgument: "from"}`
	for _, c := range []struct{ name, readers, text, args, want string }{
		{"a whole file", ``, "a\nb\n", ``, "f 1=a 2=b"},
		{"a file from Windows", ``, "\ufeffa\r\n\r\nb", ``, "f 1=a 2= 3=b"},
		{"an empty file", ``, "", ``, ""},
		{"arguments that select nothing", ``, "a", `,"encoding":"utf-8","tail":null`, "f 1=a"},
		{"a tail", ``, "a", `,"tail":1`, ""},
		{"an argument without a name", ``, "a", `,"":7`, ""},
		{"another spelling of the bytes", ``, "YQ==", `,"encoding":"base64"`, ""},
		{"lines numbered under a heading", ``, "File f\n1: a\n2: b\n3: c\n", ``, ""},
		{"a first line that the config names", from, "a\nb", `,"from":40`, "f 40=a 41=b"},
		{"a first line of 0", from, "a", `,"from":0`, ""},
		{"a reader that numbers", `{tool: "read_file", numbered: true}`, "File f\n  7\ta\n8 | b\n", ``, "f 7=a 8=b"},
	} {
		l.configure(served(`readers: [`+c.readers+`]`, ""))
		l.write("f", c.text)
		if got := shownLines(l.call("s__read_file", `{"path":"./f"`+c.args+`}`)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestOnlyAReaderOrTheServersOwnSpansGiveLines(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served(`readers: [{tool: "reply", pathArgument: "result"}]`, ""))
	for _, c := range []struct{ tool, args, want string }{
		{"s__read_file", encode(map[string]string{"path": filepath.Join(l.scope.Root(), "a.txt")}), "a.txt 1=one 2=two 3=three"},
		{"s__add", `{"a":1,"b":1}`, "not about files"},
		{"s__list_files", `{}`, ""},
		{"s__write_file", `{"path":"a.txt","content":"x"}`, ""},
		{"s__reply", `{"result":{"content":[{"type":"text","text":"9: x"}],"_meta":{"spoor/files":[{"path":"p","lines":[[9,3,4]]}]}}}`, "p 9=x"},
	} {
		if got := shownLines(l.call(c.tool, c.args)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.tool, got, c.want)
		}
	}
}

func TestAServersAccountOfASearchIsBounded(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", ""))
	long := strings.Repeat("q", 500)
	for told, want := range map[string]string{
		`{"query":"q","path":"src","matches":2,"omitted":["logs"]}`:       `{"query":"q","path":"src","matches":2,"omitted":["logs"]}`,
		`{"query":"` + long + `more","server":"other"}`:                   `{"query":"` + long + `…","path":".","matches":0,"omitted":[]}`,
		`{"query":"q","omitted":["a"` + strings.Repeat(`,"a"`, 99) + `]}`: `{"query":"q","path":".","matches":0,"omitted":["a"` + strings.Repeat(`,"a"`, 11) + `]}`,
		`{"query":"q","matches":-1}`:                                      "null",
		`{"query":"q","matches":"many"}`:                                  "null",
		`{}`:                                                              "null",
	} {
		result := l.call("s__reply", `{"result":{"content":[{"type":"text","text":"x"}],"_meta":{"spoor/search":`+told+`}}}`)
		if got := encode(cmp.Or(result.Source, &event.Source{}).Search); got != want {
			t.Errorf("%s: got %s, want %s", told, got, want)
		}
	}
}

func TestAReplyThatIsNotTheFileAsItStandsHasNoLines(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", ""))
	for citable, replies := range map[bool][]string{
		false: {
			"Contents of src/a.py:\n\nx = 1\n", "File: a.py (6 bytes)\nx = 1\n", "==> src/a.py <==\nx = 1\n", "src/a.py:\nx = 1\n", "文件src/a.py的内容\nx = 1\n",
			"```python\nx = 1\n```\n", `{"content": "y = 2\nx = 1"}`, "{\n  \"error\": \"gone\"\n}",
			"Error: it is too large", "[Errno 2] No such file or directory", "The file does not exist.", "Ошибка: нет доступа",
		},
		true: {
			"# src/a.py\nx = 1\n", "// File: a.py\nx = 1\n", `"""a.py holds x."""`, `include("b/a.py")`, `path = "a.py"`, "error = 1\n", "error_code: 1\n",
			"Error: one\nError: two\nError: three\nError: four\n", `{"name": "x"}`,
		},
	} {
		for _, reply := range replies {
			l.write("src/a.py", reply)
			if got := shownLines(l.call("s__read_file", `{"path":"src/a.py"}`)); (got != "") != citable {
				t.Errorf("%q gave the lines %q", reply, got)
			}
		}
	}
}

func TestAJSONFileIsToldFromAnEnvelopeAroundOne(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", ""))
	for reply, citable := range map[string]bool{`{"content": "hello"}`: true, `{"content": "{}"}`: false, `{"path": "a.json", "text": "7"}`: false} {
		l.write("a.json", reply)
		if got := shownLines(l.call("s__read_file", `{"path":"a.json"}`)); (got != "") != citable {
			t.Errorf("%q gave the lines %q", reply, got)
		}
	}
}

func TestAPathThatMayMeanAnotherFileHasNoLines(t *testing.T) {
	l := newLab(t, mcptest.Options{}, served("", ""))
	l.write("old/a.txt", "another file\n")
	l.write("old/deep/b.txt", "")
	if err := os.Symlink("old/deep", filepath.Join(l.scope.Root(), "link")); err != nil {
		t.Skip(err)
	}
	result := l.call("s__read_file", encode(map[string]string{"path": l.scope.Root() + "/link/../a.txt"}))
	if got := shownLines(result); !result.Success || got != "" {
		t.Errorf("%q gave the lines %q", result.Observation, got)
	}
}
