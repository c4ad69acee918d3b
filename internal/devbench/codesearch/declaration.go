package codesearch

import "bytes"

type kind uint8

const (
	statement kind = iota // declares nothing
	function
	typeName
	value // a constant, or a variable outside any function
	field // a member of a type, or a key in a literal or a configuration file
	local // a variable of a function, or a later assignment
)

const maxDeclarationBytes = 400

// declaration is the name that a line introduces or sets. Offsets are in the line.
type declaration struct {
	kind       kind
	start, end int
	assigned   int // where the value starts; 0 if the line gives none
}

// declarationOf recognises the shapes that most languages share, with no parser for any of them.
func declarationOf(line []byte, lang language, within scope) declaration {
	if within == inImports {
		return declaration{}
	}
	r := declarationReader{line[:min(len(line), maxDeclarationBytes)], lang, within}
	at := skipSpaces(r.line, 0)
	if lang == config {
		return r.setting(at)
	}
	for at < len(r.line) {
		if r.line[at] == '#' {
			at = skipSpaces(r.line, at+1)
		}
		end := skipName(r.line, at)
		next := skipSpaces(r.line, end)
		if hasAnyPrefix(r.line[at:], "pub(") {
			end = at + len("pub")
			next = skipSpaces(r.line, max(end, bytes.IndexByte(r.line, ')')+1))
		}
		if next == end || hasAnyPrefix(r.line[next:], "=", ":") {
			break
		}
		if d, ok := r.afterKeyword(r.line[at:end], next); ok {
			return d
		}
		if lang == golang || !isModifier(r.line[at:end]) {
			break
		}
		at = next
	}
	if d := r.bare(at); d.kind != statement || lang != cFamily {
		return d
	}
	return r.typed(at)
}

type declarationReader struct {
	line     []byte
	language language
	within   scope
}

func isModifier(word []byte) bool {
	switch string(word) {
	case "export", "default", "pub", "public", "private", "protected", "internal", "static", "final", "async", "abstract",
		"extern", "inline", "unsafe", "readonly", "declare", "override", "virtual", "open", "local", "data", "sealed",
		"suspend", "mut", "get", "set", "CREATE", "create", "ENV", "ARG":
		return true
	}
	return false
}

// afterKeyword reads the declaration that keyword starts. It reports false if keyword decides nothing.
func (r declarationReader) afterKeyword(keyword []byte, at int) (declaration, bool) {
	switch string(keyword) {
	case "return", "if", "else", "elif", "for", "while", "switch", "case", "raise", "throw", "await", "yield", "new",
		"import", "from", "package", "using", "goto", "go", "defer", "assert", "with", "catch", "except", "delete":
		return declaration{}, true
	case "func", "def", "function", "fn", "fun", "sub":
		return r.function(at), true
	case "class", "struct", "interface", "enum", "trait", "type", "union", "record", "object", "message", "module", "TABLE", "table":
		d := r.named(typeName, at)
		rest := r.line[skipSpaces(r.line, d.end):]
		if r.language == cFamily && len(rest) > 0 && !hasAnyPrefix(rest, "{", ":", "(", "<", "/", "extends", "implements", "final") {
			return declaration{}, false // struct stat *buffer;
		}
		return d, r.language != golang || string(keyword) == "type"
	case "define":
		d := r.named(value, at)
		if d.assigned = d.end; hasAnyPrefix(r.line[d.end:], "(") {
			d.kind = function
		}
		return d, true
	case "const", "let", "var", "val":
		return r.variable(string(keyword) == "const", at), r.language != cFamily
	}
	return declaration{}, false
}

func (r declarationReader) named(k kind, at int) declaration {
	end := skipName(r.line, at)
	if end == at || isDigit(r.line[at]) {
		return declaration{}
	}
	return declaration{kind: k, start: at, end: end}
}

func (r declarationReader) function(at int) declaration {
	if r.language == golang && hasAnyPrefix(r.line[at:], "(") {
		at = skipSpaces(r.line, at+bytes.IndexByte(r.line[at:], ')')+1)
	}
	d := r.named(function, at)
	if hasAnyPrefix(r.line[d.end:], ".", ":") { // def self.name, function module.name
		return r.named(function, d.end+1)
	}
	return d
}

func (r declarationReader) variable(constant bool, at int) declaration {
	if hasAnyPrefix(r.line[at:], "fn ") {
		return r.function(at + len("fn "))
	}
	if hasAnyPrefix(r.line[at:], "mut ") {
		at += len("mut ")
	}
	d := r.named(value, at)
	if d.kind == statement {
		return d
	}
	// In JavaScript const is the ordinary local variable.
	if r.within == inFunction && (!constant || r.language == javascript) && !isShouted(r.line[d.start:d.end]) {
		d.kind = local
	}
	return r.withValue(d, bytes.IndexByte(r.line[d.end:], '='))
}

// withValue notes the value after the sign that lies distance bytes past the name, if distance is not negative.
func (r declarationReader) withValue(d declaration, distance int) declaration {
	if distance < 0 {
		return d
	}
	d.assigned = skipSpaces(r.line, d.end+distance+1)
	given := r.line[d.assigned:]
	switch {
	case hasAnyPrefix(given, "require(", "await import("):
		return declaration{}
	case hasAnyPrefix(given, "class "):
		d.kind = typeName
	case r.language == javascript && isFunctionValue(given), d.kind == value && hasAnyPrefix(given, "func(", "lambda"):
		d.kind = function
	}
	return d
}

func isFunctionValue(given []byte) bool {
	afterName := given[skipSpaces(given, skipName(given, 0)):]
	return hasAnyPrefix(given, "function", "async ") || hasAnyPrefix(afterName, "=>") ||
		hasAnyPrefix(given, "(") && (bytes.Contains(given, []byte("=>")) || hasAnySuffix(given, "(", "{"))
}

// bare reads a line that starts with the name: an assignment, a key, a member or a method.
func (r declarationReader) bare(at int) declaration {
	if hasAnyPrefix(r.line[at:], `"`, "'") {
		return r.setting(at)
	}
	if hasAnyPrefix(r.line[at:], "$") {
		at++
	}
	d := r.named(r.assignedKind(), at)
	for d.kind != statement && hasAnyPrefix(r.line[d.end:], ".") {
		if hasAnyPrefix(r.line[at:], "self.", "this.") {
			d.kind = field
		}
		d = r.named(d.kind, d.end+1)
	}
	if d.kind == statement {
		return d
	}
	next := skipSpaces(r.line, d.end)
	rest := r.line[next:]
	switch {
	case hasAnyPrefix(rest, "==", "=>", "::"):
		return declaration{}
	case hasAnyPrefix(rest, ":=", "?="):
		return r.withValue(d, next+1-d.end)
	case hasAnyPrefix(rest, "="):
		return r.withValue(d, next-d.end)
	case d.start != at:
		return declaration{}
	case hasAnyPrefix(rest, ":", "?:"):
		return r.keyed(d, next)
	case hasAnyPrefix(rest, "("):
		return r.method(d, rest)
	case r.within == inGroup && (r.language == golang || len(rest) == 0 || hasAnyPrefix(rest, ",", "/")),
		r.within == inType && r.language == golang && len(rest) > 0:
		return r.withValue(d, bytes.IndexByte(withoutComment(r.line[d.end:]), '='))
	}
	return declaration{}
}

func (r declarationReader) assignedKind() kind {
	switch r.within {
	case inFunction:
		return local
	case inType, inValue:
		return field
	}
	return value
}

// keyed reads "name: value", "name: Type" and "name: Type = value".
func (r declarationReader) keyed(d declaration, colon int) declaration {
	switch string(r.line[d.start:d.end]) {
	case "else", "try", "finally", "except":
		return declaration{}
	}
	if equals := bytes.Index(withoutComment(r.line[d.end:]), []byte(" = ")); equals >= 0 {
		return r.withValue(d, equals+1)
	}
	if r.within == inType || r.language == python {
		return d
	}
	if d.kind == local && startsLiteral(r.line[colon:]) {
		d.kind = field
	}
	return r.withValue(d, colon-d.end)
}

// method tells "name(arguments) {" from a call.
func (r declarationReader) method(d declaration, rest []byte) declaration {
	switch string(r.line[d.start:d.end]) {
	case "if", "for", "while", "switch", "catch", "func", "function", "return", "sizeof":
		return declaration{}
	}
	opensBody := hasAnySuffix(rest, "{") && bytes.Count(rest, []byte("(")) == bytes.Count(rest, []byte(")"))
	switch {
	case r.language == golang && r.within == inType:
		d.kind = field // an interface only lists the method
	case r.language == golang || r.language == python:
		return declaration{}
	case opensBody, r.within == inType && r.language == javascript,
		r.language == cFamily && d.start == 0 && !hasAnySuffix(rest, ";"):
		d.kind = function
	default:
		return declaration{}
	}
	return d
}
