// Package answer reads a model's Markdown into what it claims: citations, the quotes beside them, and stated values.
// It goes by position and form, and decides nothing about whether a claim is true.
package answer

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"spoor/internal/evidence/internal/seen"
	"spoor/internal/evidence/internal/token"
)

// Answer is a parsed answer.
type Answer struct {
	Blocks []*Block
	// NotFound is set when it begins with NOT FOUND.
	NotFound bool
}

// Kind is a kind of Markdown block.
type Kind int

// The kinds of block.
const (
	Paragraph Kind = iota
	Heading
	Item
	Row
	Fence
)

// Block is a paragraph, a heading, a list item, a table row or a fence.
type Block struct {
	Kind Kind
	// Passage numbers the blocks that read as one paragraph, such as a lead-in, its list and its fence.
	Passage int
	// Indent tells a nested list item from its parent.
	Indent    int
	Sentences []*Sentence

	lines      []string
	info       string
	lineColumn []bool
	// offsets are where info and then each of lines begin in the text.
	offsets []int
}

// Sentence is a sentence, a table row or a fence.
type Sentence struct {
	Citations []*Citation
	Quotes    []*Quote
	// Values are what the sentence says that something is set to.
	Values []Value
	// LeadsIn is set for a sentence such as "The code is:", which presents a fence as the cited lines.
	LeadsIn bool

	// text is the whole block's, and the sentence is text[start:end].
	text       []rune
	start, end int
	mentions   []*mention
}

// Range is a run of lines as written: it may be reversed or start at 0.
type Range struct{ Start, End int }

// Citation is a file and one range of its lines.
type Citation struct {
	// Path is as written, or empty when the answer names no file. Folder is the one that the answer named last.
	Path, Folder string
	Range
	// Commit is set when Path is a commit's hash. It has no lines.
	Commit bool
	Position
	// Spans are the bytes of the text that say which lines are meant.
	Spans [][2]int
	// Beside are the spans right after it and right before it, in that order.
	Beside []*Quote
	// Listed is set for one of several in a row. Closes is set when no word follows it, or their row, in its block.
	Listed, Closes bool
	// Contradicted is set for a link whose text and target name different places.
	Contradicted bool
}

// Position places a citation or a quote in its sentence. Index counts both.
type Position struct{ Clause, Index int }

// Quote is a code span or a fence. It is checked as a quote only if it is some citation's; otherwise it is an aside.
type Quote struct {
	Text string
	Position
	// Owned is set when it stands right beside a citation.
	Owned bool
	// Previous is the span before it in "`a`, `b` and `c`". Joint is set for the last in "`a` and `b` are at ...".
	Previous *Quote
	Joint    bool
	// Word says how the sentence speaks of a span.
	Word Word
	// Lines are a fence's lines, and nil for a span. Of a Diff, they are the removed and the context lines.
	Lines []seen.BlockLine
	Diff  bool
	// Signed are all the lines of a Diff, each with its sign.
	Signed []string
	// Path is the file that a fence says it comes from, and Language its label.
	Path, Language string
}

// Value is a claim such as "`a` is set to `b`".
type Value struct {
	// Key is empty in "Its value is `b`", which speaks of the sentence before.
	Key, Text string
	// Verbatim is set for "That line reads `b`".
	Verbatim bool
}

// Parse reads text. The record settles what the text cannot, such as whether a word is a file.
func Parse(text string, record *seen.Record, tools []string) Answer {
	rest, notFound := cutNotFound(text)
	text = strings.Repeat("\n", len(text)-len(rest)) + rest // so that offsets hold
	p := &parser{record: record, tools: tools, oddPaths: newPathTrie(record.Paths())}
	p.history = len(record.Commits()) > 0 || p.isTool("history")
	var blocks []*Block
	for _, b := range splitBlocks(text) {
		if b.Kind == Fence {
			blocks = append(blocks, p.readFence(b, blocks)...)
		} else {
			b.Sentences = p.readProse(b)
			blocks = append(blocks, b)
		}
	}
	p.bindFiles(blocks)
	folder := ""
	for _, b := range blocks {
		for _, s := range b.Sentences {
			folder = s.collect(folder)
		}
	}
	return Answer{Blocks: blocks, NotFound: notFound}
}

type parser struct {
	record   *seen.Record
	tools    []string
	oddPaths pathTrie
	lookups  int
	// history is set when a commit could have been shown. Otherwise a hash is only a word.
	history bool
}

// maxLookups bounds the searches of the record that parsing can cause. Past it,
// text counts as unseen, which never helps an answer.
const maxLookups = 2000

func (p *parser) inFile(text string) bool {
	p.lookups++
	return p.lookups <= maxLookups && p.record.InFile(text)
}

func (p *parser) shown(text string) bool {
	p.lookups++
	return p.lookups <= maxLookups && p.record.Shows(text)
}

// isCode reports whether a dotted word is a name from the code, not a file with an unknown extension.
func (p *parser) isCode(word string) bool {
	return p.inFile(word[strings.LastIndex(word, ".")+1:]) && p.shown(strings.Split(word, ".")[0])
}

func (p *parser) isTool(text string) bool {
	text = strings.TrimSuffix(text, "()")
	for _, name := range p.tools {
		if _, bare, _ := strings.Cut(name, "__"); text == name || text == bare {
			return true
		}
	}
	return false
}

// cutNotFound removes a leading NOT FOUND. In other letter case it must stand alone,
// since "Not found errors are handled at ..." is an answer.
func cutNotFound(text string) (string, bool) {
	const phrase, decoration = "NOT FOUND", "*_`\"“「[【"
	start := strings.TrimLeft(text, decoration+"#> \t\r\n\ufeff")
	if len(start) < len(phrase) || !strings.EqualFold(start[:len(phrase)], phrase) {
		return text, false
	}
	rest := strings.TrimLeft(start[len(phrase):], decoration+"”」]】")
	next, _ := utf8.DecodeRuneInString(rest)
	afterSpace, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, " "))
	if token.InWord(next) || unicode.IsLetter(afterSpace) && !strings.HasPrefix(start, phrase) {
		return text, false
	}
	// The opening marks go too, and a code span must not lose only one of its backticks.
	if opened := strings.Count(text[:len(text)-len(rest)], "`"); opened%2 == 1 {
		rest = strings.Replace(rest, "`", " ", 1)
	}
	return rest, true
}
