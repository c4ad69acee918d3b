package textcall

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// outlook is whether a call may start at some place, as far as the text so far can tell.
type outlook int

const (
	plain outlook = iota
	undecided
	opens
)

// opening is a quick look at text[at:]. Reading and streaming share it, so that what is read out was held back.
func (o offer) opening(text string, at int) outlook {
	rest := text[at:]
	switch first := rest[0]; {
	case first == '{':
		return o.keyed(rest[1:])
	case first == '<' || first == '[':
		best := max(startsWith(rest, openers...), startsWith(rest, tags...), startsWith(rest, hints...))
		if first == '<' {
			return best
		}
		inner := strings.TrimLeft(rest[1:], " \t\r\n")
		if strings.HasPrefix(inner, "{") {
			return o.keyed(inner[1:])
		}
		return max(best, o.applied(inner))
	case first >= utf8.RuneSelf || !inWord(rune(first)) || at > 0 && text[at-1] != '\n':
		return plain
	}
	return max(o.applied(strings.TrimPrefix(rest, "print(")), startsWith(rest, "functools[", "Action:"))
}

// keyed looks at the first key of an object.
func (o offer) keyed(text string) outlook {
	c := cursor{text}
	c.accept(`"`, "'")
	key := c.word()
	switch {
	case c.rest == "":
		return undecided
	case slices.Contains(nameKeys, key), slices.Contains(argumentKeys, key), slices.Contains(wrapperKeys, key), slices.Contains(asideKeys, key), o.has(key):
		return opens
	}
	return plain
}

// applied looks for a tool's name followed by arguments.
func (o offer) applied(text string) outlook {
	c := cursor{text}
	name := c.word()
	switch {
	case c.rest == "":
		return undecided
	case !o.has(name):
		return plain
	}
	return startsWith(strings.TrimLeft(c.rest, " \n"), "(", "{", "[ARGS]")
}

func startsWith(text string, tokens ...string) outlook {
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
