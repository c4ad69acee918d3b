// Package plainjson writes JSON that keeps <, > and & as they are. Models, records and terminals read that JSON, and
// the escapes that encoding/json adds for HTML would change the code in it.
package plainjson

import (
	"bytes"
	"encoding/json"
	"io"
)

// NewEncoder returns an encoder that writes to w without HTML escapes.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Marshal is json.Marshal without HTML escapes.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	err := NewEncoder(&out).Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Of is Marshal for a value that always encodes: a string, or what was decoded from JSON.
func Of(value any) json.RawMessage {
	encoded, _ := Marshal(value)
	return encoded
}
