package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"spoor/internal/lib/json5"
	"spoor/internal/lib/plainjson"
)

const (
	// maxInlining is how many references deep a schema is written out.
	maxInlining = 8
	// inliningBytes is how much a schema may grow by that.
	inliningBytes = 32 << 10
)

// lowering writes a schema with only the keywords that every provider keeps.
type lowering struct {
	*graph
	out      bytes.Buffer
	inlining int
	// open holds the schemas that are being written, so that one inside itself is cut short.
	open []*node
}

// lower inlines as deeply as the size allows. With no inlining, the result cannot outgrow the source by much.
func (g *graph) lower() (json.RawMessage, []string) {
	for inlining := maxInlining; ; inlining /= 2 {
		l := &lowering{graph: g, inlining: inlining}
		names := l.writeRoot()
		if !l.full() {
			return bytes.Clone(l.out.Bytes()), names
		}
	}
}

func (l *lowering) full() bool { return l.inlining > 0 && l.out.Len() > 2*len(l.source)+inliningBytes }

// writeRoot shows the properties of all alternatives together, since providers drop or refuse a choice at the top.
func (l *lowering) writeRoot() (names []string) {
	m := merged{parts: l.root.conjuncts()}
	l.open = m.parts
	all := slices.Clone(m.parts)
	var ways []string
	for _, branch := range m.under("anyOf", "oneOf") {
		way := merged{parts: branch.conjuncts()}
		all = append(all, way.parts...)
		if required := way.required(); required != nil {
			ways = append(ways, strings.Join(required, " and "))
		}
	}
	var notes []string
	if ways != nil {
		notes = []string{"give " + list(slices.Compact(ways), ", or ")}
	}
	properties := merged{parts: all}.properties()
	l.writeObject(m, func(key string) {
		switch key {
		case "type":
			l.field(key, []byte(`"object"`))
		case "properties":
			l.writeProperties(properties, 0)
		case "required":
			l.writeRequired(m)
		case "description":
			l.writeDescription(m, notes)
		}
	})
	for _, e := range properties {
		names = append(names, e.name)
	}
	return names
}

// writeObject calls write once for each keyword: first in the author's order, then those that the author left out.
func (l *lowering) writeObject(m merged, write func(key string)) {
	pending := []string{"type", "description", "enum", "anyOf", "properties", "required", "items"}
	l.out.WriteByte('{')
	for _, part := range m.parts {
		for _, member := range part.Members {
			if i := slices.Index(pending, member.Key); i >= 0 {
				pending = slices.Delete(pending, i, i+1)
				write(member.Key)
			}
		}
	}
	for _, key := range pending {
		write(key)
	}
	l.out.WriteByte('}')
}

func (l *lowering) write(n *node, references int) {
	if l.full() {
		return
	}
	m := merged{parts: n.conjuncts(), references: references}
	if slices.ContainsFunc(m.parts, (*node).refers) {
		m.references++
		m.shallow = m.references > l.inlining || slices.ContainsFunc(m.parts[1:], func(part *node) bool { return slices.Contains(l.open, part) })
	}
	defer func(before []*node) { l.open = before }(l.open)
	l.open = append(slices.Clip(l.open), m.parts...)
	types := m.types()
	if m.shallow {
		m.parts = m.parts[:1]
	}
	l.writeObject(m, func(key string) { l.writeKeyword(m, types, key) })
}

func (l *lowering) writeKeyword(m merged, types []string, key string) {
	switch key {
	case "type":
		if len(types) == 1 {
			l.field(key, []byte(`"`+types[0]+`"`))
		} else if types != nil {
			l.field(key, plainjson.Of(types))
		}
	case "description":
		l.writeDescription(m, l.notes(m))
	case "enum":
		if i := slices.IndexFunc(m.parts, func(n *node) bool { return n.choices() != nil }); i >= 0 {
			writeList(l, key, m.parts[i].choices(), func(v *json5.Value) { l.out.Write(l.raw(v)) })
		}
	case "anyOf":
		if branches := m.under("anyOf", "oneOf"); branches != nil {
			writeList(l, key, branches, func(n *node) { l.write(n, m.references) })
		}
	case "properties":
		if slices.ContainsFunc(m.parts, func(n *node) bool { return n.Get(key) != nil }) {
			l.writeProperties(m.properties(), m.references)
		}
	case "required":
		l.writeRequired(m)
	case "items":
		l.writeItems(m, types)
	}
}

func (l *lowering) writeItems(m merged, types []string) {
	switch items := m.under("prefixItems", "items"); {
	case len(items) == 1:
		l.field("items", nil)
		l.write(items[0], m.references)
	case len(items) > 1:
		l.field("items", []byte("{"))
		writeList(l, "anyOf", items, func(n *node) { l.write(n, m.references) })
		l.out.WriteByte('}')
	case slices.Contains(types, "array"): // some providers refuse an array without items
		l.field("items", []byte("{}"))
	}
}

func (l *lowering) writeProperties(properties []edge, references int) {
	l.field("properties", []byte("{"))
	for _, e := range properties {
		l.field(e.name, nil)
		l.write(e.to, references)
	}
	l.out.WriteByte('}')
}

func (l *lowering) writeRequired(m merged) {
	if names := m.required(); names != nil || is(m.parts[0].Get("required"), json5.Array) {
		writeList(l, "required", names, l.writeText)
	}
}

func (l *lowering) writeDescription(m merged, notes []string) {
	var description *json5.Value
	for _, part := range slices.Backward(m.parts) {
		if v := part.Get("description"); is(v, json5.String) {
			description = v
		}
	}
	switch note := strings.Join(notes, ", "); {
	case description != nil && note == "":
		l.field("description", l.raw(description))
	case description != nil:
		l.field("description", plainjson.Of(description.Text+" ("+note+")"))
	case note != "":
		l.field("description", plainjson.Of(note))
	}
}

// notes describes the dropped keywords, for the description.
func (l *lowering) notes(m merged) (notes []string) {
	for _, part := range m.parts {
		notes = append(notes, part.limits()...)
		if values := part.under("additionalProperties"); values != nil && values[0].types != nil {
			notes = append(notes, "each value "+l.describe(values[0], 0))
		}
		if v := part.Get("default"); v != nil && v.Kind != json5.Null && v.End-v.Start <= maxNoteBytes {
			notes = append(notes, "default "+string(l.raw(v)))
		}
	}
	return notes
}

func (l *lowering) field(key string, value []byte) {
	if !bytes.HasSuffix(l.out.Bytes(), []byte("{")) {
		l.out.WriteByte(',')
	}
	l.writeText(key)
	l.out.WriteByte(':')
	l.out.Write(value)
}

// writeText skips the encoder for plain names, because encoding them is most of the cost of lowering.
func (l *lowering) writeText(text string) {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		l.out.Write(plainjson.Of(text))
		return
	}
	l.out.WriteString(`"` + text + `"`)
}

func writeList[T any](l *lowering, key string, items []T, write func(T)) {
	l.field(key, []byte("["))
	for i, item := range items {
		if i > 0 {
			l.out.WriteByte(',')
		}
		write(item)
	}
	l.out.WriteByte(']')
}
