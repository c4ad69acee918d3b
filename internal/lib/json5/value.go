// Package json5 reads JSON5 and keeps the position of every key and value, so that
// a mistake can be pointed at and a file can be edited without losing its comments.
package json5

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"
)

// Kind is the type of a Value, worded for an error message.
type Kind string

// The kinds of value.
const (
	Null   Kind = "null"
	Bool   Kind = "true or false"
	Number Kind = "a number"
	String Kind = "a string"
	Array  Kind = "a list"
	Object Kind = "an object"
)

// Value is a parsed value that stands at source[Start:End].
type Value struct {
	Kind       Kind
	Start, End int
	Bool       bool
	Number     float64
	// Text is a string's content, or a number or boolean as it was written.
	Text    string
	Items   []*Value
	Members []Member
}

// Member is one key of an object. Duplicates are kept, in order.
type Member struct {
	Key      string
	KeyStart int
	Value    *Value
}

// Get returns the last member with that key, or nil. It is safe on a nil Value.
func (v *Value) Get(key string) *Value {
	if v == nil {
		return nil
	}
	for _, member := range slices.Backward(v.Members) {
		if member.Key == key {
			return member.Value
		}
	}
	return nil
}

// At returns the value that the keys lead to, or nil.
func (v *Value) At(keys []string) *Value {
	for _, key := range keys {
		v = v.Get(key)
	}
	return v
}

// KeysTo returns the keys that lead through objects to the member whose key begins at keyStart.
func (v *Value) KeysTo(keyStart int) []string {
	for _, member := range v.Members {
		if member.KeyStart <= keyStart && keyStart < member.Value.End {
			return append([]string{member.Key}, member.Value.KeysTo(keyStart)...)
		}
	}
	return nil
}

// SyntaxError is a fault at a byte offset of the source.
type SyntaxError struct {
	Offset  int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("offset %d: %s", e.Offset, e.Message) }

// Position turns a byte offset into a line and a column in characters, both from 1.
func Position(source []byte, offset int) (line, column int) {
	before := bytes.TrimPrefix(source[:min(offset, len(source))], []byte("\ufeff"))
	line = 1 + bytes.Count(before, []byte("\n")) + bytes.Count(before, []byte("\r")) - bytes.Count(before, []byte("\r\n"))
	return line, 1 + utf8.RuneCount(before[bytes.LastIndexAny(before, "\r\n")+1:])
}
