// Package safename makes the names under which servers and their tools are published, by OpenClaw's rules.
package safename

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"spoor/internal/lib/clip"
)

const (
	maxServerBytes = 30
	maxToolBytes   = 64
)

// Name is a published name. It is contested when two raw names map to it, or when it got a suffix for that reason.
type Name struct {
	Text      string
	Contested bool
}

// Servers names servers, given in the order of their declaration.
func Servers(raw []string) []Name {
	wanted := make([]string, len(raw))
	for i, name := range raw {
		wanted[i] = clip.Bytes(clean(name, "mcp"), maxServerBytes)
	}
	return makeUnique(wanted, maxServerBytes)
}

// Tool is the name that a tool has when nothing clashes with it. The server's name is a published one.
func Tool(server, raw string) string { return clip.Bytes(server+"__"+clean(raw, "tool"), maxToolBytes) }

// Tools resolves clashes among names from Tool. The earlier one keeps the name.
func Tools(wanted []string) []Name { return makeUnique(wanted, maxToolBytes) }

// Compare orders raw names as a locale does: punctuation, digits, then letters, with case only breaking ties.
func Compare(a, b string) int {
	return cmp.Or(slices.Compare(weights(a), weights(b)), strings.Compare(b, a))
}

func weights(name string) []rune {
	const punctuation = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
	letters := []rune(name)
	for i, r := range letters {
		letters[i] = unicode.ToLower(r)
		if rank := strings.IndexRune(punctuation, r); rank >= 0 {
			letters[i] = rune(rank - len(punctuation))
		}
	}
	return letters
}

func clean(raw, fallback string) string {
	var text []byte
	for _, unit := range utf16.Encode([]rune(strings.TrimSpace(raw))) {
		if unit < 0x80 && (isLetter(byte(unit)) || unit >= '0' && unit <= '9' || unit == '_') {
			text = append(text, byte(unit))
		} else {
			text = append(text, '-')
		}
	}
	switch {
	case len(text) == 0:
		return fallback
	case !isLetter(text[0]):
		return fallback + "-" + string(text)
	}
	return string(text)
}

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

func makeUnique(wanted []string, limit int) []Name {
	names, holders, clashes := make([]Name, len(wanted)), map[string]int{}, map[string]int{}
	for i, base := range wanted {
		names[i].Text = base
		for {
			holder, taken := holders[strings.ToLower(names[i].Text)]
			if !taken {
				break
			}
			clashes[strings.ToLower(base)]++
			suffix := "-" + strconv.Itoa(clashes[strings.ToLower(base)]+1)
			names[holder].Contested = true
			names[i] = Name{Text: clip.Bytes(base, limit-len(suffix)) + suffix, Contested: true}
		}
		holders[strings.ToLower(names[i].Text)] = i
	}
	return names
}
