// Package model is one request to a language model and its reply, whatever the protocol.
//
// A [Model] takes a [Prompt], made of [Message] and [Tool] values, streams [Delta] pieces, and returns a [Reply]
// with text and any [Call] to a tool. A failed request is a [Fault], whose kind tells the caller what to try next.
// [Info] gives a model's context window and whether it can call tools.
//
// The packages ollama, openai, responses and anthropic each implement Model for one protocol. [WithRetries], textcall.Recover
// (calls written as text) and constrained.Wrap (tools for a model without them) wrap any Model.
//
// A new protocol is a package beside openai, built on internal/wire. Add its name to config.Protocols,
// open it in agent/provider, and teach it to modeltest, so that the tests here run on it.
package model

import (
	"context"
	"encoding/json"
)

// Model answers one prompt. It passes pieces to delta as they arrive; delta is never nil.
type Model interface {
	Complete(ctx context.Context, p Prompt, delta func(Delta)) (Reply, error)
}

// Info describes a model that is ready to be used.
type Info struct {
	// Ref is "provider/id".
	Ref string
	// Window is the context length in tokens that every request uses, and WindowSource says why.
	Window       int
	WindowSource string
	// MaxReply is the part of the window that is kept for the reply.
	MaxReply    int
	NativeTools bool
	// Small marks a model that does better when guided, even if it has native tools.
	Small bool
	// Host is the machine that prompts go to.
	Host string
	// NoFormat marks a server that is known to ignore a prompt's Format.
	NoFormat bool
}

// Within returns the description of a model whose server turned out to hold only so many tokens. Zero is no news.
func (i Info) Within(window int) Info {
	if window > 0 && window < i.Window {
		i.Window, i.WindowSource, i.MaxReply = window, "reported by the server", min(i.MaxReply, window/4)
	}
	return i
}

// Mode is how tools are offered to a model.
type Mode string

// The modes. Auto and Guided are only ever settings: Guided is Constrained, with package guided taking the steps that it can.
const (
	Auto        Mode = "auto"
	Native      Mode = "native"
	Constrained Mode = "constrained"
	Guided      Mode = "guided"
)

// Role says who a message is from.
type Role string

// The roles of a conversation.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Prompt is everything that a model is shown.
type Prompt struct {
	System   string
	Messages []Message
	Tools    []Tool
	// Withheld are the tools of earlier requests, when this one offers none.
	Withheld []Tool
	// Format is a JSON schema that the whole reply must follow. It excludes Tools.
	Format json.RawMessage
	// Brief, if not 0, asks for one line of at most so many tokens, without thinking.
	Brief int
	// Logprobs asks for the reply's Likeliest, where the server has them.
	Logprobs bool
	// Expect is the kind of reply that the turn needs next. Only constrained mode can enforce it.
	Expect Expectation
}

// Expectation narrows the shape of a reply.
type Expectation int

// What a reply may be.
const (
	// CallOrText allows a call or any answer.
	CallOrText Expectation = iota
	// CallOnly is for a turn that needs evidence and has seen nothing yet.
	CallOnly
	// CallOrCitation allows a call, an answer with a citation and a quote, or NOT FOUND.
	CallOrCitation
	// CitationOnly is CallOrCitation without the call.
	CitationOnly
	// TextOnly allows any answer and no call.
	TextOnly
)

// Message is one entry of a conversation. A result carries the id and the name of its call.
type Message struct {
	Role     Role
	Text     string
	Calls    []Call
	CallID   string
	ToolName string
	// Raw is a reply as the model wrote it, when Text and Calls were read out of that.
	Raw string
	// Reasoning is the reply's own, whichever model gave it.
	Reasoning json.RawMessage
}

// Tool is a definition offered to the model.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Call is a model's request to use a tool. Args is valid JSON, though not always an object.
type Call struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
	// FromText marks a call that the model wrote as text where a native call was due.
	FromText bool `json:"fromText,omitempty"`
}

// Reply is a complete reply. When Complete fails, it still holds what was received and counted.
type Reply struct {
	Text     string
	Thinking string
	// Reasoning is what the model needs back with this reply, such as its signed thinking. Only its protocol reads it.
	Reasoning json.RawMessage
	// Raw is the text as the model wrote it, when Text and Calls were read out of it.
	Raw   string
	Calls []Call
	// Likeliest are the candidates for the first token.
	Likeliest []Likely
	// Guided is set when the reply was put together from Requests short ones, and Chosen when it ends with a line
	// that the model chose and did not write.
	Guided, Chosen bool
	Requests       int
	// Retries is how many requests failed before this one.
	Retries      int
	InputTokens  int
	OutputTokens int
}

// Likely is a token, and the natural logarithm of its probability.
type Likely struct {
	Token   string  `json:"token"`
	Logprob float64 `json:"logprob"`
}

// Delta is a streamed piece of a reply.
type Delta struct {
	Text     string
	Thinking string
	// Retry, when set, says why the pieces so far are void and the request is sent again.
	Retry string
}

// EstimateTokens errs on the high side: code takes about a token for three bytes,
// and Chinese or Russian can take one for two in a small vocabulary.
func EstimateTokens(text string) int {
	sixths := 0
	for i := range len(text) {
		sixths += tokenSixths(text[i])
	}
	return (sixths + 5) / 6
}

// FittingBytes returns how many leading bytes of text fit in a number of tokens.
func FittingBytes(text string, tokens int) int {
	sixths := 0
	for i := range len(text) {
		sixths += tokenSixths(text[i])
		if sixths > 6*tokens {
			return i
		}
	}
	return len(text)
}

func tokenSixths(b byte) int {
	if b < 0x80 {
		return 2
	}
	return 3
}

// EstimateTools returns what definitions take of the window, with the markup that templates put around each.
func EstimateTools(tools []Tool) int {
	tokens := 0
	for _, tool := range tools {
		tokens += 16 + EstimateTokens(tool.Name) + EstimateTokens(tool.Description) + EstimateTokens(string(tool.Parameters))
	}
	return tokens
}
