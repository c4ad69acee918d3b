package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strings"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
	"spoor/internal/model/internal/wire"
)

// Settings are the user's choices for one model. Zero values leave the choice to Spoor.
type Settings struct {
	Window, MaxWindow, MaxReply int
	// Think is nil, a boolean or a level.
	Think     any
	KeepAlive any
	// Options go into the request's options, such as temperature or num_thread.
	Options map[string]any
}

// Think returns the setting for "off", "on" or a level. Ollama has fewer levels than other servers.
func Think(level string) any {
	if think, other := map[string]any{"": nil, "off": false, "on": true, "minimal": "low", "xhigh": "high"}[level]; other {
		return think
	}
	return level
}

// Chat is a model.Model. Its load options never vary, because a change makes Ollama reload the model.
type Chat struct {
	client   *Client
	author   wire.Author
	base     chatRequest
	maxReply int
	thinks   bool
}

// Chat prepares requests to one model.
func (c *Client) Chat(name string, d Description, s Settings) (*Chat, model.Info) {
	info := model.Info{NativeTools: d.Can("tools") || d.Capabilities == nil, Small: d.isSmall(), NoFormat: d.InCloud}
	info.Window, info.WindowSource = d.window(s)
	info.MaxReply = wire.ReplyTokens(s.MaxReply, info.Window)

	options := map[string]any{}
	if !d.Can("thinking") {
		// Quotes must be exact, and both sampling and a repeat penalty alter them.
		// Thinking models keep their own settings, since they loop without them.
		options["temperature"], options["repeat_penalty"] = 0, 1
		s.Think = nil
	}
	maps.Copy(options, s.Options)
	options["num_ctx"], options["num_predict"] = info.Window, info.MaxReply
	if d.loaded > 0 && s.Window == 0 { // contextWindow limits what Spoor sends, and is no reason to reload
		options["num_ctx"] = d.loaded
	}
	base := chatRequest{Model: name, Stream: true, Think: s.Think, KeepAlive: s.KeepAlive, Options: options}
	author := c.Author("/api/chat", strings.TrimSuffix(name, ":latest"))
	return &Chat{client: c, author: author, base: base, maxReply: info.MaxReply, thinks: d.Can("thinking")}, info
}

type chatRequest struct {
	Model       string          `json:"model"`
	Messages    []message       `json:"messages"`
	Tools       []tool          `json:"tools,omitempty"`
	Format      json.RawMessage `json:"format,omitempty"`
	Stream      bool            `json:"stream"`
	Think       any             `json:"think,omitempty"`
	KeepAlive   any             `json:"keep_alive,omitempty"`
	Logprobs    bool            `json:"logprobs,omitempty"`
	TopLogprobs int             `json:"top_logprobs,omitempty"`
	// Truncate and Shift stay false, or Ollama would silently drop the start of the prompt.
	Truncate bool           `json:"truncate"`
	Shift    bool           `json:"shift"`
	Options  map[string]any `json:"options"`
}

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	Thinking   string     `json:"thinking,omitempty"`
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
		Reasoning        string `json:"reasoning"`
		ReasoningContent string `json:"reasoning_content"`
	} `json:"message"`
	Logprobs     []wire.Logprob `json:"logprobs"`
	Error        any            `json:"error"`
	Done         bool           `json:"done"`
	DoneReason   string         `json:"done_reason"`
	InputTokens  int            `json:"prompt_eval_count"`
	OutputTokens int            `json:"eval_count"`
}

func (c *Chat) request(p model.Prompt) chatRequest {
	request := c.base
	request.Format = p.Format
	if p.Brief > 0 {
		request.Options = maps.Clone(request.Options)
		request.Options["num_predict"] = p.Brief
		if p.Format == nil { // JSON may take several lines
			request.Options["stop"] = []string{"\n"}
		}
		if c.thinks {
			request.Think = false
		}
	}
	if p.Logprobs {
		request.Logprobs, request.TopLogprobs = true, wire.TopLogprobs
	}
	if p.System != "" {
		request.Messages = []message{{Role: "system", Content: p.System}}
	}
	for _, m := range c.author.Recall(p.Messages, func(id string) string { return id }) {
		out := message{Role: string(m.Role), Content: m.Text, ToolName: m.ToolName, ToolCallID: m.CallID}
		_ = json.Unmarshal(m.Reasoning, &out.Thinking) // a message may have none
		for _, call := range m.Calls {
			out.ToolCalls = append(out.ToolCalls, toolCall{ID: call.ID, Function: function{call.Name, wire.Arguments(call)}})
		}
		request.Messages = append(request.Messages, out)
	}
	for _, definition := range p.Tools {
		request.Tools = append(request.Tools, tool{Type: "function", Function: definition})
	}
	return request
}

// Ollama silently ends a stream that keeps repeating one token. After stuckRepeats repeats, an early end
// is taken for that and not for a broken connection, because a retry would get stuck again.
const stuckRepeats = 20

// Complete implements model.Model.
func (c *Chat) Complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	ctx, builder := c.client.Begin(ctx, c.author, c.maxReply, delta)
	defer builder.Stop()
	builder.Reasoning = func() (any, bool) {
		if builder.Thinking() == "" {
			return nil, false
		}
		return builder.Thinking(), false
	}
	body, err := c.client.Send(ctx, "/api/chat", c.request(p))
	if model.KindOf(err) == model.Missing {
		err = c.client.missing(ctx, c.base.Model)
	}
	if err != nil {
		return model.Reply{}, err
	}
	defer body.Close()

	var repeated string
	for repeats, stream := 0, json.NewDecoder(io.LimitReader(body, wire.MaxStreamBytes)); ; {
		var piece chunk
		if err := stream.Decode(&piece); errors.Is(err, io.EOF) && repeats >= stuckRepeats {
			return builder.Failed(model.Faultf(model.Malformed, "the model got stuck repeating %q, and Ollama ended its reply. Ask in other words, or use another model", repeated))
		} else if err != nil {
			return builder.Failed(c.client.ReadFault(ctx, err))
		}
		if piece.Error != nil {
			return builder.Failed(c.client.StreamFault(plainjson.Of(piece.Error)))
		}
		repeats++
		if strings.TrimSpace(piece.Message.Content) != repeated {
			repeats, repeated = 0, strings.TrimSpace(piece.Message.Content)
		}
		if piece.Message.Content+piece.Message.Thinking == "" { // Ollama holds a call back while it reads it
			builder.Grew(0)
		}
		builder.AddLogprobs(piece.Logprobs)
		builder.Add(piece.Message.Content, cmp.Or(piece.Message.Thinking, piece.Message.Reasoning, piece.Message.ReasoningContent))
		for _, call := range piece.Message.ToolCalls {
			builder.NewCall(call.ID, call.Function.Name).Args.Write(call.Function.Arguments)
			builder.Grew(len(call.Function.Arguments))
		}
		if err := builder.Endless(); err != nil {
			return builder.Failed(err)
		}
		if piece.Done {
			wire.Drain(body)
			builder.InputTokens, builder.OutputTokens = piece.InputTokens, piece.OutputTokens
			builder.End(piece.DoneReason)
			return builder.Finish(c.maxReply)
		}
	}
}
