package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strings"

	"spoor/internal/model"
)

// maxStreamBytes ends a stream that ignores num_predict.
const maxStreamBytes = 64 << 20

// Settings are the user's choices for one model. Zero values leave the choice to Spoor.
type Settings struct {
	Window, MaxWindow, MaxReply int
	// Think is nil, a boolean or a level.
	Think     any
	KeepAlive any
	// Options go into the request's options, such as temperature or num_thread.
	Options map[string]any
}

// Chat is a model.Model. Its load options never vary, because a change makes Ollama reload the model.
type Chat struct {
	client *Client
	base   chatRequest
}

// Chat prepares requests to one model.
func (c *Client) Chat(name string, d Description, s Settings) (*Chat, model.Info) {
	info := model.Info{NativeTools: d.Can("tools") || d.Capabilities == nil}
	info.Window, info.WindowSource = d.window(s)
	info.MaxReply = min(cmp.Or(s.MaxReply, min(info.Window/4, 8192)), info.Window/2)

	options := map[string]any{}
	if !d.Can("thinking") {
		// Quoting is copying, which sampling and a penalty on repeats both spoil.
		// Thinking models keep their own settings, since they go in circles without them.
		options["temperature"], options["repeat_penalty"] = 0, 1
		s.Think = nil
	}
	maps.Copy(options, s.Options)
	options["num_ctx"], options["num_predict"] = info.Window, info.MaxReply
	return &Chat{client: c, base: chatRequest{Model: name, Stream: true, Think: s.Think, KeepAlive: s.KeepAlive, Options: options}}, info
}

type chatRequest struct {
	Model     string          `json:"model"`
	Messages  []message       `json:"messages"`
	Tools     []tool          `json:"tools,omitempty"`
	Format    json.RawMessage `json:"format,omitempty"`
	Stream    bool            `json:"stream"`
	Think     any             `json:"think,omitempty"`
	KeepAlive any             `json:"keep_alive,omitempty"`
	// Truncate and Shift stay false, or Ollama would silently drop the start of the prompt.
	Truncate bool           `json:"truncate"`
	Shift    bool           `json:"shift"`
	Options  map[string]any `json:"options"`
}

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolName   string     `json:"tool_name,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type tool struct {
	Type     string     `json:"type"`
	Function model.Tool `json:"function"`
}

type toolCall struct {
	ID       string   `json:"id,omitempty"`
	Function function `json:"function"`
}

type function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

type chunk struct {
	Message struct {
		message
		Thinking         string `json:"thinking"`
		Reasoning        string `json:"reasoning"`
		ReasoningContent string `json:"reasoning_content"`
	} `json:"message"`
	Error        string `json:"error"`
	Done         bool   `json:"done"`
	DoneReason   string `json:"done_reason"`
	InputTokens  int    `json:"prompt_eval_count"`
	OutputTokens int    `json:"eval_count"`
}

func (c *Chat) request(p model.Prompt) chatRequest {
	request := c.base
	request.Format = p.Format
	request.Messages = []message{{Role: "system", Content: p.System}}
	for _, m := range p.Messages {
		out := message{Role: string(m.Role), Content: m.Text, ToolName: m.ToolName, ToolCallID: m.CallID}
		for _, call := range m.Calls {
			if !strings.HasPrefix(string(call.Args), "{") { // anything else fails the whole request
				call.Args = json.RawMessage("{}")
			}
			out.ToolCalls = append(out.ToolCalls, toolCall{ID: call.ID, Function: function{call.Name, call.Args}})
		}
		request.Messages = append(request.Messages, out)
	}
	for _, definition := range p.Tools {
		request.Tools = append(request.Tools, tool{Type: "function", Function: definition})
	}
	return request
}

// Complete implements model.Model.
func (c *Chat) Complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	ctx, alive, stop := c.client.timeouts.Watch(ctx)
	defer stop()
	body, err := c.client.send(ctx, "/api/chat", c.request(p))
	if model.KindOf(err) == model.Missing {
		err = c.client.missing(ctx, c.base.Model)
	}
	if err != nil {
		return model.Reply{}, err
	}
	defer body.Close()

	var text, thinking strings.Builder
	var calls []model.Call
	var piece chunk
	for stream := json.NewDecoder(io.LimitReader(body, maxStreamBytes)); !piece.Done; {
		piece = chunk{}
		if err := stream.Decode(&piece); err != nil {
			return model.Reply{}, c.brokenStream(ctx, err)
		}
		if piece.Error != "" {
			return model.Reply{}, c.client.reportedFault(200, piece.Error)
		}
		alive()
		part := model.Delta{Text: piece.Message.Content, Thinking: cmp.Or(piece.Message.Thinking, piece.Message.Reasoning, piece.Message.ReasoningContent)}
		text.WriteString(part.Text)
		thinking.WriteString(part.Thinking)
		delta(part)
		for _, call := range piece.Message.ToolCalls {
			calls = append(calls, model.Call{Name: call.Function.Name, Args: call.Function.Arguments})
		}
	}
	_, _ = io.CopyN(io.Discard, body, 1024) // reaching the end lets the connection be used again

	reply := model.SplitThinking(model.Reply{Text: text.String(), Thinking: thinking.String(), InputTokens: piece.InputTokens, OutputTokens: piece.OutputTokens})
	if piece.DoneReason == "length" {
		return reply, model.Faultf(model.CutOff, "the model's reply reached the output limit of %v tokens. Raise the model's maxTokens or contextTokens", c.base.Options["num_predict"])
	}
	reply.Calls = calls
	return reply, nil
}

func (c *Chat) brokenStream(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF):
		return model.Faultf(model.Passing, "the reply from Ollama at %s ended unfinished", c.client.base)
	}
	return model.Faultf(model.Passing, "the reply from Ollama at %s broke off: %v", c.client.base, err)
}
