package model

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// thought is how one family of models marks reasoning that its server left in the text.
type thought struct {
	// A row with only one of the two is a mark by itself: all before close is a thought, and open is dropped.
	open, close string
	// lone is set when a template may open the thought itself, so that close ends one too.
	lone bool
	// leading is set when the marks are also ordinary markup, so that they count only at the start.
	leading bool
}

var thoughts = []thought{
	{open: "<think>", close: "</think>", lone: true},
	{open: "<|channel>thought", close: "<channel|>", lone: true},            // Gemma
	{open: "[THINK]", close: "[/THINK]", lone: true},                        // Magistral
	{open: "◁think▷", close: "◁/think▷", lone: true},                        // Kimi
	{open: "<seed:think>", close: "</seed:think>", lone: true},              // Seed
	{open: "<mm:think>", close: "</mm:think>", lone: true},                  // MiniMax
	{open: "<|START_THINKING|>", close: "<|END_THINKING|>", lone: true},     // Command
	{open: "<|begin_of_thought|>", close: "<|end_of_thought|>", lone: true}, // OpenThinker
	{open: "<thought>", close: "</thought>", leading: true},                 // Gemini, EXAONE
	{open: "<thinking>", close: "</thinking>", leading: true},
	{open: "<reasoning>", close: "</reasoning>", leading: true}, // gpt-oss on Bedrock
	{open: "<|channel|>analysis<|message|>", close: "<|end|>"},  // gpt-oss
	{close: "<|channel|>final<|message|>", lone: true},
	{close: "assistantfinal", lone: true}, // the same, from a server that drops special tokens
	{close: "assistantcommentary", lone: true}, {close: "assistantanalysis", lone: true},
	{open: "<Think>", close: "</Think>", leading: true},
	{open: "<|start|>assistant"}, {open: "<|channel|>commentary<|message|>"}, {open: "<|end|>"}, {open: "<|return|>"},
	{open: "<|START_RESPONSE|>"}, {open: "<|END_RESPONSE|>"}, {open: "<|begin_of_solution|>"}, {open: "<|end_of_solution|>"},
}

// ThoughtMarks returns the marks that SplitThinking acts on anywhere in a text.
func ThoughtMarks() (marks []string) {
	for _, t := range thoughts {
		if t.open != "" && !t.leading {
			marks = append(marks, t.open)
		}
		if t.lone {
			marks = append(marks, t.close)
		}
	}
	return marks
}

// ends returns the marks that end the thought: its own, and those that begin an answer.
func (t thought) ends() []string {
	ends := []string{t.close}
	for _, other := range thoughts {
		if other.open == "" {
			ends = append(ends, other.close)
		}
	}
	return ends
}

// cut splits the text at the end of the thought.
func (t thought) cut(text string) (inside, rest string, closed bool) {
	inside = text
	for _, end := range t.ends() {
		if at := strings.Index(inside, end); at >= 0 {
			inside, rest, closed = text[:at], text[at+len(end):], true
		}
	}
	return inside, rest, closed
}

// markAt finds the mark that the text starts with, and returns the text after it.
func markAt(text string, atStart bool) (t thought, opens bool, rest string, found bool) {
	for _, t := range thoughts {
		if rest, found := strings.CutPrefix(text, t.open); found && t.open != "" && (atStart || !t.leading) {
			return t, true, rest, true
		}
		if rest, found := strings.CutPrefix(text, t.close); found && t.lone {
			return t, false, rest, true
		}
	}
	return thought{}, false, text, false
}

// SplitThinking moves reasoning that a server left in the text over to Thinking.
// A mark in code or in quotation marks is text: an answer may quote it, and a call may search for it.
func SplitThinking(reply Reply) Reply {
	var kept, thinking strings.Builder
	for rest := strings.TrimSpace(reply.Text); rest != ""; {
		t, opens, after, found := markAt(rest, kept.Len() == 0)
		switch {
		case !found || opens && mentioned(kept.String(), after):
			size := max(1, quotedLength(rest))
			kept.WriteString(rest[:size])
			after = rest[size:]
		case !opens:
			thinking.WriteString(kept.String())
			kept.Reset()
		case t.close != "":
			var inside string
			inside, after, _ = t.cut(after)
			thinking.WriteString(inside)
		}
		rest = after
	}
	reply.Text, reply.Thinking = strings.TrimSpace(kept.String()), reply.Thinking+thinking.String()
	return reply
}

// ThoughtStream tells the thoughts that open a reply from its text, while the reply streams.
type ThoughtStream struct {
	held      string
	within    *thought
	answering bool
}

// Add takes a piece, and returns what can now be shown.
func (s *ThoughtStream) Add(piece string) (d Delta) {
	s.held += piece
	for !s.answering {
		if s.within != nil {
			inside, rest, closed := s.within.cut(s.held)
			if !closed {
				sure := len(inside) - startOfMark(inside, s.within.ends())
				d.Thinking, s.held = d.Thinking+inside[:sure], inside[sure:]
				return d
			}
			d.Thinking, s.held, s.within = d.Thinking+inside, rest, nil
		}
		start := strings.TrimLeftFunc(s.held, unicode.IsSpace)
		t, opens, rest, found := markAt(start, true)
		switch {
		case found && opens && t.close != "":
			s.held, s.within = rest, &t
		case found:
			s.held = rest
		case slices.ContainsFunc(thoughts, func(t thought) bool {
			return strings.HasPrefix(t.open, start) || t.lone && strings.HasPrefix(t.close, start)
		}):
			s.held = start
			return d
		default:
			s.answering = true
		}
	}
	d.Text, s.held = s.held, ""
	return d
}

// Rest returns what is still held back when the reply ends.
func (s *ThoughtStream) Rest() Delta {
	if s.within != nil {
		return Delta{Thinking: s.held}
	}
	return Delta{Text: strings.TrimSpace(s.held)}
}

// startOfMark returns how many of the text's last bytes could begin one of the marks.
func startOfMark(text string, marks []string) (length int) {
	for _, mark := range marks {
		for n := min(len(mark), len(text)); n > length; n-- {
			if strings.HasSuffix(text, mark[:n]) {
				length = n
			}
		}
	}
	return length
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
