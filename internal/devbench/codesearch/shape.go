package codesearch

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"spoor/internal/lib/words"
)

// soughtName returns the name in a query such as max_retries, Retry(), Client.Retry or "func Retry", or "".
func soughtName(text string) string {
	fields := strings.Fields(text)
	for len(fields) > 1 && listed(" func def fn function class type struct interface enum const var let async ", fields[0]) {
		fields = fields[1:]
	}
	if len(fields) != 1 {
		return ""
	}
	name := strings.TrimRight(fields[0], "():")
	if qualifierOf(name) != "" {
		name = name[strings.LastIndexAny(name, ".:#")+1:]
	}
	for _, b := range []byte(name) {
		if !isLetter(b) && !isDigit(b) && b != '_' && b != '-' {
			return ""
		}
	}
	if len(squash(name)) < 2 {
		return ""
	}
	return name
}

// qualifierOf returns, in lower case, the part before the last name in Rack::Response or Client.Retry, or "".
func qualifierOf(text string) string {
	parts := regexp.MustCompile(`^(?:\w+(?:::|\.))*([A-Z]\w*)(?:::|\.|#)[A-Za-z_]\w{2,}(?:\(\))?$|(\w+)::\w+$`).FindStringSubmatch(text)
	if parts == nil {
		return ""
	}
	return strings.ToLower(parts[1] + parts[2])
}

// anySpelling matches a name in any case, with its words joined directly, by underscores or by dashes.
func anySpelling(name string) pattern {
	parts := words.Split(name)
	p := pattern{filter: prefilter{folded: true}}
	var spellings []string
	for _, joint := range []string{"", "_", "-"}[:min(3, 2*len(parts)-1)] {
		spelling := strings.ToLower(strings.Join(parts, joint))
		spellings = append(spellings, spelling)
		p.filter.needles = append(p.filter.needles, []byte(spelling))
	}
	p.regex = regexp.MustCompile("(?i)" + strings.Join(spellings, "|")) // only letters, digits and joints
	return p
}

// isProse reports whether text is words, as opposed to a piece of code. A pasted line of a log counts as words.
func isProse(text string) bool {
	fields := strings.Fields(text)
	plain := func(field string) bool {
		return !strings.ContainsFunc(strings.TrimRight(field, "!:"), func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.,'’/?", r)
		})
	}
	odd := len(slices.DeleteFunc(slices.Clone(fields), plain))
	return strings.ContainsFunc(text, words.IsUnspaced) && !looksLikeRegex(text) ||
		len(fields) > 1 && soughtName(text) == "" && (hasAnySuffix(text, "?") || odd == 0 || len(fields) > 5 && 4*odd <= len(fields))
}

func looksLikeRegex(text string) bool {
	return containsAny(text, ".*", ".+", `\b`, `\s`, `\w`, `\d`, `\(`, `\.`, "(?", "]+", "]*", "|") ||
		hasAnyPrefix(text, "^") || hasAnySuffix(text, "$")
}

// quotedPhrase returns what the quotes hold, if they hold the whole query or several words of it.
func quotedPhrase(text string) string {
	for _, quotes := range [][2]string{{`"`, `"`}, {"`", "`"}, {"“", "”"}, {"«", "»"}, {"「", "」"}, {"'", "'"}} {
		before, rest, _ := strings.Cut(text, quotes[0])
		phrase, after, closed := strings.Cut(rest, quotes[1])
		apostrophe := before != "" && isLetter(before[len(before)-1])
		if closed && !apostrophe && strings.TrimSpace(phrase) != "" && (before+after == "" || strings.Contains(phrase, " ")) {
			return phrase
		}
	}
	return ""
}

// wordsOfRegex drops the escapes and flags, whose letters are not words.
func wordsOfRegex(expr string) string {
	return regexp.MustCompile(`\\.|\(\?[a-zA-Z]*|\[[^\]]*\]|\{[0-9,]*\}|[.*+?^$|()]`).ReplaceAllString(expr, " ")
}

// asksForValue reports whether a query asks for an amount or a default.
func asksForValue(text string) bool {
	return words.AsksAmount(text) || slices.Contains(words.Terms(text), words.Stem("default"))
}
