package claudecli

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"spoor/internal/model"
)

// line is one event of the CLI's output, of any type.
type line struct {
	// raw is the line as it came.
	raw []byte

	Type, Subtype string
	// Parent is set on what an agent of the CLI's own says.
	Parent string `json:"parent_tool_use_id"`
	// Message belongs to assistant and user lines. Error marks an assistant line that is the CLI's and not the model's.
	Message message
	Error   string
	Event   struct {
		Type    string
		Message message
		Delta   struct{ Text, Thinking string }
		Usage   usage
	}

	// UseID belongs to permission_denied.
	UseID string `json:"tool_use_id"`

	// These belong to init.
	Tools, Skills []string
	Servers       []server `json:"mcp_servers"`

	Response struct {
		Error    string
		Response struct {
			Servers []server `json:"mcpServers"`
		}
	}

	// These belong to result.
	IsError bool `json:"is_error"`
	Result  string
	Errors  []string
	Reason  string `json:"terminal_reason"`
	Status  int    `json:"api_error_status"`
}

type server struct {
	Name, Status, Error string
	Tools               []struct{ Name string }
}

type message struct {
	ID      string
	Content blocks
	Usage   usage
}

type usage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

type block struct {
	Type, Text, Thinking string
	// These belong to tool_use.
	ID, Name string
	Input    json.RawMessage
	// These belong to tool_result.
	UseID   string `json:"tool_use_id"`
	IsError bool   `json:"is_error"`
	Content blocks
}

// blocks is content, which may be written as one string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{Type: "text", Text: text}}
	} else {
		_ = json.Unmarshal(data, (*[]block)(b)) // an error here would cost the rest of the line
	}
	return nil
}

func (b blocks) text() string {
	parts := make([]string, len(b))
	for i, part := range b {
		parts[i] = part.Text
		if part.Type != "text" {
			parts[i] = "[" + part.Type + "]"
		}
	}
	return strings.Join(parts, "\n")
}

// failure words a result that is an error. cause is the CLI's name for the last failed request.
func (l line) failure(cause string) error {
	words := brief(cmp.Or(l.Result, strings.Join(l.Errors, "; "), l.Subtype))
	kind, next := model.Refused, "Run `spoor doctor`, and check that `claude` works by itself"
	switch {
	case l.Reason == "prompt_too_long":
		kind, next = model.Overflow, "Shorten the question, or offer fewer tools"
	case cause == "authentication_failed":
		next = "Log in with `claude auth login`, or check the key in agentRuntime.env"
	case cause == "model_not_found":
		kind, next = model.Missing, "Check the model's name"
	case cause == "rate_limit" || cause == "server_error" || l.Status >= http.StatusInternalServerError:
		kind, next = model.Transient, "Ask again later"
	}
	return model.Faultf(kind, "the Claude CLI failed: %s. %s", strings.TrimSuffix(words, "."), next)
}
