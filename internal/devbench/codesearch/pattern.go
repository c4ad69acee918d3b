package codesearch

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
)

// pattern finds the lines that hold a literal or match a regular expression.
type pattern struct {
	filter prefilter
	regex  *regexp.Regexp // nil when the filter's only needle is the whole pattern
}

// match is the first match on a line: start and end are offsets in line, and offset is the line's place in the chunk.
type match struct {
	line               []byte
	offset, start, end int
}

func literalPattern(text string) pattern {
	return pattern{filter: prefilter{needles: [][]byte{[]byte(text)}}}
}

func regexPattern(expr string) (pattern, error) {
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return pattern{}, regexError(err)
	}
	regex, err := regexp.Compile(withAnyLetters(expr))
	if err != nil {
		return pattern{}, regexError(err)
	}
	return pattern{filter: prefilterOf(tree), regex: regex}, nil
}

// withAnyLetters widens \w to the letters of every script. RE2's own has only those of ASCII.
func withAnyLetters(expr string) string {
	const letters = `\pL\pN_`
	return regexp.MustCompile(`(?s)\\Q.*?(\\E|$)|\\.|\[\^?\]?(\[:\w+:\]|\\.|[^\]])*\]`).ReplaceAllStringFunc(expr, func(part string) string {
		switch {
		case part == `\w`:
			return "[" + letters + "]"
		case part == `\W`:
			return "[^" + letters + "]"
		case part[0] == '[':
			return strings.NewReplacer(`\\`, `\\`, `\w-`, letters+`\-`, `\w`, letters).Replace(part)
		}
		return part
	})
}

func regexError(err error) error {
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return fmt.Errorf("the regular expression is invalid (%s: %.40q): correct it, or search without regex", fault.Code, fault.Expr)
	}
	return fmt.Errorf("the regular expression is invalid: %w", err)
}

var lowerBuffers = sync.Pool{New: func() any { return new([]byte) }}

// matches yields one match for each matching line of text, in order.
func (p pattern) matches(text []byte) iter.Seq[match] {
	return func(yield func(match) bool) {
		buffer := lowerBuffers.Get().(*[]byte)
		defer lowerBuffers.Put(buffer)
		candidates := p.filter.scan(text, buffer)
		for from := 0; from < len(text); {
			at := candidates.next(from)
			if at < 0 {
				return
			}
			offset := from + bytes.LastIndexByte(text[from:at], '\n') + 1
			var line []byte
			line, from = lineAt(text, offset)
			if start, end := p.find(line); start >= 0 && !yield(match{line, offset, start, end}) {
				return
			}
		}
	}
}

// find returns the first match in line, or a negative start.
func (p pattern) find(line []byte) (start, end int) {
	if p.regex == nil {
		start = bytes.Index(line, p.filter.needles[0])
		return start, start + len(p.filter.needles[0])
	}
	if span := p.regex.FindIndex(line); span != nil {
		return span[0], span[1]
	}
	return -1, -1
}
