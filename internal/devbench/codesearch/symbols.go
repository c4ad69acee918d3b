package codesearch

import (
	"bytes"
	"slices"
	"strings"
)

// Symbol is a declaration outside any function, or a heading of a document.
type Symbol struct {
	Row
	Name string
	// Owner is the name of the symbol that encloses it, if any.
	Owner string
	// Depth is how many symbols enclose it.
	Depth int
	// Member is set for a field or a key.
	Member bool
	// First and Last are its lines, with the comment above it.
	First, Last int
}

// Symbols returns the symbols of a chunk, in order.
func Symbols(chunk Chunk) []Symbol {
	var lines []passageLine
	lang := fileOf(chunk).language
	for o := newOutline(chunk, lang); o.more(); {
		lines = append(lines, passageLine{sourceLine: o.read()})
	}
	var symbols, open []Symbol
	fenced := false
	for i, line := range lines {
		s := Symbol{Row: newRow(line.number, line.text, 0), First: line.number}
		fenced = fenced != hasAnyPrefix(line.text, "```")
		switch {
		case lang == prose && !fenced && headingLevel(line.text) > 0:
			s.Name, s.Last = strings.Trim(s.Text, "# \r"), lines[sectionEnd(lines, i)].number
		case line.kind != statement && line.kind != local:
			s.Name, s.Member = string(line.text[line.start:line.end]), line.kind == field
			s.First, s.Last = lines[leadStart(lines, 0, i)].number, lines[bodyEnd(lines, i)].number
		default:
			continue
		}
		open = slices.DeleteFunc(open, func(outer Symbol) bool { return outer.Last < line.number })
		if s.Depth = len(open); s.Depth > 0 {
			s.Owner = open[s.Depth-1].Name
		}
		symbols, open = append(symbols, s), append(open, s)
	}
	return symbols
}

// Named returns the symbols that a name such as retry or Client.retry stands for. It ignores case only if it has to.
func Named(symbols []Symbol, name string) []Symbol {
	cut := strings.LastIndexAny(name, ".:#")
	qualifier, last := strings.TrimRight(name[:max(cut, 0)], ":"), strings.TrimSuffix(name[cut+1:], "()")
	qualifier = strings.Trim(qualifier[strings.LastIndexAny(qualifier, ".:")+1:], "(*)")
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		found := slices.DeleteFunc(slices.Clone(symbols), func(s Symbol) bool {
			// Go and C++ name the owner on the line itself.
			owned := s.Owner == "" || same(s.Owner, qualifier) || qualifier == ""
			return !same(s.Name, name) && (!same(s.Name, last) || !owned)
		})
		named := func(s Symbol) bool { return same(s.Owner, qualifier) || strings.Contains(s.Text, qualifier) }
		if slices.ContainsFunc(found, named) {
			found = slices.DeleteFunc(found, func(s Symbol) bool { return !named(s) })
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// bodyEnd is the index of the last line of what lines[at] declares.
func bodyEnd(lines []passageLine, at int) int {
	indent, last := skipSpaces(lines[at].text, 0), at
	for i := at + 1; i < len(lines); i++ {
		line := &lines[i]
		own := skipSpaces(line.text, 0)
		switch body := bytes.TrimSpace(line.text); {
		case line.role == code && line.depth <= lines[at].depth:
			if own == indent && string(body) == "end" {
				return i
			}
			return last
		case line.role == blank:
		case line.role == code, own > indent, own == indent && line.role == aside && !hasAnyPrefix(body, "@", "#"):
			last = i
		case own < indent && hasAnyPrefix(body, "}"):
			return last
		}
	}
	return last
}

func headingLevel(line []byte) int {
	if level := len(line) - len(bytes.TrimLeft(line, "#")); hasAnyPrefix(line[level:], " ") {
		return level
	}
	return 0
}

// sectionEnd is the index of the last line under the heading at lines[at].
func sectionEnd(lines []passageLine, at int) int {
	fenced := false
	for i := at + 1; i < len(lines); i++ {
		fenced = fenced != hasAnyPrefix(lines[i].text, "```")
		if level := headingLevel(lines[i].text); !fenced && level > 0 && level <= headingLevel(lines[at].text) {
			return i - 1
		}
	}
	return len(lines) - 1
}
