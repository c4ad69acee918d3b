package config

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"spoor/internal/lib/json5"
	"spoor/internal/lib/nearest"
)

// decoder fills the structs from parsed JSON5, and collects every mistake on the way.
type decoder struct {
	*origin
	getenv   func(string) string
	read     readFunc
	mistakes []string
	ignored  []string
	secrets  []string
	// dropped says why each key is left out of an import, by its offset. It is nil for any other use.
	dropped map[int]string
}

// fail notes a mistake. One in a provider that no agent names waits until that provider is used.
func (d *decoder) fail(path keyPath, format string, args ...any) {
	if len(d.unset) < maxDropped && d.isInUnusedProvider(path) {
		d.unset = append(d.unset, unsetVariable{path: path, mistake: d.at(path, format, args...)})
		return
	}
	d.refuse(path, format, args...)
}

// refuse notes a mistake that stops the whole config.
func (d *decoder) refuse(path keyPath, format string, args ...any) {
	var mistake string
	if len(d.mistakes) < maxMistakesShown { // the rest are only counted, since finding a line takes a pass over the file
		mistake = d.at(path, format, args...)
	}
	d.mistakes = append(d.mistakes, mistake)
}

// refuseOrDrop is fail for a key that an import can do without.
func (d *decoder) refuseOrDrop(path keyPath, format string, args ...any) {
	if d.dropped == nil {
		d.fail(path, format, args...)
		return
	}
	if len(d.dropped) == maxDropped { // each takes a pass over the file
		d.fail(path, "an import leaves out at most %d keys; check that this is a config", maxDropped)
		return
	}
	d.dropped[d.offsets[path.id()]] = d.at(path, "left out: "+format, args...)
}

func (d *decoder) is(kind json5.Kind, v *json5.Value, path keyPath) bool {
	if v.Kind != kind {
		d.fail(path, "expected %s, found %s", kind, v.Kind)
	}
	return v.Kind == kind
}

func (d *decoder) decode(v *json5.Value, into reflect.Value, tag reflect.StructTag, path keyPath) {
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.decode(v, into.Elem(), tag, path)
	case reflect.Interface:
		if value := d.plain(v, path); value != nil {
			into.Set(reflect.ValueOf(value))
		}
	case reflect.Bool:
		into.SetBool(d.is(json5.Bool, v, path) && v.Bool)
	case reflect.Int, reflect.Float64:
		d.number(v, into, tag, path)
	case reflect.String:
		into.SetString(d.text(v, into.Type(), tag, path))
		d.noteSecrets(into, path)
	case reflect.Slice:
		d.list(v, into, tag, path)
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		d.members(v, path, func(m json5.Member, path keyPath) {
			entry := reflect.New(into.Type().Elem()).Elem()
			d.decode(m.Value, entry, tag, path)
			into.SetMapIndex(reflect.ValueOf(m.Key), entry)
		})
	default:
		d.object(v, into, tag, path)
	}
}

func (d *decoder) number(v *json5.Value, into reflect.Value, tag reflect.StructTag, path keyPath) {
	if !d.is(json5.Number, v, path) {
		return
	}
	low, high := bounds(tag)
	switch {
	case !(v.Number >= low && v.Number <= high):
		d.fail(path, "%s is out of range; use %s to %s", v.Text, strconv.FormatFloat(low, 'f', -1, 64), strconv.FormatFloat(high, 'f', -1, 64))
	case into.CanFloat():
		into.SetFloat(v.Number)
	case v.Number != math.Trunc(v.Number):
		d.fail(path, "expected a whole number, found %s", v.Text)
	default:
		into.SetInt(int64(v.Number))
	}
}

func bounds(tag reflect.StructTag) (low, high float64) {
	low, _ = strconv.ParseFloat(tag.Get("min"), 64)
	high, err := strconv.ParseFloat(tag.Get("max"), 64)
	if err != nil {
		high = 1e9
	}
	return low, high
}

func (d *decoder) text(v *json5.Value, of reflect.Type, tag reflect.StructTag, path keyPath) string {
	switch {
	case of == reflect.TypeFor[Scalar]() && (v.Kind == json5.Number || v.Kind == json5.Bool):
		return v.Text
	case of == reflect.TypeFor[Credential]() && v.Kind == json5.Object:
		source, id := v.Get("source"), v.Get("id")
		if source == nil || source.Text != "env" || id == nil {
			d.refuseOrDrop(path, `Spoor reads a credential from a string, "${NAME}" or {source: "env", id: "NAME"}`)
			return ""
		}
		return d.variable(id.Text, path)
	case !d.is(json5.String, v, path):
		return ""
	}
	text := d.expand(v.Text, path)
	choices := strings.Fields(tag.Get("enum"))
	switch list := strings.Join(choices, ", "); {
	case len(choices) == 0 || slices.Contains(choices, text):
	case tag.Get("foreign") != "" && nearest.Name(text, choices) == "":
		if d.dropped != nil && path[len(path)-1] == "id" { // the other keys mean nothing without it
			path = path[:len(path)-1]
		}
		d.refuseOrDrop(path, "%q is not one of: %s", text, list)
		return choices[0]
	default:
		d.fail(path, "%q is not one of: %s", text, list)
	}
	return text
}

func (d *decoder) list(v *json5.Value, into reflect.Value, tag reflect.StructTag, path keyPath) {
	if !d.is(json5.Array, v, path) {
		return
	}
	if len(v.Items) == 0 && tag.Get("min") != "" {
		d.fail(path, "the list is empty; add an entry or remove the key")
	}
	into.Set(reflect.MakeSlice(into.Type(), len(v.Items), len(v.Items)))
	for i, item := range v.Items {
		itemPath := path.with(strconv.Itoa(i))
		d.offsets[itemPath.id()] = item.Start
		d.decode(item, into.Index(i), "", itemPath)
	}
}

func (d *decoder) members(v *json5.Value, path keyPath, each func(json5.Member, keyPath)) {
	if !d.is(json5.Object, v, path) {
		return
	}
	for _, member := range v.Members {
		memberPath := path.with(member.Key)
		first, twice := d.offsets[memberPath.id()]
		d.offsets[memberPath.id()] = member.KeyStart
		if twice { // letting the later one win would silently drop the first, a deny list perhaps
			d.fail(memberPath, "this key is already set at %s; merge the two", d.place(first))
			continue
		}
		each(member, memberPath)
	}
}

// keysOf returns a struct's config keys, in order.
func keysOf(t reflect.Type) (names []string, fields []reflect.StructField) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names, fields = append(names, name), append(fields, field)
		}
	}
	return names, fields
}

func (d *decoder) object(v *json5.Value, into reflect.Value, tag reflect.StructTag, path keyPath) {
	names, fields := keysOf(into.Type())
	if fields[0].Tag.Get("short") != "" && v.Kind != json5.Object { // the first key's value may stand for the whole
		d.decode(v, into.FieldByIndex(fields[0].Index), fields[0].Tag, path)
		return
	}
	d.members(v, path, func(m json5.Member, memberPath keyPath) {
		switch i := slices.Index(names, m.Key); {
		case i >= 0:
			d.decode(m.Value, into.FieldByIndex(fields[i].Index), fields[i].Tag, memberPath)
		case d.checkForeignKey(m, memberPath, tag.Get("ignore")):
		case d.dropped == nil:
			d.fail(memberPath, "unknown key; %s", suggestKey(m.Key, names))
		case mayDrop(m, memberPath, names):
			d.refuseOrDrop(memberPath, "Spoor has no such key")
		default:
			d.refuse(memberPath, "unknown key; %s", suggestKey(m.Key, names))
		}
	})
}

func suggestKey(key string, names []string) string {
	if guess := nearest.Name(key, names); guess != "" {
		return fmt.Sprintf("did you mean %s?", guess)
	}
	return "the keys here are " + strings.Join(names, ", ")
}

func (d *decoder) plain(v *json5.Value, path keyPath) any {
	switch v.Kind {
	case json5.Bool:
		return v.Bool
	case json5.Number:
		if math.IsNaN(v.Number) || math.IsInf(v.Number, 0) {
			d.fail(path, "%s cannot be sent to a server; use a finite number", v.Text)
		}
		return v.Number
	case json5.String:
		return d.expand(v.Text, path)
	case json5.Array:
		var items []any
		d.list(v, reflect.ValueOf(&items).Elem(), "", path)
		return items
	case json5.Object:
		var members map[string]any
		d.decode(v, reflect.ValueOf(&members).Elem(), "", path)
		return members
	}
	return nil
}
