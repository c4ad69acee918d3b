// Package textcall understands tool calls that a model wrote as text.
package textcall

import (
	"slices"
	"strings"

	"spoor/internal/model"
)

// maxTries limits the failed parses in one reply, because each may read to the end of the text.
const maxTries = 256

// Read takes the calls out of a reply, and returns the text that remains, without thinking.
// A call inside a marker counts whatever its name. An unmarked one must name one of the tools, and
// stand alone or be announced. A broken call is a model.Malformed fault, and then no call is returned.
func Read(text string, tools []model.Tool) (rest string, calls []model.Call, err error) {
	text = model.SplitThinking(model.Reply{Text: text}).Text
	findings, prose := toolSet(tools).scan(text)
	var kept strings.Builder
	from := 0
	for _, f := range findings {
		before, after := prose[:f.inProse], prose[f.inProse:]
		if f.marked && quotes(before, after) || !f.marked && !announces(before, after) {
			continue
		}
		kept.WriteString(text[from:f.start])
		if f.broken {
			return strings.TrimSpace(kept.String()), nil, model.Faultf(model.Malformed, "the model wrote a tool call that is cut off or cannot be read")
		}
		calls, from = append(calls, f.calls...), f.end
	}
	return strings.TrimSpace(kept.String() + text[from:]), calls, nil
}

// finding is a possible call at text[start:end]. inProse is its offset in the text with all findings removed.
type finding struct {
	start, end, inProse   int
	calls                 []model.Call
	tried, marked, broken bool
}

// scan returns whatever has the form of a call, whole or broken, and the prose around it all.
func (tools toolSet) scan(text string) (findings []finding, prose string) {
	var around strings.Builder
	from := 0
	for at, tries := 0, 0; at < len(text) && tries < maxTries; {
		if text[at] != '`' && tools.opening(text, at) != opens {
			at++
			continue
		}
		f := tools.readAt(text, at)
		if f.calls != nil || f.broken {
			around.WriteString(text[from:at])
			f.start, f.inProse, from = at, around.Len(), f.end
			findings = append(findings, f)
		}
		if f.tried && f.calls == nil {
			tries++
		}
		at = f.end
	}
	return findings, around.String() + text[from:]
}

func (tools toolSet) readAt(text string, at int) finding {
	if text[at] == '`' {
		return tools.readCode(text, at)
	}
	r := reader{cursor{text[at:]}, tools}
	found := finding{end: at + 1, tried: true, marked: r.sees(openers...) || r.sees(tags...)}
	found.calls, found.broken = r.run(false)
	if found.calls != nil {
		found.end = len(text) - len(r.rest)
	}
	switch {
	case found.calls == nil && found.marked:
		found.end, found.broken = brokenCallAt(text, at)
	case found.broken, found.calls == nil && tools.isTruncatedCall(text[at:]):
		found.end, found.broken = len(text), true
	}
	return found
}

// readCode reads a code span or a fence. What it holds is quoted, unless it is nothing but calls.
func (tools toolSet) readCode(text string, at int) finding {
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
	body = strings.TrimSpace(body)
	if !found.marked && (body == "" || tools.opening(body, 0) != opens) {
		return found
	}
	r := reader{cursor{body}, tools}
	calls, broken := r.run(found.marked)
	found.tried, found.broken = true, broken || calls == nil && tools.isTruncatedCall(body)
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

// brokenCallAt reports whether a marker starts a broken call or is only mentioned, and where it ends.
func brokenCallAt(text string, at int) (end int, broken bool) {
	c := cursor{text[at:]}
	if c.accept(tags...) {
		c.word()
		c.accept(">")
	}
	c.accept(openers...)
	end = len(text)
	for _, closer := range closers {
		if i := strings.Index(text[at:min(end, at+proseWindow)], closer); i >= 0 {
			end = at + i + len(closer)
		}
	}
	alone := openSentence(tail(text[:at])) == "" || endsLine(c.rest) && strings.HasSuffix(text[:at], "\n")
	named := c
	name := named.name()
	if c.sees("{", "[", "<", "```") || name != "" && (named.sees("[ARGS", "{", "<arg") || named.sees(follows...) || strings.HasPrefix(named.rest, "(")) ||
		alone && (endsLine(named.rest) || endsLine(c.rest) || strings.HasSuffix(text[:end], ">") && endsLine(text[end:])) {
		return end, true
	}
	return at + 1, false
}

// isTruncatedCall reports whether the text starts as a call to one of the tools, in JSON or with a dialect's marks,
// and has no complete arguments.
func (tools toolSet) isTruncatedCall(text string) bool {
	c := cursor{text}
	if named := c; named.accept("to=") && tools.has(named.name()) {
		return named.sees("{", "<") || strings.TrimSpace(named.rest) == ""
	} else if named = c; tools.has(named.name()) && named.sees(follows...) {
		return true
	}
	c.accept("[")
	if !c.accept("{") || !c.accept(`"name"`) || !c.accept(":") {
		return false
	}
	name, _ := c.quoted()
	_, whole := (&cursor{text}).literal(0)
	return tools.has(name) && !whole
}
