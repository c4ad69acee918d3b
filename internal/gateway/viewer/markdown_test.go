package viewer

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"spoor/internal/evidence"
)

func outline(n *node) string {
	parts := []string{n.Text}
	for _, part := range n.Parts {
		parts = append(parts, outline(part))
	}
	text := strings.Join(parts, "")
	switch {
	case n.Mark != nil && n.Mark.Result == evidence.Unquoted:
		return fmt.Sprintf("«?%d %s»", n.Mark.Citation, text)
	case n.Mark != nil:
		return fmt.Sprintf("«%s%d %s»", map[bool]string{true: "+", false: "-"}[n.Mark.OK], n.Mark.Citation, text)
	case n.Kind == "" || n.Kind == "Paragraph":
		return text
	}
	return n.Kind + "(" + text + ")"
}

func checkedTree(answer string) *node {
	var lines []evidence.Line
	for _, path := range []string{"src/config.py", "pkg/__init__.py", "a/util.py", "b/util.py"} {
		for i, text := range []string{"A = 1", "B = x | y", "C = 3"} {
			lines = append(lines, evidence.Line{Path: path, Number: 7 + i, Text: text})
		}
	}
	return treeOf(answer, evidence.Check(evidence.Input{Answer: answer, Observations: []evidence.Observation{{Call: "c1", Lines: lines}}}).Citations)
}

func TestMarkdownKeepsEachCitationsOwnMark(t *testing.T) {
	for answer, want := range map[string]string{
		"# H\n**`src/config.py:7`** `A = 1`":                     "Heading(H)Strong(CodeSpan(«+0 src/config.py:7»)) CodeSpan(A = 1)",
		"config.py:7 `A = 1`.\n\nconfig.py:7 `A = 2`.":           "«+0 config.py:7» CodeSpan(A = 1).«-0 config.py:7» CodeSpan(A = 2).",
		"config.py:7 `A = 1`.\n\nThe key is at config.py:7.":     "«+0 config.py:7» CodeSpan(A = 1).The key is at «?0 config.py:7».",
		"a/util.py:7 `A = 1`.\n\nAlso util.py:7 `A = 1`.":        "«+0 a/util.py:7» CodeSpan(A = 1).Also «-1 util.py:7» CodeSpan(A = 1).",
		"|a|\n|-|\n| **b** | config.py:7 `A = 1` |":              "Table(TableHeader(TableCell(a))TableBody(TableRow(TableCell(Strong(b))TableCell(«+0 config.py:7» `A = 1`))))",
		"[a](b \"c\") *d*. ~~e~~ **f**\n~~~A=2\ng\n~~~":          "Link(a \"c\") Emphasis(d). Strikethrough(e) Strong(f)CodeBlock(Caption(A=2)g\n)",
		"config.py(7) `A = 1`":                                   "«+0 config.py(7)» CodeSpan(A = 1)",
		"In config.py, lines 7 and 9: `A = 1`, `C = 3`":          "In config.py, lines «+0 7» and «+1 9»: CodeSpan(A = 1), CodeSpan(C = 3)",
		"见 pkg/__init__.py:9：`C = 3`\r\n":                        "见 «+0 pkg/__init__.py:9»：CodeSpan(C = 3)",
		"- [here](src/config.py#L7) `A = 1`":                     "List(ListItem(Link(here«+0 ») CodeSpan(A = 1)))",
		"[config.py:7](https://example.org) `A = 1`":             "Link(«+0 config.py:7») CodeSpan(A = 1)",
		"```python src/config.py:7\nA = 1\n```":                  "CodeBlock(Caption(python «+0 src/config.py:7»)A = 1\n)",
		"|a|b|\n|-|-|\n|config.py:8|`B = x | y`|":                "Table(TableHeader(TableCell(a)TableCell(b))TableBody(TableRow(TableCell(«+0 config.py:8»)TableCell(CodeSpan(B = x | y)))))",
		"> other.py:1 `Z` and config.py:99":                      "Blockquote(«-0 other.py:1» CodeSpan(Z) and «-1 config.py:99»)",
		"<script>x</script> &lt; \\* ![a](http://example.org/a)": "<script>x</script> &lt; \\* Image(a)",
		strings.Repeat(">", 99) + "x":                            strings.Repeat(">", 99) + "x",
	} {
		if got := outline(checkedTree(answer)); got != want {
			t.Errorf("%q\n got %q\nwant %q", answer, got, want)
		}
	}
}

func TestCodeOutsideBackticksStaysAsWritten(t *testing.T) {
	for _, answer := range []string{"2*3*4*5*6", "src/*.py,lib/**/*.go", "*.go or *.py", "5~10 and 20~30", "~/a:~/b", "__name__", `\d+\.\* \\server`, "arr[i](x)"} {
		if got := outline(treeOf(answer, nil)); got != answer {
			t.Errorf("%q gave %q", answer, got)
		}
	}
}

func TestNoCitationLosesItsMarkWhateverSurroundsIt(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		" src/config.py:7 ", " other.py:2 ", "`A = 1`", "`", "```", "\n", "\n\n", "\r\n", "**", "_", "|", "|-|-|\n", "- ", "> ", "\t", "[", "](", ")", "![", "# ", "设", "\\",
	})
	rapid.Check(t, func(t *rapid.T) {
		answer := strings.Join(rapid.SliceOf(pieces).Draw(t, "answer"), "")
		citations := evidence.Check(evidence.Input{Answer: answer}).Citations
		got := outline(treeOf(answer, citations))
		for i := range citations {
			if !strings.Contains(got, fmt.Sprintf("«-%d ", i)) || strings.Contains(got, "«+") {
				t.Fatalf("%q gave %q", answer, got)
			}
		}
	})
}
