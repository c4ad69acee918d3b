package textcall

import (
	"encoding/json"
	"strings"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
)

// reader reads calls at one place in a reply.
type reader struct {
	cursor
	toolSet
}

// run reads calls that follow one another, and their markup. Broken means that one was marked and cannot be read.
func (r *reader) run(marked bool) (calls []model.Call, broken bool) {
	for {
		before := r.cursor
		expected := marked && calls == nil
		if calls != nil {
			r.accept(",", ";")
		}
		for r.accept(openers...) {
			marked, expected = true, true
		}
		expected = expected || r.sees(tags...) || marked && r.sees("{")
		found := r.one(marked)
		if found == nil {
			r.cursor = before
			return calls, expected
		}
		calls = append(calls, found...)
		if extra := r.cursor; extra.accept("}") && extra.sees(closers...) {
			r.cursor = extra
		}
		for r.accept(closers...) {
			marked = false
		}
	}
}

// one reads one call, or one list of them.
func (r *reader) one(marked bool) []model.Call {
	r.accept(hints...)
	switch {
	case r.accept(tags...):
		return r.tagged()
	case marked && r.accept("<name>"):
		return r.elements()
	case r.sees("{", "[") || marked && r.sees("```"):
		start := r.cursor
		if value, ok := r.value(); ok {
			return r.callsIn(value, marked)
		}
		r.cursor = start
		return r.pythonList(marked)
	}
	return r.nameFirst(marked)
}

// value reads a literal that may stand in a fence.
func (r *reader) value() (json.RawMessage, bool) {
	fenced := r.accept("```json", "```")
	value, ok := r.literal(0)
	if fenced {
		r.accept("```")
	}
	return value, ok
}

func (r *reader) pythonList(marked bool) (calls []model.Call) {
	ok := r.accept("[") && r.list("]", func() bool {
		found := r.nameFirst(marked)
		calls = append(calls, found...)
		return found != nil
	})
	if !ok {
		return nil
	}
	return calls
}

// nameFirst reads the forms in which a bare name leads: read(path="a"), read[ARGS]{...} and their like.
func (r *reader) nameFirst(marked bool) []model.Call {
	printed := r.accept("print(")
	name := r.name()
	marked = marked || r.sees(follows...) && r.has(name)
	if name == "" || !marked && !r.has(name) {
		return nil
	}
	args, ok := r.arguments(marked)
	if !ok || printed && !r.accept(")") {
		return nil
	}
	return call(name, args)
}

// name leaves out what a model's format puts around a name: a namespace, a counter or an id.
func (c *cursor) name() string {
	for c.accept(prefixes...) {
	}
	name := c.word()
	if counted := *c; counted.accept(":", "[CALL_ID]") && counted.word() != "" {
		*c = counted
	}
	if strings.Trim(name, ".") == "" {
		return ""
	}
	return name
}

func (r *reader) arguments(marked bool) (json.RawMessage, bool) {
	switch _, isParameter := r.nextParameter(); {
	case strings.HasPrefix(r.rest, "(") && r.accept("("):
		if !r.sees("{") {
			return r.members(")", 0, "=", ":")
		}
		args, ok := r.literal(0)
		return args, ok && r.accept(")")
	case marked && (isParameter || r.sees(closers...)):
		return r.parameters()
	}
	for r.accept(separators...) {
	}
	if !r.sees("{", "```") {
		return nil, false
	}
	return r.value()
}

// tagged reads what follows "<function=": a name, then parameters or JSON.
func (r *reader) tagged() []model.Call {
	name, _, ok := r.attribute()
	if !ok {
		return nil
	}
	read := r.parameters
	if r.sees("{", "```") {
		read = r.value
	}
	if args, ok := read(); ok {
		return call(name, args)
	}
	return nil
}

// attribute reads a tag's name to the tag's end. DeepSeek adds whether the value is text or JSON.
func (r *reader) attribute() (name string, isJSON, ok bool) {
	name, ok = r.quoted()
	if !ok {
		name = r.word()
	}
	isJSON = !r.accept(`string="true"`) && r.accept(`string="false"`)
	return name, isJSON, name != "" && r.accept(">")
}

func (c cursor) nextParameter() (parameter, bool) {
	for _, p := range parameters {
		if c.sees(p.open) {
			return p, true
		}
	}
	return parameter{}, false
}

func (r *reader) parameters() (json.RawMessage, bool) {
	var args object
	mayEnd := false
	for p, more := r.nextParameter(); more; p, more = r.nextParameter() {
		mayEnd = p.mayEnd
		key, isJSON, named := r.parameterKey(p)
		text, ended := r.parameterValue(p)
		if !named || !ended {
			return nil, false
		}
		if isJSON && json.Valid([]byte(text)) {
			args.add(key, json.RawMessage(text))
		} else {
			args.add(key, plainjson.Of(text))
		}
	}
	// Without an end, the call was cut off, and more parameters may have been meant.
	return args.json(), r.sees(closers...) || r.sees(openers...) || r.sees(tags...) || mayEnd && !r.sees("<")
}

func (r *reader) parameterKey(p parameter) (key string, isJSON, ok bool) {
	r.accept(p.open)
	if p.middle == "" {
		return r.attribute()
	}
	key = r.word()
	for mark := range strings.FieldsSeq(p.middle) {
		if !r.accept(mark) {
			return "", false, false
		}
	}
	return key, false, key != ""
}

// parameterValue needs some tag after the value, since nothing else shows that the value is whole.
func (r *reader) parameterValue(p parameter) (string, bool) {
	text, _, more := strings.Cut(r.rest, p.open)
	value, _, ended := strings.Cut(text, p.end)
	for _, closer := range closers {
		if !ended {
			value, _, _ = strings.Cut(value, closer)
		}
	}
	r.rest = strings.TrimPrefix(r.rest[len(value):], p.end)
	// A format puts a value on lines of its own; other space belongs to the value.
	return strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n"), more || len(value) < len(text)
}

// elements reads what follows "<name>": read</name><arguments>{...}</arguments>.
func (r *reader) elements() []model.Call {
	name := r.word()
	if name == "" || !r.accept("</name>") || !r.accept("<arguments>", "<parameters>") {
		return nil
	}
	args, ok := r.value()
	if !ok {
		return nil
	}
	r.accept("</arguments>", "</parameters>")
	return call(name, args)
}
