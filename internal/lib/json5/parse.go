package json5

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxDepth is how deeply lists and objects may nest.
const MaxDepth = 64

const endOfInput = -1

// Parse reads one JSON5 document. Its error is a *SyntaxError.
func Parse(source []byte) (*Value, error) {
	p := &parser{source: source}
	value, err := p.value(0)
	if err != nil {
		return nil, err
	}
	if err := p.skipBlank(); err != nil {
		return nil, err
	}
	if p.peek() != endOfInput {
		return nil, p.expected("the end of the file")
	}
	return value, nil
}

type parser struct {
	source []byte
	at     int
}

func (p *parser) peek() rune {
	if p.at >= len(p.source) {
		return endOfInput
	}
	r, _ := utf8.DecodeRune(p.source[p.at:])
	return r
}

func (p *parser) next() rune {
	r := p.peek()
	_, size := utf8.DecodeRune(p.source[p.at:])
	p.at += size
	return r
}

func (p *parser) accept(text string) bool {
	found := bytes.HasPrefix(p.source[p.at:], []byte(text))
	if found {
		p.at += len(text)
	}
	return found
}

func failAt(offset int, format string, args ...any) error {
	return &SyntaxError{Offset: offset, Message: fmt.Sprintf(format, args...)}
}

func (p *parser) expected(what string) error {
	r := p.peek()
	switch {
	case r == endOfInput:
		return failAt(p.at, "expected %s, but the file ends", what)
	case strings.ContainsRune("“”‘’«»„：，｛｝［］", r):
		return failAt(p.at, "expected %s, found %q; use plain ASCII quotes and punctuation", what, r)
	}
	return failAt(p.at, "expected %s, found %q", what, r)
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

func isSpace(r rune) bool {
	return isLineEnd(r) || r == '\t' || r == '\v' || r == '\f' || r == '\ufeff' || unicode.Is(unicode.Zs, r)
}

func (p *parser) skipBlank() error {
	for {
		switch start := p.at; {
		case isSpace(p.peek()):
			p.next()
		case p.accept("//"):
			for p.peek() != endOfInput && !isLineEnd(p.peek()) {
				p.next()
			}
		case p.accept("/*"):
			length := bytes.Index(p.source[p.at:], []byte("*/"))
			if length < 0 {
				return failAt(start, "this comment is never closed with */")
			}
			p.at += length + 2
		default:
			return nil
		}
	}
}

func (p *parser) value(depth int) (*Value, error) {
	if err := p.skipBlank(); err != nil {
		return nil, err
	}
	if depth > MaxDepth {
		return nil, failAt(p.at, "lists and objects nest more than %d deep", MaxDepth)
	}
	v := &Value{Start: p.at}
	var err error
	switch r := p.peek(); {
	case p.accept("{"):
		v.Kind, err = Object, p.sequence("}", func() error { return p.member(v, depth) })
	case p.accept("["):
		v.Kind, err = Array, p.sequence("]", func() error {
			item, err := p.value(depth + 1)
			v.Items = append(v.Items, item)
			return err
		})
	case r == '"' || r == '\'':
		v.Kind = String
		v.Text, err = p.quoted()
	case p.accept("null"):
		v.Kind = Null
	case p.accept("true"):
		v.Kind, v.Bool, v.Text = Bool, true, "true"
	case p.accept("false"):
		v.Kind, v.Text = Bool, "false"
	default:
		v.Kind = Number
		v.Number, err = p.number()
		v.Text = string(p.source[v.Start:p.at])
	}
	v.End = p.at
	return v, err
}

func (p *parser) sequence(closer string, element func() error) error {
	for {
		if err := p.skipBlank(); err != nil || p.accept(closer) {
			return err
		}
		if err := element(); err != nil {
			return err
		}
		if err := p.skipBlank(); err != nil || p.accept(closer) {
			return err
		}
		if !p.accept(",") {
			return p.expected("a comma or " + closer)
		}
	}
}

func (p *parser) member(object *Value, depth int) error {
	member := Member{KeyStart: p.at}
	read := p.identifier
	if r := p.peek(); r == '"' || r == '\'' {
		read = p.quoted
	}
	var err error
	if member.Key, err = read(); err != nil {
		return err
	}
	if err := p.skipBlank(); err != nil {
		return err
	}
	if !p.accept(":") {
		return p.expected("a colon after the key")
	}
	member.Value, err = p.value(depth + 1)
	object.Members = append(object.Members, member)
	return err
}
