package upstream

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// maxSearches bounds the passes over a result's text.
	maxSearches = 100
	// minSearchBytes keeps a short value, such as 4, from being found inside another.
	minSearchBytes = 8
)

// unsaid returns structured content as JSON, unless the text has all its values, as it does from most servers.
// It also reports whether one of them is longer than the text, which is then only a summary.
func unsaid(structured json.RawMessage, parts []string) (compact string, outweighs bool) {
	if len(structured) == 0 || string(structured) == "null" {
		return "", false
	}
	text, said := strings.Join(parts, "\n"), map[string]bool{}
	for _, part := range parts {
		said[strings.TrimSpace(part)] = true
		for _, value := range scalars([]byte(part)) {
			said[value] = true
		}
	}
	isNew, searches := len(parts) == 0, 0
	for _, value := range scalars(structured) {
		if !said[value] {
			searches++
			isNew = isNew || searches > maxSearches || len(value) < minSearchBytes || !strings.Contains(text, value)
			outweighs = outweighs || len(value) > len(text)
		}
	}
	var out bytes.Buffer
	if !isNew || json.Compact(&out, structured) != nil {
		return "", false
	}
	return out.String(), outweighs
}

// scalars returns the strings, numbers and booleans in a JSON document, without its keys.
func scalars(document []byte) (found []string) {
	var root any
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	_ = decoder.Decode(&root) // other text has none
	for waiting := []any{root}; len(waiting) > 0; waiting = waiting[1:] {
		switch v := waiting[0].(type) {
		case nil:
		case []any:
			waiting = append(waiting, v...)
		case map[string]any:
			waiting = slices.AppendSeq(waiting, maps.Values(v))
		default:
			found = append(found, fmt.Sprint(v))
		}
	}
	return found
}
