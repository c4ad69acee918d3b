package codesearch

import (
	"bytes"
	"slices"
)

type role uint8

const (
	blank     role = iota
	code           // may declare something, and encloses the lines indented under it
	comment        // describes the code below
	docstring      // describes the code above
	aside          // neither: a decorator, a closing bracket, a line of prose or of a long string
)

// scope is what a line is inside of, which decides what it can declare.
type scope uint8

const (
	topLevel scope = iota
	inGroup        // const ( … ), enum { … }
	inType
	inValue // an object, map or struct literal outside any function
	inFunction
	inImports
)

// maxDepth bounds the outline's memory on a file that is indented ever deeper.
const maxDepth = 32

type sourceLine struct {
	text           []byte
	number, offset int
	role           role
	depth          int  // for code, how many lines enclose it
	imported       bool // it is one of a list of imports or exports
	declaration
}

type block struct {
	indent int
	holds  scope
	// The line that opens it.
	number, offset int
	kind           kind
}

// outline reads a chunk line by line. It goes by indentation, which works across languages and survives broken code.
type outline struct {
	language   language
	text       []byte
	next       int
	number     int
	open       []block
	closer     string // ends the comment or string that spans lines
	closerRole role
}

func newOutline(chunk Chunk, lang language) outline {
	return outline{language: lang, text: chunk.Text, number: chunk.FirstLine}
}

func (o *outline) more() bool { return o.next < len(o.text) }

func (o *outline) read() sourceLine {
	line := sourceLine{number: o.number, offset: o.next}
	line.text, o.next = lineAt(o.text, o.next)
	o.number++
	indent := skipSpaces(line.text, 0)
	body := line.text[indent:]
	if line.role = o.roleOf(body); line.role != code {
		return line
	}
	if o.language == config && indent == 0 && body[0] == '[' {
		indent = -1 // a [section] encloses the keys below it
	}
	for n := len(o.open); n > 0 && (o.open[n-1].indent >= indent || n == maxDepth); n-- {
		o.open = o.open[:n-1]
	}
	within := topLevel
	if line.depth = len(o.open); line.depth > 0 {
		within = o.open[line.depth-1].holds
	}
	line.declaration, line.imported = declarationOf(line.text, o.language, within), within == inImports
	o.open = append(o.open, block{indent, scopeUnder(body, line.kind, within), line.number, line.offset, line.kind})
	return line
}

// enclosing returns the innermost function or type around the line that was just read, or else the innermost declaration.
func (o *outline) enclosing(line sourceLine) (found block, ok bool) {
	indent := skipSpaces(line.text, 0)
	for _, b := range slices.Backward(o.open) {
		switch {
		case b.indent >= indent || b.number == line.number || b.kind == statement:
		case b.kind == function || b.kind == typeName:
			return b, true
		case !ok:
			found, ok = b, true
		}
	}
	return found, ok
}

func (o *outline) roleOf(body []byte) role {
	switch {
	case len(body) == 0:
		return blank
	case o.closer != "":
		if bytes.Contains(body, []byte(o.closer)) && (o.closer != "`" || bytes.Count(body, []byte("`"))%2 == 1) {
			o.closer = ""
		}
		return o.closerRole
	case o.language == prose:
		return aside
	case startsComment(body, o.language):
		if hasAnyPrefix(body, "/*") && !bytes.Contains(body, []byte("*/")) {
			o.closer, o.closerRole = "*/", comment
		}
		return comment
	}
	o.closer, o.closerRole = unclosed(body, o.language), aside
	if o.language == python && hasAnyPrefix(body, `"""`, `'''`, `r"""`) {
		o.closerRole = docstring
		return docstring
	}
	if isAside(body, o.language) {
		return aside
	}
	return code
}

func startsComment(body []byte, lang language) bool {
	switch lang {
	case prose:
		return false
	case python, script:
		return hasAnyPrefix(body, "#")
	case dashed:
		return hasAnyPrefix(body, "--", "/*")
	case config:
		return hasAnyPrefix(body, "#", "//", ";", "<!--")
	}
	return hasAnyPrefix(body, "//", "/*")
}

// isAside keeps lines such as "):", "#ifdef" and labels from ending the function that they are part of.
func isAside(body []byte, lang language) bool {
	switch body[0] {
	case ')', ']', '}', '@':
		return true
	case '{':
		return len(body) == 1
	case '#':
		return !bytes.Contains(body, []byte("define"))
	}
	return (lang == golang || lang == cFamily) && body[len(body)-1] == ':' && skipName(body, 0) == len(body)-1
}

// unclosed returns what will end the string or comment that a line of code leaves open, if any.
func unclosed(body []byte, lang language) string {
	var opener, closer string
	switch lang {
	case golang:
		opener, closer = "`", "`"
	case cFamily:
		opener, closer = "/*", "*/"
	case python:
		opener, closer = `"""`, `"""`
		if !bytes.Contains(body, []byte(opener)) {
			opener, closer = `'''`, `'''`
		}
	default:
		return ""
	}
	if !bytes.Contains(body, []byte(opener)) {
		return ""
	}
	for at := 0; at < len(body) && !hasAnyPrefix(body[at:], "// ", "# "); at++ {
		switch {
		case hasAnyPrefix(body[at:], opener):
			length := bytes.Index(body[at+len(opener):], []byte(closer))
			if length < 0 {
				return closer
			}
			at += len(opener) + length + len(closer) - 1
		case body[at] == '"' || body[at] == '\'':
			at = closingQuote(body, at)
		}
	}
	return ""
}

func closingQuote(text []byte, open int) int {
	at := open + 1
	for ; at < len(text) && text[at] != text[open]; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at
}

func scopeUnder(body []byte, declared kind, within scope) scope {
	switch {
	case declared == function:
		return inFunction
	case declared == typeName && bytes.Contains(body[:min(len(body), maxDeclarationBytes)], []byte("enum ")):
		return inGroup
	case declared == typeName, hasAnyPrefix(body, "impl ", "impl<", "type (", "typedef struct", "struct {"):
		return inType
	case hasAnyPrefix(body, "const (", "enum {", "typedef enum") || string(body) == "enum":
		return inGroup
	case within == inFunction:
		return inFunction
	case hasAnyPrefix(body, "var ("):
		return inGroup
	case hasAnyPrefix(body, "import ", "from ", "use ", "const {", "export {", "__all__"):
		return inImports
	case declared == field && hasAnySuffix(body, "struct {"):
		return inType
	case declared != statement:
		return inValue
	}
	return within
}
