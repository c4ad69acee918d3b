package textcall

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode"

	"spoor/internal/lib/plainjson"
)

const maxDepth = 64

// cursor is the text that is still to be read. Copying one is how a reader backs up.
type cursor struct{ rest string }

func (c *cursor) skipSpace() { c.rest = strings.TrimLeftFunc(c.rest, unicode.IsSpace) }

// accept takes the first of the tokens that comes next, after any space.
func (c *cursor) accept(tokens ...string) bool {
	text := strings.TrimLeftFunc(c.rest, unicode.IsSpace)
	for _, token := range tokens {
		if rest, found := strings.CutPrefix(text, token); found {
			c.rest = rest
			return true
		}
	}
	return false
}

func (c cursor) sees(tokens ...string) bool { return c.accept(tokens...) }

// word takes a name, a bare key or a number.
func (c *cursor) word() string {
	c.skipSpace()
	rest := strings.TrimLeftFunc(c.rest, inWord)
	word := c.rest[:len(c.rest)-len(rest)]
	c.rest = rest
	return word
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-.+/", r)
}

// literal reads one complete value, written as JSON or as Python, and returns it as JSON.
func (c *cursor) literal(depth int) (json.RawMessage, bool) {
	switch {
	case depth > maxDepth:
		return nil, false
	case c.accept("{"):
		return c.members("}", depth, ":")
	case c.accept("["):
		return c.items("]", depth)
	case c.accept("("):
		return c.items(")", depth)
	}
	if text, ok := c.quoted(); ok {
		return plainjson.Of(text), true
	}
	switch word := c.word(); word {
	case "True", "False":
		return json.RawMessage(strings.ToLower(word)), true
	case "None":
		return json.RawMessage("null"), true
	default:
		return json.RawMessage(word), json.Valid([]byte(word))
	}
}

// list calls item for each entry up to the closing bracket. A comma may trail.
func (c *cursor) list(closing string, item func() bool) bool {
	for !c.accept(closing) {
		if !item() || !c.accept(",") && !c.sees(closing) {
			return false
		}
	}
	return true
}

func (c *cursor) items(closing string, depth int) (json.RawMessage, bool) {
	var items [][]byte
	ok := c.list(closing, func() bool {
		item, ok := c.literal(depth + 1)
		items = append(items, item)
		return ok
	})
	return enclose('[', items, ']'), ok
}

// members reads the inside of an object, or a list of keyword arguments.
func (c *cursor) members(closing string, depth int, separators ...string) (json.RawMessage, bool) {
	var members object
	ok := c.list(closing, func() bool {
		key, ok := c.quoted()
		if !ok {
			key = c.word()
		}
		if !ok && key == "" || !c.accept(separators...) {
			return false
		}
		value, ok := c.literal(depth + 1)
		members.add(key, value)
		return ok
	})
	return members.json(), ok
}

// quoted reads a string in any of the quotes that models use.
func (c *cursor) quoted() (string, bool) {
	for _, quote := range []string{`"""`, `'''`, `"`, `'`, `r"`, `r'`, `<|"|>`, "<escape>"} {
		inside := *c
		if !inside.accept(quote) {
			continue
		}
		text, rest, closed := unquote(inside.rest, strings.TrimPrefix(quote, "r"), quote[0] == 'r' || quote[0] == '<')
		if closed {
			c.rest = rest
		}
		return text, closed
	}
	return "", false
}

func unquote(text, quote string, raw bool) (content, rest string, closed bool) {
	if raw {
		return strings.Cut(text, quote)
	}
	var out strings.Builder
	for text != "" {
		if rest, closed := strings.CutPrefix(text, quote); closed {
			return out.String(), rest, true
		}
		piece, size := text[:1], 1
		if text[0] == '\\' {
			piece, size = unescape(text)
		}
		out.WriteString(piece)
		text = text[size:]
	}
	return "", "", false
}

// unescape keeps the backslash of an escape that it does not know, as in the pattern "\w+".
func unescape(text string) (piece string, size int) {
	if len(text) > 1 {
		if i := strings.IndexByte(`"'\/bfnrt`, text[1]); i >= 0 {
			return "\"'\\/\b\f\n\r\t"[i : i+1], 2
		}
	}
	for strings.HasPrefix(text[size:], `\u`) && len(text) >= size+6 {
		if _, err := strconv.ParseUint(text[size+2:size+6], 16, 16); err != nil {
			break
		}
		size += 6 // a whole run, so that surrogate pairs stay together
	}
	if size == 0 || json.Unmarshal([]byte(`"`+text[:size]+`"`), &piece) != nil {
		return `\`, 1
	}
	return piece, size
}

// object is a JSON object being built, with its keys in the order written.
type object [][]byte

func (o *object) add(key string, value json.RawMessage) {
	*o = append(*o, append(append(plainjson.Of(key), ':'), value...))
}

func (o object) json() json.RawMessage { return enclose('{', o, '}') }

func enclose(opening byte, parts [][]byte, closing byte) json.RawMessage {
	return append(append([]byte{opening}, bytes.Join(parts, []byte(","))...), closing)
}
