package seen

import (
	"slices"
	"strings"

	"spoor/internal/evidence/internal/token"
)

// parent returns the line that opens the block around a line, by indentation,
// or 0 when there is none or the lines between were not all shown.
func (f *File) parent(number int) int {
	if f.parents != nil {
		return f.parents[number]
	}
	f.parents = map[int]int{}
	var open []int
	lines := f.lines()
	for i, l := range lines {
		n := l.Number
		if i > 0 && lines[i-1].Number != n-1 {
			open = nil
		}
		// Comments and the ") {" that ends a wrapped signature close no block.
		if code := strings.TrimSpace(l.Text); code == "" || strings.ContainsAny(code[:1], "#/){") {
			continue
		}
		for len(open) > 0 && f.indent(open[len(open)-1]) >= f.indent(n) {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			f.parents[n] = open[len(open)-1]
		}
		open = append(open, n)
	}
	return f.parents[number]
}

func (f *File) indent(number int) int {
	for _, l := range f.Lines(number, number) {
		return len(l.Text) - len(strings.TrimLeft(l.Text, " \t"))
	}
	return 0
}

// Encloses reports whether the line lies inside a block that declares name.
func (f *File) Encloses(name string, number int) bool {
	for n := f.parent(number); n != 0; n = f.parent(n) {
		if _, declared := f.declares(n); declared == name {
			return true
		}
	}
	return false
}

// DeclaresMember reports whether the line declares the last part of a dotted name, and the parts
// before it are the receiver, the enclosing blocks or the module, innermost last.
func (f *File) DeclaresMember(parts []string, number int) bool {
	last := len(parts) - 1
	owner, declared := f.declares(number)
	if declared != parts[last] {
		return false
	}
	for _, part := range slices.Backward(parts[:last]) {
		if owner == "" && f.parent(number) != 0 {
			number = f.parent(number)
			_, owner = f.declares(number)
		} else if owner == "" && f.indent(number) == 0 && f.inModule(part) {
			continue
		}
		if owner != part {
			return false
		}
		owner = ""
	}
	return true
}

// declares returns a line's first word that is no keyword, and the receiver's type if it is a Go method.
func (f *File) declares(number int) (receiver, name string) {
	tokens := f.Tokens(number, number)
	if len(tokens) > 2 && tokens[0].Text == "func" && tokens[1].Text == "(" {
		end := slices.IndexFunc(tokens, func(t token.Token) bool { return t.Text == ")" })
		if end > 0 && end+1 < len(tokens) {
			return tokens[end-1].Text, tokens[end+1].Text
		}
	}
	for _, t := range tokens {
		switch t.Text {
		case "def", "class", "async", "func", "fn", "function", "type", "struct", "interface", "enum", "impl",
			"const", "var", "let", "pub", "export", "public", "private", "protected", "static", token.Mark:
		default:
			return "", t.Text
		}
	}
	return "", ""
}

// Value returns what follows "key =" or "key:" on a line, where key stands at the run.
// It is empty when the run is no key or its value goes on to further lines.
func (f *File) Value(key Run) []token.Token {
	if key.next.Line != key.Last {
		return nil
	}
	rest := f.Tokens(key.Last, key.Last)[key.next.Index:]
	if len(rest) > 0 && rest[0].Text == token.Mark {
		rest = rest[1:]
	}
	if len(rest) < 2 || len(rest) >= maxValueTokens-1 || !rest[0].Assigns() ||
		strings.ContainsAny(rest[len(rest)-1].Text, `([{\|>+=`) {
		return nil
	}
	return rest[1:]
}

// maxValueTokens keeps the reading of values cheap on a minified line.
const maxValueTokens = 200
