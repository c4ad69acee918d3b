package modeltest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Step is one entry of a script: a Reply or a Func.
type Step interface{ reply(Request) Reply }

// Reply is what the model answers. Its JSON form is for scripts kept in files; see Parse.
type Reply struct {
	Text     string     `json:"text,omitempty"`
	Thinking string     `json:"thinking,omitempty"`
	Calls    []ToolCall `json:"calls,omitempty"`

	// Status, unless 0, fails the request, with Text as the message, or else Body, and RetryAfter as that header.
	Status     int    `json:"status,omitempty"`
	RetryAfter string `json:"retryAfter,omitempty"`
	// DelayMs comes before the first byte, and GapMs between the pieces of the stream.
	DelayMs int `json:"delayMs,omitempty"`
	GapMs   int `json:"gapMs,omitempty"`
	// Cut ends the stream before its last piece, and Error ends it with that message.
	Cut   bool   `json:"cut,omitempty"`
	Error string `json:"error,omitempty"`
	// Length ends the reply at the output limit.
	Length bool `json:"length,omitempty"`
	// Reason is the finish reason, in the place of the usual one.
	Reason string `json:"reason,omitempty"`
	// Swallowed counts 30 generated tokens, as when the server drops a call that it cannot read.
	Swallowed bool `json:"swallowed,omitempty"`
	// Body is sent as it is, in place of all the above.
	Body string `json:"body,omitempty"`
}

// ToolCall is a native call.
type ToolCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

// Func chooses a reply by the request.
type Func func(Request) Reply

func (r Reply) reply(Request) Reply { return r }

func (f Func) reply(request Request) Reply { return f(request) }

// Say is a reply of text.
func Say(text string) Reply { return Reply{Text: text} }

// Call is a reply of one native call.
func Call(name, args string) Reply { return Reply{}.And(name, args) }

// And adds a call to the reply.
func (r Reply) And(name, args string) Reply {
	r.Calls = append(r.Calls[:len(r.Calls):len(r.Calls)], ToolCall{name, json.RawMessage(args)})
	return r
}

// Fail is an HTTP error.
func Fail(status int, message string) Reply { return Reply{Status: status, Text: message} }

// Parse reads a script: replies as JSON objects, one after another.
func Parse(script []byte) ([]Step, error) {
	decoder := json.NewDecoder(bytes.NewReader(script))
	decoder.DisallowUnknownFields()
	var steps []Step
	for {
		var reply Reply
		if err := decoder.Decode(&reply); err == io.EOF {
			return steps, nil
		} else if err != nil {
			return nil, fmt.Errorf("reply %d of the script: %w", len(steps)+1, err)
		}
		steps = append(steps, reply)
	}
}

// Request is a chat request, read the same way for every protocol.
type Request struct {
	Path   string
	Header http.Header
	Body   json.RawMessage
	Model  string
	// Messages has the system text first. A tool's result has the role "tool".
	Messages []Message
	// Tools are the names offered.
	Tools []string
}

// Message is the text of one message.
type Message struct{ Role, Text string }

// Last returns the last message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// Text returns the text of all messages.
func (r Request) Text() string {
	var all strings.Builder
	for _, m := range r.Messages {
		all.WriteString(m.Text + "\n")
	}
	return all.String()
}

// Field returns the JSON at a path of keys in the body, or "".
func (r Request) Field(path ...string) string {
	value := r.Body
	for _, key := range path {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(value, &fields) // what is no object has no fields
		value = fields[key]
	}
	return string(value)
}

func readRequest(r *http.Request) (Request, error) {
	body, err := io.ReadAll(r.Body)
	request := Request{Path: r.URL.Path, Header: r.Header, Body: body}
	if err != nil || len(body) == 0 {
		return request, err
	}
	var wire struct {
		Model                string
		System, Instructions json.RawMessage
		Messages, Input      []struct {
			Type, Role      string
			Content, Output json.RawMessage
		}
		Tools []struct {
			Name     string
			Function struct{ Name string }
		}
	}
	err = json.Unmarshal(body, &wire)
	request.Model, request.Messages = wire.Model, messages("system", append(wire.System, wire.Instructions...))
	for _, m := range append(wire.Messages, wire.Input...) {
		switch m.Type {
		case "function_call":
			m.Role, m.Content = "assistant", json.RawMessage(`""`)
		case "function_call_output":
			m.Role, m.Content = "tool", m.Output
		}
		request.Messages = append(request.Messages, messages(m.Role, m.Content)...)
	}
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Name+tool.Function.Name)
	}
	return request, err
}

// messages reads content that is a string or a list of blocks.
func messages(role string, content json.RawMessage) (found []Message) {
	var text string
	if json.Unmarshal(content, &text) == nil {
		return []Message{{role, text}}
	}
	var blocks []struct {
		Type, Text string
		Content    json.RawMessage
	}
	_ = json.Unmarshal(content, &blocks) // absent content is no message
	for _, block := range blocks {
		if block.Type == "tool_result" {
			found = append(found, messages("tool", block.Content)...)
		} else {
			found = append(found, Message{role, block.Text})
		}
	}
	return found
}
