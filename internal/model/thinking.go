package model

import "strings"

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// SplitThinking moves reasoning that a server left in the text over to Thinking.
// A template may open the thought itself, so a lone closing tag ends one too.
func SplitThinking(reply Reply) Reply {
	for {
		open, end := indexOutsideCode(reply.Text, thinkOpen), indexOutsideCode(reply.Text, thinkClose)
		var before, thought, after string
		switch {
		case end >= 0 && (open < 0 || end < open):
			thought, after = reply.Text[:end], reply.Text[end+len(thinkClose):]
		case open >= 0:
			before = reply.Text[:open]
			thought, after, _ = strings.Cut(reply.Text[open+len(thinkOpen):], thinkClose)
		default:
			reply.Text = strings.TrimSpace(reply.Text)
			return reply
		}
		reply.Text, reply.Thinking = before+after, reply.Thinking+thought
	}
}

// indexOutsideCode skips a tag that an answer quotes from a file, in a closed code span or fence.
func indexOutsideCode(text, tag string) int {
	if !strings.Contains(text, tag) {
		return -1
	}
	for at := 0; at < len(text); at++ {
		if strings.HasPrefix(text[at:], tag) {
			return at
		}
		if text[at] != '`' {
			continue
		}
		ticks := text[at : len(text)-len(strings.TrimLeft(text[at:], "`"))]
		at += len(ticks) - 1
		if quoted, _, closed := strings.Cut(text[at+1:], ticks); closed && (len(ticks) >= 3 || !strings.Contains(quoted, "\n")) {
			at += len(quoted) + len(ticks)
		}
	}
	return -1
}
