package gitignore

import (
	"strings"
	"unicode/utf8"
)

// rule is one line of a .gitignore file.
type rule struct {
	glob        string // in doublestar's syntax
	head, tail  string // the glob's literal ends, which turn most paths away cheaply
	negated     bool
	anchored    bool // to the file's folder; otherwise it matches a name at any depth
	foldersOnly bool
}

// parseRule is false for a comment, a blank line and a pattern that git never matches.
func parseRule(line string) (rule, bool) {
	line = trimSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	if strings.HasPrefix(line, "#") {
		return rule{}, false
	}
	var r rule
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.foldersOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	glob, ok := translate(strings.TrimPrefix(line, "/"))
	if !ok || glob == "" {
		return rule{}, false
	}
	const special = `*?[]\/`
	r.glob, r.head, r.tail = glob, glob, glob
	if first := strings.IndexAny(glob, special); first >= 0 {
		r.head, r.tail = glob[:first], glob[strings.LastIndexAny(glob, special)+1:]
	}
	return r, true
}

// trimSpaces drops the trailing spaces that no backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// translate rewrites one of git's patterns for doublestar.
func translate(pattern string) (string, bool) {
	var glob strings.Builder
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
			if i == len(pattern) {
				return "", false
			}
			writeLiteral(&glob, pattern[i])
		case '?':
			glob.WriteByte('?')
		case '*':
			rest := strings.TrimLeft(pattern[i:], "*")
			glob.WriteString(stars(pattern[:i], len(pattern)-i-len(rest), rest))
			i = len(pattern) - len(rest) - 1
		case '[':
			members, length := parseClass(pattern[i:])
			if length == 0 || !members.writeTo(&glob) {
				return "", false
			}
			i += length - 1
		default:
			writeLiteral(&glob, pattern[i])
		}
	}
	return glob.String(), true
}

// stars translates a run of count stars, which crosses folders only as a whole segment.
func stars(before string, count int, after string) string {
	switch {
	case count == 1 || before != "" && !strings.HasSuffix(before, "/"):
		return "*"
	case after == "":
		return "**/?*" // to git, a/** is what is inside a, and not a itself
	case after[0] == '/':
		return "**"
	}
	return "*"
}

func writeLiteral(glob *strings.Builder, b byte) {
	if strings.IndexByte(`*?[]{}\!^-`, b) >= 0 {
		glob.WriteByte('\\')
	}
	glob.WriteRune(rune(b))
}

// bytesAsRunes makes each byte a character, since git's ? and [] match one byte.
func bytesAsRunes(path string) string {
	if !strings.ContainsFunc(path, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return path
	}
	runes := make([]rune, len(path))
	for i := range len(path) {
		runes[i] = rune(path[i])
	}
	return string(runes)
}
