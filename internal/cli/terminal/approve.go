package terminal

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode/utf16"

	"spoor/internal/lib/plainjson"
)

// largeArguments is the size of arguments that take long enough to draw for someone to type meanwhile.
const largeArguments = 4 << 10

// Approver returns a function that asks at the keyboard whether a call may run, or nil unless both input and
// output are terminals. It shows one prompt at a time, and pauses progress output meanwhile.
func Approver(keyboard any, p *Progress) func(ctx context.Context, tool string, args json.RawMessage) bool {
	if !IsTerminal(keyboard) || !IsTerminal(p.w) {
		return nil
	}
	prompting := make(chan struct{}, 1)
	return func(ctx context.Context, tool string, args json.RawMessage) bool {
		select {
		case prompting <- struct{}{}:
			defer func() { <-prompting }()
		case <-ctx.Done():
			return false
		}
		defer p.hold()()
		return p.ask(ctx, keyboard.(*os.File), escape(tool, isInvisible), args)
	}
}

func (p *Progress) ask(ctx context.Context, keyboard *os.File, tool string, args json.RawMessage) bool {
	// Keys typed before the prompt appeared must not approve the call.
	if discardTyped(ctx, keyboard) != nil {
		return false
	}
	var question bytes.Buffer
	fmt.Fprintf(&question, "%s\n", p.paint.With(Bold, tool+" needs your approval. Its arguments:"))
	q := newQuote(&question, p.paint, Columns(p.w), margin, margin)
	q.write(ExactArguments(args))
	q.end()
	if _, err := p.w.Write(question.Bytes()); err != nil || len(args) > largeArguments && discardTyped(ctx, keyboard) != nil {
		return false
	}
	fmt.Fprintf(p.w, "%s [y/N] ", p.paint.With(Bold+";"+Yellow, fmt.Sprintf("Run %s with the %s above?", tool, Count(len(args), "byte"))))
	answer, err := readTyped(ctx, keyboard)
	if err != nil || !strings.HasSuffix(answer, "\n") {
		fmt.Fprintln(p.w)
		return false
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return ctx.Err() == nil && (answer == "y" || answer == "yes")
}

// ExactArguments formats JSON in full, one argument on a line, keeping key order and duplicate keys.
// Escapes of visible characters are decoded, and invisible characters are escaped.
func ExactArguments(args json.RawMessage) string {
	var compact bytes.Buffer
	if json.Compact(&compact, args) != nil {
		return escape(string(args), isInvisible)
	}
	var out strings.Builder
	for rest, depth := compact.Bytes(), 0; len(rest) > 0; rest = rest[1:] {
		switch c := rest[0]; c {
		case '"':
			var text string
			decoder := json.NewDecoder(bytes.NewReader(rest))
			_ = decoder.Decode(&text) // Compact has accepted it
			out.WriteString(escape(string(plainjson.Of(text)), isInvisible))
			rest = rest[decoder.InputOffset()-1:]
		case '{', '[':
			out.WriteByte(c)
			if depth == 0 && len(rest) > 2 {
				out.WriteString("\n  ")
			}
			depth++
		case '}', ']':
			depth--
			if depth == 0 && compact.Len() > 2 {
				out.WriteByte('\n')
			}
			out.WriteByte(c)
		case ',', ':':
			out.WriteByte(c)
			if c == ',' && depth == 1 {
				out.WriteString("\n ")
			}
			out.WriteByte(' ')
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// escape writes the characters that match as JSON escapes.
func escape(text string, matches func(rune) bool) string {
	var out strings.Builder
	for _, r := range text {
		if matches(r) {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
