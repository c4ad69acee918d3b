package schema

import (
	"regexp"
	"strings"
	"sync"
)

var unicodeEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\\\|\\u[0-9a-fA-F]{4}|\\u\{[0-9a-fA-F]+\}`)
})

// goPattern rewrites a JavaScript pattern for Go, and reports whether Go can run it.
func goPattern(pattern string) (string, bool) {
	pattern = unicodeEscape().ReplaceAllStringFunc(pattern, func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return `\x{` + strings.Trim(escape[2:], "{}") + "}"
	})
	_, err := regexp.Compile(pattern)
	return pattern, err == nil
}

// matches returns true for a pattern that Go cannot run.
func matches(pattern, text string) bool {
	pattern, _ = goPattern(pattern)
	matched, err := regexp.MatchString(pattern, text)
	return matched || err != nil
}

// patternRules turns a pattern into subschemas that must all hold. Go has no lookahead, but at the start
// of a pattern one is a rule of its own. Whatever else Go cannot run is left for the tool to check.
func patternRules(pattern string) (rules []any) {
	if runnable, ok := goPattern(pattern); ok {
		return []any{object{"pattern": runnable}}
	}
	rest, anchored := strings.CutPrefix(pattern, "^")
	if !anchored || scanTo(rest, '|') >= 0 {
		return nil
	}
	for strings.HasPrefix(rest, "(?=") || strings.HasPrefix(rest, "(?!") {
		end := 3 + scanTo(rest[3:], ')')
		if end < 3 {
			return nil
		}
		if ahead, ok := goPattern("^(?:" + rest[3:end] + ")"); ok && rest[2] == '=' {
			rules = append(rules, object{"pattern": ahead})
		} else if ok {
			rules = append(rules, object{"not": object{"type": "string", "pattern": ahead}})
		}
		rest = rest[end+1:]
	}
	if runnable, ok := goPattern("^" + rest); ok {
		rules = append(rules, object{"pattern": runnable})
	}
	return rules
}

// scanTo finds a character outside groups, classes and escapes.
func scanTo(pattern string, wanted byte) int {
	depth, inClass := 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == wanted && depth == 0:
			return i
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	return -1
}
