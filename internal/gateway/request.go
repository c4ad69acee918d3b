package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"spoor/internal/lib/nearest"
)

const (
	// maxBodyBytes holds the longest question, however it is escaped.
	maxBodyBytes = 8 << 20
	maxNesting   = 64
)

func readBody(w http.ResponseWriter, r *http.Request) (body []byte, err error) {
	if r.ContentLength <= maxBodyBytes {
		body, err = io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	}
	switch {
	case r.ContentLength > maxBodyBytes || len(body) > maxBodyBytes:
		w.Header().Set("Connection", "close")
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of 8 MiB; put long text in a file of the project, and ask about that file")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, refuse(http.StatusRequestTimeout, "the request did not arrive within %.0f seconds; send it again", requestTimeout.Seconds())
	case err != nil:
		return nil, refuse(http.StatusBadRequest, "the body was cut short; send it again")
	case !utf8.Valid(body):
		return nil, refuse(http.StatusBadRequest, "the body is not UTF-8; convert it")
	case nesting(body) > maxNesting:
		return nil, refuse(http.StatusBadRequest, "the body nests deeper than the limit of %d levels", maxNesting)
	}
	return bytes.TrimPrefix(body, []byte("\ufeff")), nil
}

// nesting returns how deep the brackets of a JSON text go.
func nesting(text []byte) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}

// decodeStrictly reads a body of ours into a struct. A field that it lacks is a mistake, which might have been a limit.
func decodeStrictly(w http.ResponseWriter, r *http.Request, into any) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	var members map[string]json.RawMessage
	if err := decode(body, &members); err != nil {
		return err
	}
	known := fieldNames(reflect.TypeOf(into).Elem())
	for name := range members {
		if slices.Contains(known, name) {
			continue
		}
		if guess := nearest.Name(name, known); guess != "" {
			return refuse(http.StatusBadRequest, "unknown field %.80q; did you mean %s?", name, guess)
		}
		return refuse(http.StatusBadRequest, "unknown field %.80q; the fields are: %s", name, strings.Join(known, ", "))
	}
	return decode(body, into)
}

func fieldNames(of reflect.Type) (names []string) {
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

func decode(body []byte, into any) error {
	err := json.Unmarshal(body, into)
	mismatch, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case wrongType && mismatch.Field != "":
		return refuse(http.StatusBadRequest, "%s must be %s, not this %.40s", mismatch.Field, describeType(mismatch.Type), mismatch.Value)
	case wrongType:
		return refuse(http.StatusBadRequest, "the body must be a JSON object")
	case err != nil:
		return refuse(http.StatusBadRequest, "the body is not JSON: %v", err)
	}
	return nil
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	}
	return "an object"
}

// number reads a parameter that is a whole number, or absent.
func number(name, text string, least, most, otherwise int64) (int64, error) {
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least || n > most {
		return 0, refuse(http.StatusBadRequest, "%s must be a whole number from %d to %d", name, least, most)
	}
	return n, nil
}

func wantsStream(r *http.Request) bool {
	return strings.Contains(strings.ToLower(r.Header.Get("Accept")), "text/event-stream")
}
