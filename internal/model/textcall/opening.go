package textcall

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// callStart is whether a call may start at some place, as far as the text so far can tell.
type callStart int

const (
	plain callStart = iota
	undecided
	opens
)

// opening says whether a call may start at text[at]. Read and the stream share it, so no part of a call is streamed as text.
func (tools toolSet) opening(text string, at int) callStart {
	rest := text[at:]
	switch first := rest[0]; {
	case first == '{':
		return tools.objectStart(rest[1:])
	case first == '<' || first == '[':
		best := startsWith(rest, starts...)
		if first == '<' {
			return best
		}
		inner := strings.TrimLeft(rest[1:], " \t\r\n")
		if strings.HasPrefix(inner, "{") {
			return tools.objectStart(inner[1:])
		}
		return max(best, tools.nameStart(inner))
	case first >= utf8.RuneSelf || !inWord(rune(first)) || !startsLine(text[:at]):
		return plain
	}
	return max(tools.nameStart(strings.TrimPrefix(rest, "print(")), startsWith(rest, starts...))
}

// startsLine allows the one space that gpt-oss puts before a recipient.
func startsLine(before string) bool {
	before = strings.TrimSuffix(before, " ")
	return before == "" || strings.HasSuffix(before, "\n")
}

// objectStart looks at the first key of an object.
func (tools toolSet) objectStart(text string) callStart {
	c := cursor{text}
	c.accept(`"`, "'")
	key := c.word()
	switch {
	case c.rest == "":
		return undecided
	case slices.Contains(nameKeys, key), slices.Contains(argumentKeys, key), slices.Contains(wrapperKeys, key), slices.Contains(ignoredKeys, key), tools.has(key):
		return opens
	}
	return plain
}

// nameStart looks for a tool's name followed by arguments.
func (tools toolSet) nameStart(text string) callStart {
	c := cursor{text}
	name := c.name()
	switch {
	case c.rest == "" || c.rest == ":":
		return undecided
	case !tools.has(name):
		return plain
	}
	rest := strings.TrimLeft(c.rest, " \n")
	return max(startsWith(rest, "(", "{"), startsWith(rest, follows...))
}

func startsWith(text string, tokens ...string) callStart {
	best := plain
	for _, token := range tokens {
		if strings.HasPrefix(text, token) {
			return opens
		}
		if strings.HasPrefix(token, text) {
			best = undecided
		}
	}
	return best
}
