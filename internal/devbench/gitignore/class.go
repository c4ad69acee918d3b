package gitignore

import "strings"

// class is the set of bytes that a bracket expression matches.
type class [256]bool

// parseClass reads the bracket expression that pattern starts with. Its length is 0 when it is malformed.
func parseClass(pattern string) (members class, length int) {
	rest := pattern[1:]
	negated := strings.HasPrefix(rest, "!") || strings.HasPrefix(rest, "^")
	if negated {
		rest = rest[1:]
	}
	// The first member may be a closing bracket.
	for first := true; first || !strings.HasPrefix(rest, "]"); first = false {
		if rest = members.addNext(rest); rest == "" {
			return class{}, 0
		}
	}
	for b := range members {
		members[b] = members[b] != negated && b != '/' && b != 0
	}
	return members, len(pattern) - len(rest) + 1
}

// addNext adds one byte, range or named class, and returns what follows it, or "" on a fault.
func (c *class) addNext(text string) string {
	if inside, rest, closed := strings.Cut(text, "]"); closed && len(inside) > 2 &&
		strings.HasPrefix(inside, "[:") && strings.HasSuffix(inside, ":") {
		ranges := namedRanges(inside[2 : len(inside)-1])
		if ranges == "" {
			return ""
		}
		for ; ranges != ""; ranges = ranges[2:] {
			c.addRange(ranges[0], ranges[1])
		}
		return rest
	}
	low, rest := nextByte(text)
	c[low] = true
	if len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
		var high byte
		high, rest = nextByte(rest[1:])
		c.addRange(low, high)
	}
	return rest
}

func (c *class) addRange(low, high byte) {
	for b := int(low); b <= int(high); b++ {
		c[b] = true
	}
}

func nextByte(text string) (b byte, rest string) {
	if text = strings.TrimPrefix(text, `\`); text == "" {
		return 0, ""
	}
	return text[0], text[1:]
}

// namedRanges gives a POSIX class as pairs of first and last byte.
func namedRanges(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x01\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "  \t\n\r\r", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}

// writeTo lists every member, so that the two syntaxes cannot differ. It is false when there is none.
func (c *class) writeTo(glob *strings.Builder) bool {
	glob.WriteByte('[')
	for b, member := range c {
		if member {
			writeLiteral(glob, byte(b))
		}
	}
	glob.WriteByte(']')
	return *c != class{}
}
