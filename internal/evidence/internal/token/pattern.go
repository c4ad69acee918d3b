package token

import (
	"iter"
	"slices"
	"strings"
)

// Pattern is a quote, prepared for searching.
type Pattern struct {
	Tokens []Token
	// fallback is the Knuth-Morris-Pratt table, which keeps a search linear on repetitive text.
	fallback []int
	assigns  bool
	// anchor is the longest word, which any text that holds the pattern must contain.
	anchor string
}

// NewPattern prepares quote, less any () or ellipsis that ends it.
func NewPattern(quote string) *Pattern {
	quote = strings.TrimSpace(quote)
	for _, ending := range []string{"...", "…", "(...)", "(…)"} {
		quote = strings.TrimSuffix(quote, ending)
	}
	tokens := Split(quote)
	if n := len(tokens); n > 2 && tokens[n-2].Text == "(" && tokens[n-1].Text == ")" {
		tokens = tokens[:n-2]
	}
	p := &Pattern{Tokens: tokens, fallback: make([]int, len(tokens))}
	for i := 1; i < len(tokens); i++ {
		p.fallback[i] = p.advance(p.fallback[i-1], tokens[i].Text)
	}
	p.assigns = slices.ContainsFunc(tokens, Token.Assigns)
	for _, t := range tokens {
		if t.IsWord() && len(t.Text) > len(p.anchor) {
			p.anchor = t.Text
		}
	}
	return p
}

// MayBeIn cheaply rules out text that cannot hold the pattern's longest word.
func (p *Pattern) MayBeIn(text string) bool {
	const fullWidthLead = 0xef
	return strings.Contains(text, p.anchor) ||
		strings.IndexByte(text, fullWidthLead) >= 0 && strings.Contains(FoldString(text), p.anchor)
}

// Assigns reports whether the token stands between a key and its value.
func (t Token) Assigns() bool { return t.Text == "=" || t.Text == ":" || t.Text == ":=" }

// Name returns the parts of a pattern that is one identifier, dotted or not, and otherwise nil.
func (p *Pattern) Name() []string {
	if len(p.Tokens)%2 == 0 {
		return nil
	}
	var parts []string
	for i, t := range p.Tokens {
		switch {
		case i%2 == 1 && t.Text == ".":
		case i%2 == 0 && InWord([]rune(t.Text)[0]) && !t.IsNumber():
			parts = append(parts, t.Text)
		default:
			return nil
		}
	}
	return parts
}

// Starts yields the index of each place where the pattern is a run of text.
func (p *Pattern) Starts(text []Token) iter.Seq[int] {
	return func(yield func(int) bool) {
		n, matched := len(p.Tokens), 0
		if n == 0 {
			return
		}
		for i := range text {
			matched = p.advance(matched, text[i].Text)
			if matched < n {
				continue
			}
			matched = p.fallback[n-1]
			if start := i + 1 - n; !dropsSign(text, start) && !p.cutsValue(text[i:]) && !yield(start) {
				return
			}
		}
	}
}

// In reports whether the pattern is a run of text.
func (p *Pattern) In(text []Token) bool {
	for range p.Starts(text) {
		return true
	}
	return false
}

func (p *Pattern) advance(matched int, next string) int {
	for p.Tokens[matched].Text != next {
		if matched == 0 {
			return 0
		}
		matched = p.fallback[matched-1]
	}
	return matched + 1
}

// dropsSign reports whether a run from start would read "= -1" as 1.
func dropsSign(text []Token, start int) bool {
	return start >= 2 && text[start].IsNumber() && text[start].Glued && text[start-1].Text == "-" &&
		(text[start-2].Assigns() || text[start-2].Text == "(" || text[start-2].Text == ",")
}

// cutsValue reports whether a run that ends at rest[0] stops inside a value,
// as "ttl = 60" does in "ttl = 60 * 60" and "gpt-4" does in "gpt-4-turbo".
func (p *Pattern) cutsValue(rest []Token) bool {
	if len(p.Tokens) == 1 || len(rest) < 3 || rest[2].Line != rest[0].Line || !rest[0].IsWord() {
		return false
	}
	operator, next := rest[1], rest[2]
	if operator.Glued && next.Glued && next.IsWord() && !IsCJK([]rune(next.Text)[0]) &&
		(operator.Text == "-" && (p.assigns || rest[0].IsNumber()) || operator.Text == ":" && p.assigns) {
		return true
	}
	return p.assigns && IsArithmetic(rest)
}

// IsArithmetic reports whether text begins with a number, an operator and another number.
func IsArithmetic(text []Token) bool {
	return len(text) >= 3 && text[0].IsNumber() && text[2].IsNumber() &&
		slices.Contains([]string{"*", "**", "+", "-", "/", "<<"}, text[1].Text)
}

// Resembles reports whether text holds most of the pattern's tokens in order, as the original of an altered copy does.
func (p *Pattern) Resembles(text []Token) bool {
	const shortest, longest = 3, 200
	n := len(p.Tokens)
	if n < shortest || n > longest || len(text) > 10*longest {
		return false
	}
	common := make([]int, n+1) // the longest common subsequence with each start of the pattern
	for _, t := range text {
		diagonal := 0
		for i, own := range p.Tokens {
			if own.Text == t.Text {
				diagonal++
			}
			diagonal, common[i+1] = common[i+1], max(diagonal, common[i], common[i+1])
		}
	}
	return 3*common[n] >= 2*n && slices.ContainsFunc(text, func(t Token) bool { return t.Text == p.anchor })
}
