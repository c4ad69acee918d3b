package json5

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"spoor/internal/lib/plainjson"
)

// Insert returns source with a member added at the end of object, which was parsed from it.
// All else stays as it is, and plain JSON stays plain JSON.
func Insert(source []byte, object *Value, key string, value *Value) []byte {
	newline, closer := "\n", object.End-1
	if bytes.Contains(source, []byte("\r\n")) {
		newline = "\r\n"
	}
	outer := indentAt(source, object.Start)
	inner, head, comma := outer+"  ", bytes.TrimRight(source[:closer], " \t\r\n"), ""
	if count := len(object.Members); count > 0 {
		last := object.Members[count-1]
		if indent := indentAt(source, last.KeyStart); len(indent) > len(outer) {
			inner = indent
		}
		if commaAfter(source, last.Value) >= 0 {
			comma = ","
		} else {
			head = slices.Concat(head[:last.Value.End], []byte(","), head[last.Value.End:])
		}
	}
	var text bytes.Buffer
	_ = json.Indent(&text, value.appendJSON(nil), inner, inner[len(outer):]) // it is valid
	member := "\n" + inner + string(plainjson.Of(key)) + ": " + text.String() + comma + "\n" + outer
	return slices.Concat(head, []byte(strings.ReplaceAll(member, "\n", newline)), source[closer:])
}

// Replace returns source with value in the place of old, which was parsed from it.
func Replace(source []byte, old, value *Value) []byte {
	var text bytes.Buffer
	_ = json.Indent(&text, value.appendJSON(nil), indentAt(source, old.Start), "  ") // it is valid
	written := text.Bytes()
	if bytes.Contains(source, []byte("\r\n")) {
		written = bytes.ReplaceAll(written, []byte("\n"), []byte("\r\n"))
	}
	return slices.Concat(source[:old.Start], written, source[old.End:])
}

// Remove returns source without the member whose key begins at keyStart. Comments outside the member stay.
// root was parsed from source.
func Remove(source []byte, root *Value, keyStart int) []byte {
	for _, item := range root.Items {
		if item.Start < keyStart && keyStart < item.End {
			return Remove(source, item, keyStart)
		}
	}
	for i, member := range root.Members {
		if member.KeyStart < keyStart && keyStart < member.Value.End {
			return Remove(source, member.Value, keyStart)
		} else if member.KeyStart != keyStart {
			continue
		}
		start, end, out := keyStart, member.Value.End, slices.Clone(source)
		if comma := commaAfter(source, member.Value); comma >= 0 {
			out = slices.Delete(out, comma, comma+1)
		} else if i > 0 {
			comma = commaAfter(source, root.Members[i-1].Value)
			out, start, end = slices.Delete(out, comma, comma+1), start-1, end-1
		}
		before, after := bytes.TrimRight(out[:start], " \t"), bytes.TrimLeft(out[end:], " \t")
		if rest, endsLine := bytes.CutPrefix(bytes.TrimPrefix(after, []byte("\r")), []byte("\n")); endsLine && bytes.HasSuffix(before, []byte("\n")) {
			return slices.Concat(before, rest)
		}
		return slices.Concat(out[:start], after)
	}
	return source
}

// commaAfter returns the offset of the comma that follows a value, or -1.
func commaAfter(source []byte, v *Value) int {
	if p := (parser{source: source, at: v.End}); p.skipBlank() == nil && p.peek() == ',' {
		return p.at
	}
	return -1
}

func indentAt(source []byte, offset int) string {
	line := source[bytes.LastIndexAny(source[:offset], "\r\n")+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// MarshalJSON writes the value with its keys in their order. NaN and the infinities become null.
func (v *Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil), nil }

func (v *Value) appendJSON(out []byte) []byte {
	separate := func(i int) {
		if i > 0 {
			out = append(out, ',')
		}
	}
	switch {
	case v.Kind == Object:
		out = append(out, '{')
		for i, member := range v.Members {
			separate(i)
			out = append(out, plainjson.Of(member.Key)...)
			out = member.Value.appendJSON(append(out, ':'))
		}
		return append(out, '}')
	case v.Kind == Array:
		out = append(out, '[')
		for i, item := range v.Items {
			separate(i)
			out = item.appendJSON(out)
		}
		return append(out, ']')
	case v.Kind == String:
		return append(out, plainjson.Of(v.Text)...)
	case json.Valid([]byte(v.Text)):
		return append(out, v.Text...)
	case v.Kind == Null || math.IsNaN(v.Number) || math.IsInf(v.Number, 0):
		return append(out, "null"...)
	}
	return strconv.AppendFloat(out, v.Number, 'g', -1, 64)
}

// Walk calls visit with the value and with every value inside it.
func (v *Value) Walk(visit func(*Value)) {
	visit(v)
	for _, item := range v.Items {
		item.Walk(visit)
	}
	for _, member := range v.Members {
		member.Value.Walk(visit)
	}
}
