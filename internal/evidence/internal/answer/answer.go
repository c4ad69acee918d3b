// Package answer finds the citations and quotes in a model's Markdown, and says which stand together.
// It decides nothing about whether they are true.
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
}

// Sentence is a sentence, a table row or a fence.
type Sentence struct {
	Citations []*Citation
	Quotes    []*Quote
	// Values are what the sentence says that something is set to.
	Values []Value
	// LeadsIn is set for a sentence such as "The code is:", which presents a fence as the cited lines.
	LeadsIn bool
	// Numbers are the unquoted numbers that are not line numbers.
	Numbers []string

	// text is the whole block's, and the sentence is text[start:end].
	text       []rune
	start, end int
	mentions   []*mention
}

// Range is a run of lines as written: it may be reversed or start at 0.
type Range struct{ Start, End int }

// Citation is a file and one range of its lines.
type Citation struct {
	// Path is as written, or empty when the answer names no file.
	Path string
	Range
	Clause int
	// Contradicted is set for a link whose text and target name different places.
	Contradicted bool
}

// Quote is a code span or a fence.
type Quote struct {
	Text   string
	Clause int
	// After counts the citations that come before it in its sentence.
	After int
	// With is the quote before it in "`a` and `b` are at ...".
	With *Quote
	// Lines are a fence's lines, and nil for a span.
	Lines []seen.BlockLine
	// Path is the file that a fence says it comes from.
	Path string
	// Located is set for a fence that carries its own citation.
	Located bool
}

// Value is a claim such as "`a` is set to `b`".
type Value struct {
	// Key is empty in "Its value is `b`", which speaks of the sentence before.
	Key, Text string
	// Verbatim is set for "That line reads `b`".
	Verbatim bool
	// Row is set for "a.py:3: `b`" on a line of its own, which is how tools and constrained answers give a line.
	Row bool
}

// Parse reads text. The record settles what the text cannot, such as whether a word is a file.
func Parse(text string, record *seen.Record, tools []string) Answer {
	text, notFound := cutNotFound(text)
	p := &parser{record: record, tools: tools, oddPaths: newPathTrie(record.Paths())}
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
	for _, b := range blocks {
		for _, s := range b.Sentences {
			s.collect()
		}
	}
	return Answer{Blocks: blocks, NotFound: notFound}
}

type parser struct {
	record   *seen.Record
	tools    []string
	oddPaths pathTrie
	lookups  int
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
	return p.shown(word) && p.inFile(word[strings.LastIndex(word, ".")+1:])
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
		rest = strings.Replace(rest, "`", "", 1)
	}
	return rest, true
}
