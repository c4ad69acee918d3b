package upstream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/plainjson"
)

// rawResult holds the parts of any result that become text.
type rawResult struct {
	ResultType, RequestState string
	InputRequests            fields
	Content                  []block
	StructuredContent        json.RawMessage
	IsError                  bool
	Meta                     fields `json:"_meta"`
	Contents                 []resource
	Description              string
	Messages                 []struct {
		Role    string
		Content block
	}
}

type block struct {
	Type, Text, Data, MimeType, URI, Name string
	Resource                              resource
}

type resource struct {
	URI      string  `json:"uri"`
	MimeType string  `json:"mimeType,omitempty"`
	Text     *string `json:"text,omitempty"`
	Blob     string  `json:"blob,omitempty"`
}

func toolResult(a *rawResult) (Result, error) {
	var parts []string
	hasText := false
	for _, b := range a.Content {
		if text := b.String(); text != "" {
			parts = append(parts, text)
			hasText = hasText || b.Type == "text"
		}
	}
	beside, outweighs := unsaid(a.StructuredContent, parts)
	if beside != "" && (!hasText || outweighs) {
		parts, beside, hasText = append(parts, beside), "", false
	}
	empty := "(the result is empty)"
	if a.IsError {
		empty = "(the tool failed and gave no reason)"
	}
	result := Result{Text: cmp.Or(strings.Join(parts, "\n"), empty), Beside: beside, IsError: a.IsError, Bare: hasText && len(a.Content) == 1}
	if result.Bare && json.Unmarshal(a.Meta[excerpt.MetaKey], &result.Files) != nil {
		result.Files = nil
	}
	_ = json.Unmarshal(a.Meta[excerpt.EchoKey], &result.Echo) // most servers give none
	if json.Unmarshal(a.Meta[excerpt.SearchKey], &result.Search) != nil {
		result.Search = nil
	}
	return result, nil
}

func (b block) String() string {
	switch b.Type {
	case "text":
		return b.Text
	case "image", "audio":
		return note(b.Type, b.MimeType, leftOut(b.Data))
	case "resource_link":
		return note("resource link", b.URI, b.Name, b.MimeType)
	case "resource":
		if b.Resource.Text != nil {
			return note("resource", b.Resource.URI) + "\n" + *b.Resource.Text
		}
		return note("resource", b.Resource.URI, b.Resource.MimeType, leftOut(b.Resource.Blob))
	}
	return fmt.Sprintf("[content of the unknown type %q, not shown]", b.Type)
}

// note describes content that is not text.
func note(kind string, details ...string) string {
	separator := ": "
	for _, detail := range details {
		if detail != "" {
			kind += separator + detail
			separator = ", "
		}
	}
	return "[" + kind + "]"
}

func leftOut(base64 string) string {
	return fmt.Sprintf("%d bytes, not shown", len(strings.TrimRight(base64, "="))*3/4)
}

func resourceResult(a *rawResult) (Result, error) {
	contents := []resource{}
	for _, r := range a.Contents {
		if r.Blob != "" {
			r.Blob = "[" + leftOut(r.Blob) + "]"
		}
		contents = append(contents, r)
	}
	return indented(map[string]any{"contents": contents})
}

func promptResult(a *rawResult) (Result, error) {
	var parts []string
	if a.Description != "" {
		parts = append(parts, a.Description)
	}
	for _, message := range a.Messages {
		parts = append(parts, message.Role+": "+message.Content.String())
	}
	return Result{Text: cmp.Or(strings.Join(parts, "\n\n"), "(the prompt is empty)")}, nil
}

func indented(value any) (Result, error) {
	var text strings.Builder
	encoder := plainjson.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return Result{Text: strings.TrimSuffix(text.String(), "\n")}, err
}
