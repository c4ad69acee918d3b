// Package textcall understands tool calls that a model wrote as text.
package textcall

import (
	"slices"
	"strings"
	"unicode/utf8"

	"spoor/internal/model"
)

// maxTries bounds the places in one reply at which a call is looked for, since each try may read to the end.
const maxTries = 256

// Read takes the calls out of a reply, and returns the text that remains, without thinking.
// A call inside a marker counts whatever its name. An unmarked one must name one of the tools, and
// stand alone or be announced. A broken call is a model.Malformed fault, and then no call is returned.
func Read(text string, tools []model.Tool) (rest string, calls []model.Call, err error) {
	text = model.SplitThinking(model.Reply{Text: text}).Text
	var kept strings.Builder
	from := 0
	for at, tries := 0, 0; at < len(text); {
		if text[at] != '`' && offer(tools).opening(text, at) != opens {
			at++
			continue
		}
		found := offer(tools).readAt(text, at)
		if found.tried {
			tries++
		}
		before, after := text[from:at], text[found.end:]
		meant := found.marked && !quotes(before, after) || !found.marked && announces(before, after)
		switch {
		case meant && found.broken, tries > maxTries && calls != nil:
			return strings.TrimSpace(kept.String() + before), nil, model.Faultf(model.Malformed, "the model wrote a tool call that is cut off or is not valid JSON")
		case tries > maxTries:
			return text, nil, nil
		case meant && found.calls != nil:
			kept.WriteString(before)
			calls, from = append(calls, found.calls...), found.end
		}
		at = found.end
	}
	return strings.TrimSpace(kept.String() + text[from:]), calls, nil
}

// finding is what stands at one place in a reply, up to end.
type finding struct {
	end                   int
	calls                 []model.Call
	tried, marked, broken bool
}

func (o offer) readAt(text string, at int) finding {
	if text[at] == '`' {
		return o.readCode(text, at)
	}
	r := reader{cursor{text[at:]}, o}
	found := finding{end: at + 1, tried: true, marked: r.sees(openers...) || r.sees(tags...)}
	found.calls, found.broken = r.run(false)
	if found.calls != nil {
		found.end = len(text) - len(r.rest)
	}
	switch {
	case found.calls == nil && found.marked:
		found.end, found.broken = attempt(text, at)
	case found.broken, found.calls == nil && o.breaksOff(text[at:]):
		found.end, found.broken = len(text), true
	}
	return found
}

// readCode reads a code span or a fence. What it holds is quoted, unless it is nothing but calls.
func (o offer) readCode(text string, at int) finding {
	body := strings.TrimLeft(text[at:], "`")
	ticks := text[at : len(text)-len(body)]
	found := finding{end: len(text) - len(body)}
	fence := len(ticks) >= 3
	if inside, _, closed := strings.Cut(body, ticks); closed && (fence || !strings.Contains(inside, "\n")) {
		found.end += len(inside) + len(ticks)
	} else if fence {
		found.end = len(text)
	}
	if fence {
		body, found.marked = skipLanguage(body)
	}
	if body = strings.TrimSpace(body); !found.marked && (body == "" || o.opening(body, 0) != opens) {
		return found
	}
	r := reader{cursor{body}, o}
	calls, broken := r.run(found.marked)
	found.tried, found.broken = true, broken || calls == nil && o.breaksOff(body)
	if calls != nil && !broken && (r.accept(ticks) || r.rest == "") {
		found.calls, found.end = calls, len(text)-len(r.rest)
	}
	return found
}

// skipLanguage skips the word that follows a fence's opening, and reports whether it marks a call.
func skipLanguage(body string) (rest string, marked bool) {
	rest = strings.TrimLeft(body, "abcdefghijklmnopqrstuvwxyzJSON_5")
	return rest, slices.Contains([]string{"tool_call", "tool_calls", "tool_code", "function_call"}, body[:len(body)-len(rest)])
}

// attempt tells a marker with a broken call after it from one that is merely mentioned, and returns where it ends.
func attempt(text string, at int) (end int, broken bool) {
	c := cursor{text[at:]}
	if c.accept(tags...) {
		c.word()
		c.accept(">")
	}
	c.accept(openers...)
	end = len(text)
	for _, closer := range closers {
		if i := strings.Index(text[at:end], closer); i >= 0 {
			end = at + i + len(closer)
		}
	}
	alone := openSentence(tail(text[:at])) == "" || endsLine(c.rest) && strings.HasSuffix(text[:at], "\n")
	named := c
	name := named.word()
	if c.sees("{", "[", "<", "```") || name != "" && (named.sees("[ARGS", "{", "<arg") || strings.HasPrefix(named.rest, "(")) ||
		alone && (endsLine(named.rest) || endsLine(c.rest) || strings.HasSuffix(text[:end], ">") && endsLine(text[end:])) {
		return end, true
	}
	return at + 1, false
}

// breaksOff reports whether the text starts as a JSON call to one of the tools and is no complete value.
func (o offer) breaksOff(text string) bool {
	c := cursor{text}
	c.accept("[")
	if !c.accept("{") || !c.accept(`"name"`) || !c.accept(":") {
		return false
	}
	name, _ := c.quoted()
	_, whole := (&cursor{text}).literal(0)
	return o.has(name) && !whole
}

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
