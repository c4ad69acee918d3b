package textcall

import (
	"encoding/json"
	"strings"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
)

// The markup of the model families. An opener says that a call follows; a tag opens a call and holds its name.
var (
	openers = []string{
		"<tool_call>", "<tool_calls>", "<function_call>", "<function_calls>", "<functioncall>", "<tool_use>", "<TOOLCALL>",
		"[TOOL_CALLS]", "[TOOL_REQUEST]", "<|python_tag|>", "<|python_start|>", "<|tool_call|>", "<|tool_call>",
		"<|tool_call_start|>", "<|tool_calls_section_begin|>", "<|tool_call_begin|>", "<start_function_call>",
		"<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>", "<|channel|>commentary to=", "<|start|>assistant<|channel|>commentary to=",
	}
	tags    = []string{"<function=", "<function name=", "<invoke name="}
	closers = []string{
		"</tool_call>", "</tool_calls>", "</function_call>", "</function_calls>", "</functioncall>", "</tool_use>", "</TOOLCALL>",
		"[/TOOL_CALLS]", "[END_TOOL_REQUEST]", "<|python_end|>", "<|/tool_call|>", "<tool_call|>", "<|tool_call_end|>",
		"<|tool_calls_section_end|>", "<end_function_call>", "<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>", "<|call|>",
		"</function>", "</invoke>", "</tools>", "<|eom_id|>", "<|eot_id|>", "<|im_end|>",
	}
	// hints often come before a call, but mean other things too, so the name after one must be a known tool.
	hints      = []string{"<tools>", "functools", "Action:"}
	separators = []string{"[ARGS]", "<｜tool▁sep｜>", "<|tool_call_argument_begin|>", "<|constrain|>json", "json", "<|message|>", "Action Input:"}
	parameters = []string{"<parameter=", "<parameter name="}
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
	name := r.name(marked)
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
func (r *reader) name(marked bool) string {
	if !marked {
		return r.word()
	}
	r.accept("call:", "function<｜tool▁sep｜>", "functions.")
	name := r.word()
	if counted := r.cursor; counted.accept(":", "[CALL_ID]") && counted.word() != "" {
		r.cursor = counted
	}
	if strings.Trim(name, ".") == "" {
		return ""
	}
	return name
}

func (r *reader) arguments(marked bool) (json.RawMessage, bool) {
	switch {
	case strings.HasPrefix(r.rest, "(") && r.accept("("):
		if !r.sees("{") {
			return r.members("=", ")", 0)
		}
		args, ok := r.literal(0)
		return args, ok && r.accept(")")
	case marked && r.sees("<arg_key>"):
		return r.keysAndValues()
	case marked && r.sees(closers...):
		return object{}.json(), true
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
	name, ok := r.attribute()
	if !ok {
		return nil
	}
	if r.sees("{", "```") {
		if args, ok := r.value(); ok {
			return call(name, args)
		}
		return nil
	}
	var args object
	for r.accept(parameters...) {
		key, named := r.attribute()
		value, ended := r.parameterValue()
		if !named || !ended {
			return nil
		}
		args.add(key, plainjson.Of(value))
	}
	// Without an end, a call with no parameters, or one that stops in the middle of a tag, was cut off.
	if ended := r.sees(closers...) || r.sees(openers...) || r.sees(tags...); !ended && (args == nil || r.sees("<")) {
		return nil
	}
	return call(name, args.json())
}

func (r *reader) attribute() (string, bool) {
	name, ok := r.quoted()
	if !ok {
		name = r.word()
	}
	return name, name != "" && r.accept(">")
}

// parameterValue needs some tag after the value, since nothing else shows that the value is whole.
func (r *reader) parameterValue() (string, bool) {
	text, _, more := strings.Cut(r.rest, "<parameter")
	value, _, ended := strings.Cut(text, "</parameter>")
	for _, closer := range closers {
		if !ended {
			value, _, _ = strings.Cut(value, closer)
		}
	}
	r.rest = strings.TrimPrefix(r.rest[len(value):], "</parameter>")
	// The format puts a value on lines of its own; other space belongs to the value.
	return strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n"), more || len(value) < len(text)
}

func (r *reader) keysAndValues() (json.RawMessage, bool) {
	var args object
	for r.accept("<arg_key>") {
		key := r.word()
		if !r.accept("</arg_key>") || !r.accept("<arg_value>") {
			return nil, false
		}
		value, rest, closed := strings.Cut(r.rest, "</arg_value>")
		if !closed {
			return nil, false
		}
		r.rest = rest
		args.add(key, plainjson.Of(value))
	}
	return args.json(), r.sees(closers...) || !r.sees("<")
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
