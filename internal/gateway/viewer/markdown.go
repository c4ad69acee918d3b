package viewer

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"spoor/internal/evidence"
)

// maxDepth bounds the nesting of a tree. A deeper answer is shown as it was written.
const maxDepth = 32

// node is a part of an answer, for the page to build elements from. It is never markup. Text has no kind.
type node struct {
	Kind  string  `json:"kind,omitempty"`
	Text  string  `json:"text,omitempty"`
	Parts []*node `json:"parts,omitempty"`
	// Detail is a link's address, a heading's level, a list's first number or a cell's alignment.
	Detail string `json:"detail,omitempty"`
	Mark   *mark  `json:"mark,omitempty"`
}

// markdown knows no HTML and no link definitions, so that those stay text.
var markdown = sync.OnceValue(func() parser.Parser {
	block, inline := util.Prioritized[parser.BlockParser], util.Prioritized[parser.InlineParser]
	return parser.New(parser.WithDefaultParsers(false), parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser()),
		parser.WithBlockParsers(block(parser.NewSetextHeadingParser(), 1), block(parser.NewThematicBreakParser(), 2), block(parser.NewListParser(), 3),
			block(parser.NewListItemParser(), 4), block(parser.NewCodeBlockParser(), 5), block(parser.NewATXHeadingParser(), 6),
			block(parser.NewFencedCodeBlockParser(), 7), block(parser.NewBlockquoteParser(), 8), block(parser.NewParagraphParser(), 9)),
		parser.WithInlineParsers(inline(parser.NewCodeSpanParser(), 1), inline(parser.NewLinkParser(), 2), inline(parser.NewEmphasisParser(), 3)),
	)
})

// likeCode matches what Markdown would take apart and a model means as it stands: a span, whose bar would end a cell;
// __init__, 2*3*4, src/*.py, 5~10 and a[i](x).
var likeCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("`[^`\n]+`" + `|__[a-z_]+__|(?:[\w)]\*)+[\w(]|/\*+|\*+[./][\w*]|~+|[A-Za-z0-9]\[`)
})

// masked hides those marks from the parser, and keeps every offset.
func masked(source []byte) []byte {
	return likeCode().ReplaceAllFunc(source, func(code []byte) []byte {
		marks := "_*~["
		if string(code) == "~~" || len(code) > 2 && code[0] == '~' || bytes.Contains(code, []byte(`\|`)) {
			return code
		} else if code[0] == '`' {
			marks = "|"
		}
		code = bytes.Clone(code)
		for i, c := range code {
			if strings.IndexByte(marks, c) >= 0 {
				code[i] = 'x'
			}
		}
		return code
	})
}

// builder makes the tree of one answer.
type builder struct {
	source, parsed []byte
	// marks are those that have not been passed, and placed says whether the first has its node.
	marks   []mark
	placed  bool
	end     int
	tooDeep bool
}

// treeOf parses an answer, and marks its citations.
func treeOf(answer string, citations []evidence.Citation) *node {
	asWritten := &node{Parts: []*node{{Kind: "Paragraph", Parts: []*node{{Text: answer}}}}}
	if len(answer) > evidence.MaxAnswerBytes {
		return asWritten
	}
	b, root := &builder{source: []byte(answer), marks: marksOf(answer, citations)}, &node{}
	b.parsed = masked(b.source)
	b.addChildren(root, markdown().Parse(b.parsed), 0)
	if b.passTo(root, math.MaxInt); b.tooDeep {
		return asWritten
	}
	return root
}

func (b *builder) addChildren(to *node, parent ast.Node, depth int) {
	if depth > maxDepth {
		b.tooDeep = true
		return
	}
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		if t, isText := child.(*ast.Text); isText {
			b.addValue(to, t.Value)
			if t.SoftLineBreak() || t.HardLineBreak() {
				to.Parts = append(to.Parts, &node{Text: "\n"})
			}
		} else {
			to.Parts = append(to.Parts, b.nodeOf(child, depth))
		}
	}
}

func (b *builder) nodeOf(from ast.Node, depth int) *node {
	n := &node{Kind: from.Kind().String()}
	before := b.end
	b.addChildren(n, from, depth+1)
	address := func(destination text.SingleLineValue, title text.Value) {
		n.Detail = destination.Value(b.source)
		if said := title.Value(b.source); said != "" {
			n.Parts = append(n.Parts, &node{Text: ` "` + said + `"`})
		}
		b.passTo(n, destination.Index().Stop+len(")")) // a citation may be in the address alone
	}
	switch from := from.(type) {
	case *ast.Heading:
		n.Detail = strconv.Itoa(from.Level)
	case *ast.CodeSpan:
		b.addValue(n, from.Value)
	case *ast.List:
		if from.IsOrdered() {
			n.Detail = strconv.Itoa(from.Start)
		}
	case *gfm.TableCell:
		n.Detail = from.Alignment.String()
	case *gfm.TableRow:
		if b.end > before {
			b.addSpareCells(n)
		}
	case *ast.Link:
		address(from.Destination, from.Title)
	case *ast.Image:
		address(from.Destination, from.Title)
	case *ast.CodeBlock:
		if strings.Trim(from.Info.Value(b.source), "abcdefghijklmnopqrstuvwxyz0123456789+#-") != "" { // it is more than a language
			n.Parts = []*node{{Kind: "Caption"}}
			b.addValue(n.Parts[0], from.Info)
		}
		for _, line := range from.Value.Segments() {
			b.addText(n, text.NewIndexFromSegment(line))
		}
	}
	return n
}

// addSpareCells keeps what stands in a row past the header's columns, which Markdown drops.
func (b *builder) addSpareCells(row *node) {
	line, _, _ := bytes.Cut(b.parsed[b.end:], []byte("\n"))
	_, rest, _ := bytes.Cut(line, []byte("|"))
	rest = bytes.TrimLeft(rest, "| \t")
	if spare := len(bytes.TrimRight(rest, "| \t\r")); spare > 0 {
		cell, from := &node{Kind: "TableCell"}, b.end+len(line)-len(rest)
		b.addText(cell, text.Index{Start: from, Stop: from + spare})
		row.Parts = append(row.Parts, cell)
	}
}

func (b *builder) addValue(to *node, value text.Value) {
	if value.IsOwned() {
		to.Parts = append(to.Parts, &node{Text: value.Value(b.source)})
		return
	}
	for _, run := range value.Indices() {
		b.addText(to, run)
	}
}

// passTo goes past the marks that end by an offset. One that no text held gets a node of its own.
func (b *builder) passTo(to *node, offset int) {
	for len(b.marks) > 0 && b.marks[0].to <= offset {
		if !b.placed {
			to.Parts = append(to.Parts, &node{Kind: "Mark", Mark: &b.marks[0]})
		}
		b.marks, b.placed = b.marks[1:], false
	}
}

// addText cuts a run of text at the marks in it. Backslashes and entities stay, since in talk of code they are meant.
func (b *builder) addText(to *node, run text.Index) {
	for at := run.Start; at < run.Stop; at = b.end {
		b.passTo(to, at)
		part := &node{}
		if b.end = run.Stop; len(b.marks) > 0 && b.marks[0].from <= at {
			part.Kind, part.Mark, b.end, b.placed = "Mark", &b.marks[0], min(b.end, b.marks[0].to), true
		} else if len(b.marks) > 0 {
			b.end = min(b.end, b.marks[0].from)
		}
		value := bytes.ReplaceAll(b.source[at:b.end], []byte("\r"), nil)
		if last := len(to.Parts) - 1; last >= 0 && to.Parts[last].Kind == part.Kind && to.Parts[last].Mark == part.Mark {
			to.Parts[last].Text += string(value)
		} else {
			part.Text, to.Parts = string(value), append(to.Parts, part)
		}
	}
	b.passTo(to, run.Stop)
}
