package event

import (
	"bytes"
	"encoding/json"
	"reflect"

	"spoor/internal/lib/redact"
)

// Redact returns a copy of an event's body without the secrets. It reaches every string and JSON value at any depth,
// so a new field is safe by default. It leaves named string types, which are fixed vocabularies, and fields tagged
// redact:"-", which are names that Spoor reads back, or text that was redacted before it got there.
func Redact[T Data](data T, secrets redact.Secrets) T {
	if secrets.IsEmpty() {
		return data
	}
	value := reflect.ValueOf(&data).Elem()
	redactValue(value, secrets)
	switch body := any(data).(type) {
	case *ToolResult:
		body.RedactObservation(secrets)
	case *Reply:
		if !bytes.Equal(secrets.JSON(body.Reasoning), body.Reasoning) { // a server refuses a signed block that was altered
			body.Reasoning, body.Unstored = nil, body.Reasoning
		}
	}
	return data
}

// RedactObservation redacts the text in place, and moves the spans of its lines along.
func (r *ToolResult) RedactObservation(secrets redact.Secrets) {
	if r.Source == nil {
		r.Observation = secrets.Text(r.Observation)
		return
	}
	r.Observation, r.Source.Files = secrets.Excerpt(r.Observation, r.Source.Files)
}

// redactValue replaces what v refers to by a redacted copy, since the original may be shared.
func redactValue(v reflect.Value, secrets redact.Secrets) {
	switch kind := v.Kind(); {
	case v.IsZero():
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(secrets.Text(v.String()))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(secrets.JSON(v.Bytes()))
	case kind == reflect.Pointer:
		v.Set(redactedCopy(v.Elem(), secrets).Addr())
	case kind == reflect.Interface:
		v.Set(redactedCopy(v.Elem(), secrets))
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			redactValue(v.Index(i), secrets)
		}
	case kind == reflect.Map:
		clean := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			clean.SetMapIndex(redactedCopy(key, secrets), redactedCopy(value, secrets))
		}
		v.Set(clean)
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("redact") != "-" {
				redactValue(value, secrets)
			}
		}
	}
}

func redactedCopy(v reflect.Value, secrets redact.Secrets) reflect.Value {
	clean := reflect.New(v.Type()).Elem()
	clean.Set(v)
	redactValue(clean, secrets)
	return clean
}
