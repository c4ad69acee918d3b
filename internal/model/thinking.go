package model

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The tags around reasoning that a server left in the text.
const (
	ThinkOpen  = "<think>"
	ThinkClose = "</think>"
)

// SplitThinking moves reasoning that a server left in the text over to Thinking.
// A template may open the thought itself, so a lone closing tag ends one too.
// A tag in code or in quotation marks is text: an answer may quote it, and a call may search for it.
func SplitThinking(reply Reply) Reply {
	var kept, thought strings.Builder
	for rest := reply.Text; rest != ""; {
		size := max(1, quotedLength(rest))
		switch {
		case strings.HasPrefix(rest, ThinkClose):
			thought.WriteString(kept.String())
			kept.Reset()
			rest = rest[len(ThinkClose):]
		case strings.HasPrefix(rest, ThinkOpen) && !mentioned(kept.String(), rest[len(ThinkOpen):]):
			var inside string
			inside, rest, _ = strings.Cut(rest[len(ThinkOpen):], ThinkClose)
			thought.WriteString(inside)
		default:
			kept.WriteString(rest[:size])
			rest = rest[size:]
		}
	}
	reply.Text, reply.Thinking = strings.TrimSpace(kept.String()), reply.Thinking+thought.String()
	return reply
}

// mentioned reports whether a tag is used as a word in a sentence.
func mentioned(before, after string) bool {
	before, spaced := strings.CutSuffix(before, " ")
	last, _ := utf8.DecodeLastRuneInString(before)
	return spaced && unicode.IsLetter(last) && (after == "" || strings.ContainsAny(after[:1], " .,"))
}

// quotedLength returns the length of the code span, fence or quotation that the text starts with.
// Of one that is not closed, only the opening counts.
func quotedLength(text string) int {
	if text[0] == '"' {
		for at := 1; at < len(text) && text[at] != '\n'; at++ {
			switch text[at] {
			case '\\':
				at++
			case '"':
				return at + 1
			}
		}
	}
	if strings.HasPrefix(text, `\"`) {
		return 2
	}
	body := strings.TrimLeft(text, "`")
	ticks := text[:len(text)-len(body)]
	if quoted, _, closed := strings.Cut(body, ticks); closed && (len(ticks) >= 3 || !strings.Contains(quoted, "\n")) {
		return 2*len(ticks) + len(quoted)
	}
	return len(ticks)
}
