package event

import (
	"encoding/json"

	"spoor/internal/evidence"
	"spoor/internal/excerpt"
	"spoor/internal/model"
)

// Type names a kind of event. The names and the JSON of the bodies are a stored format:
// fields may be added, never renamed or given another meaning.
type Type string

// The kinds of event.
const (
	TypeSessionStarted Type = "session.started"
	TypeTurnStarted    Type = "turn.started"
	TypeContext        Type = "context.compiled"
	TypeTrimmed        Type = "context.trimmed"
	TypeReply          Type = "model.reply"
	TypeNotice         Type = "model.notice"
	TypeToolCall       Type = "tool.call"
	TypeToolResult     Type = "tool.result"
	TypeRechecked      Type = "evidence.rechecked"
	TypeRejected       Type = "answer.rejected"
	TypeTurnEnded      Type = "turn.ended"
)

func blank(of Type) Data {
	switch of {
	case TypeSessionStarted:
		return &SessionStarted{}
	case TypeTurnStarted:
		return &TurnStarted{}
	case TypeContext:
		return &Context{}
	case TypeTrimmed:
		return &Trimmed{}
	case TypeReply:
		return &Reply{}
	case TypeNotice:
		return &Notice{}
	case TypeToolCall:
		return &ToolCall{}
	case TypeToolResult:
		return &ToolResult{}
	case TypeRechecked:
		return &Rechecked{}
	case TypeRejected:
		return &Rejected{}
	case TypeTurnEnded:
		return &TurnEnded{}
	}
	return nil
}

// SessionStarted is the first event of every session.
type SessionStarted struct {
	ID      string `json:"sessionId"`
	Agent   string `json:"agent"`
	Root    string `json:"root"`
	Version string `json:"spoorVersion"`
}

// TurnStarted holds a question and the terms on which it is asked.
type TurnStarted struct {
	Question string               `json:"question"`
	Agent    string               `json:"agent"`
	Model    string               `json:"model"`
	Require  evidence.Requirement `json:"require"`
	// Cap is the turn's own limit on tools: null for no limit, [] for no tools.
	Cap      []string `json:"tools"`
	MaxSteps int      `json:"maxSteps"`
	OneStep  bool     `json:"step,omitempty"`
}

// Context is the head of the prompt from here on. It is recorded when it changes.
type Context struct {
	System string       `json:"system"`
	Tools  []model.Tool `json:"tools"`
	Mode   model.Mode   `json:"mode"`
	Window int          `json:"window"`
}

// Trimmed drops what came before KeepFrom from the prompt, except the question of the
// turn that begins at ReadFrom. Nothing before ReadFrom is needed to go on with the session.
type Trimmed struct {
	ReadFrom int64 `json:"readFrom"`
	KeepFrom int64 `json:"keepFrom"`
	// Calls is how many calls the session has had, so that ids go on from there.
	Calls int `json:"calls"`
	// Overflow marks a trim that the model's server forced by refusing the prompt.
	Overflow bool `json:"overflow,omitempty"`
}

// Reply is what one request to the model gave.
type Reply struct {
	Text     string `json:"text"`
	Thinking string `json:"thinking,omitempty"`
	// Raw is the text as the model wrote it, when calls or an answer were read out of it.
	Raw   string       `json:"raw,omitempty"`
	Calls []model.Call `json:"calls,omitempty"`
	// Fault says why the reply was unusable. Such a reply is never shown to the model again.
	Fault   model.FaultKind `json:"fault,omitempty"`
	Closing bool            `json:"closing,omitempty"`
	Usage   Usage           `json:"usage"`
	Millis  int64           `json:"ms"`
}

// Usage counts requests to the model and their tokens.
type Usage struct {
	Requests     int `json:"requests"`
	InputTokens  int `json:"inputTokens"`
	OutputTokens int `json:"outputTokens"`
}

// Add counts more in.
func (u *Usage) Add(more Usage) {
	u.Requests += more.Requests
	u.InputTokens += more.InputTokens
	u.OutputTokens += more.OutputTokens
}

// Notice is something that Spoor tells the model: a correction, a warning, a request for an answer.
type Notice struct {
	Reason string `json:"reason"`
	Text   string `json:"text"`
}

// ToolCall is an attempt to use a tool. It is committed before any server is contacted.
type ToolCall struct {
	ID   string          `json:"toolCallId"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
	// Recovered lists what Spoor had to read leniently to understand the call.
	Recovered []string `json:"recovered,omitempty"`
}

// CallError says why a call did not succeed.
type CallError string

// The ways in which a call can fail.
const (
	InvalidArguments CallError = "invalid_arguments"
	UnknownTool      CallError = "unknown_tool"
	Denied           CallError = "denied"
	Repeated         CallError = "repeated"
	ToolError        CallError = "tool_error"
	Timeout          CallError = "timeout"
	Unavailable      CallError = "unavailable"
	Interrupted      CallError = "interrupted"
)

// ToolResult is the outcome of a call. Observation is exactly what the model is shown.
type ToolResult struct {
	ID          string    `json:"toolCallId"`
	Name        string    `json:"name"`
	Success     bool      `json:"success"`
	Executed    bool      `json:"executed"`
	Error       CallError `json:"error,omitempty"`
	Observation string    `json:"observation"`
	// Source is set when the tool is about files, even if it showed no line.
	Source *Source `json:"source,omitempty"`
	Millis int64   `json:"ms"`
}

// Source says which lines of which files an observation holds.
type Source struct {
	Server string         `json:"server"`
	Root   string         `json:"root,omitempty"`
	Files  []excerpt.File `json:"files,omitempty"`
}

// FileVersion identifies a file as it was at one moment.
type FileVersion struct {
	Server  string `json:"server"`
	Root    string `json:"root"`
	Path    string `json:"path"`
	Version string `json:"version"`
}

// Rechecked lists the files from earlier turns that were found unchanged. All others are stale.
type Rechecked struct {
	Unchanged []FileVersion `json:"unchanged"`
}

// Rejected is a draft that fell short, with what the model was told about it.
type Rejected struct {
	Draft    string             `json:"draft"`
	Verdict  evidence.Verdict   `json:"verdict"`
	Problems []evidence.Problem `json:"problems"`
	Feedback string             `json:"feedback"`
}

// Stop says why a turn ended.
type Stop string

// The reasons for a turn to end.
const (
	StopAnswered  Stop = "answered"
	StopStep      Stop = "step"
	StopStepLimit Stop = "step_limit"
	StopLoop      Stop = "loop"
	StopTimeout   Stop = "timeout"
	StopCancelled Stop = "cancelled"
	StopError     Stop = "error"
)

// Failure is what broke a turn.
type Failure struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// TurnEnded is a turn's outcome.
type TurnEnded struct {
	OK        bool                `json:"ok"`
	Error     *Failure            `json:"error"`
	Answer    string              `json:"answer"`
	Verdict   evidence.Verdict    `json:"verdict"`
	Stop      Stop                `json:"stop"`
	Problems  []evidence.Problem  `json:"problems"`
	Warnings  []string            `json:"warnings"`
	Citations []evidence.Citation `json:"citations"`
}

// Type implements Data.
func (*SessionStarted) Type() Type { return TypeSessionStarted }

// Type implements Data.
func (*TurnStarted) Type() Type { return TypeTurnStarted }

// Type implements Data.
func (*Context) Type() Type { return TypeContext }

// Type implements Data.
func (*Trimmed) Type() Type { return TypeTrimmed }

// Type implements Data.
func (*Reply) Type() Type { return TypeReply }

// Type implements Data.
func (*Notice) Type() Type { return TypeNotice }

// Type implements Data.
func (*ToolCall) Type() Type { return TypeToolCall }

// Type implements Data.
func (*ToolResult) Type() Type { return TypeToolResult }

// Type implements Data.
func (*Rechecked) Type() Type { return TypeRechecked }

// Type implements Data.
func (*Rejected) Type() Type { return TypeRejected }

// Type implements Data.
func (*TurnEnded) Type() Type { return TypeTurnEnded }
