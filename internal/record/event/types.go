package event

import (
	"encoding/json"
	"reflect"

	"spoor/internal/evidence"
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
	TypeApproval       Type = "tool.approval"
	TypeToolSearch     Type = "tool.search"
	TypeImported       Type = "message.imported"
	TypeChildSpawned   Type = "child.spawned"
	TypeChildReported  Type = "child.reported"
	TypeRuntimeSession Type = "runtime.session"
	TypeRechecked      Type = "evidence.rechecked"
	TypeLookup         Type = "evidence.lookup"
	TypeRejected       Type = "answer.rejected"
	TypeTurnEnded      Type = "turn.ended"
)

// kinds has a nil pointer of each known body.
var kinds = []Data{
	(*SessionStarted)(nil), (*TurnStarted)(nil), (*Imported)(nil), (*TurnEnded)(nil),
	(*Context)(nil), (*Trimmed)(nil), (*Reply)(nil), (*Notice)(nil), (*RuntimeSession)(nil),
	(*ToolCall)(nil), (*Approval)(nil), (*ToolResult)(nil), (*ToolSearch)(nil),
	(*ChildSpawned)(nil), (*ChildReported)(nil), (*Rechecked)(nil), (*Lookup)(nil), (*Rejected)(nil),
}

// blank returns an empty body of a type, or nil if the type is unknown.
func blank(of Type) Data {
	for _, kind := range kinds {
		if kind.Type() == of {
			return reflect.New(reflect.TypeOf(kind).Elem()).Interface().(Data)
		}
	}
	return nil
}

// SessionStarted is the first event of every session.
type SessionStarted struct {
	ID      string `json:"sessionId" redact:"-"`
	Agent   string `json:"agent" redact:"-"`
	Root    string `json:"root" redact:"-"`
	Version string `json:"spoorVersion" redact:"-"`
	// Sender is who began the session through a gateway. It is empty for the owner.
	Sender string `json:"sender,omitempty" redact:"-"`
	// Parent is the key of the session that spawned this one.
	Parent string `json:"parent,omitempty" redact:"-"`
}

// TurnStarted holds a question and the terms on which it is asked.
type TurnStarted struct {
	Question string               `json:"question"`
	Agent    string               `json:"agent" redact:"-"`
	Model    string               `json:"model" redact:"-"`
	Require  evidence.Requirement `json:"require"`
	// Cap is the turn's own limit on tools: null for no limit, [] for no tools.
	Cap      []string `json:"tools" redact:"-"`
	MaxSteps int      `json:"maxSteps"`
	OneStep  bool     `json:"step,omitempty"`
	// ToolMode, TimeoutSeconds and Instructions are the caller's own choices. A turn that a report starts has them too.
	ToolMode       model.Mode `json:"toolMode,omitempty"`
	TimeoutSeconds *float64   `json:"timeoutSeconds,omitempty"`
	Instructions   string     `json:"instructions,omitempty"`
	// Commit is the one that was checked out in the root, if git names one.
	Commit string `json:"commit,omitempty" redact:"-"`
	// Follows is set when Question is a child's report. It is the question that the child worked for.
	Follows string `json:"follows,omitempty"`
	// Attachments go with the question. A turn that a report starts repeats them, since a trim may drop the first.
	Attachments []Attachment `json:"attachments,omitempty"`
}

// Attachment is text that goes with a question. It is apart from the question, whose words count as seen: it is no evidence.
type Attachment struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Context is the head of the prompt from here on. It is recorded when it changes.
type Context struct {
	Model  string       `json:"model" redact:"-"`
	System string       `json:"system"`
	Tools  []model.Tool `json:"tools" redact:"-"`
	Mode   model.Mode   `json:"mode"`
	Window int          `json:"window"`
}

// Trimmed drops what came before KeepFrom from the prompt, except the question at ReadFrom,
// which is a turn's or an imported one. Nothing before ReadFrom is needed to go on with the session.
type Trimmed struct {
	ReadFrom int64 `json:"readFrom"`
	KeepFrom int64 `json:"keepFrom"`
	// Calls is how many calls the session has had, so that ids go on from there.
	Calls int `json:"calls"`
	// Digest is what the model is still told of the dropped turns, a line for each.
	Digest []string `json:"digest,omitempty"`
	// Children are those that have yet to report.
	Children []ChildSpawned `json:"children,omitempty"`
}

// Reply is what one request to the model gave.
type Reply struct {
	Text     string `json:"text"`
	Thinking string `json:"thinking,omitempty"`
	// Reasoning goes back unchanged to the model that gave it. If it holds a secret, it is Unstored instead.
	Reasoning json.RawMessage `json:"reasoning,omitempty" redact:"-"`
	Unstored  json.RawMessage `json:"-" redact:"-"`
	// Raw is the text as the model wrote it, when calls or an answer were read out of it.
	Raw   string       `json:"raw,omitempty"`
	Calls []model.Call `json:"calls,omitempty"`
	// Fault says why the reply was unusable. Such a reply is never shown to the model again.
	Fault model.FaultKind `json:"fault,omitempty"`
	// Model is set when a fallback answered in the place of the turn's model.
	Model   string `json:"model,omitempty" redact:"-"`
	Closing bool   `json:"closing,omitempty"`
	// Guided is set when Spoor made the reply out of several short ones, which Raw lists.
	Guided bool           `json:"guided,omitempty"`
	Basis  evidence.Basis `json:"basis,omitempty" redact:"-"`
	Usage  Usage          `json:"usage"`
	Millis int64          `json:"ms"`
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
	Reason string `json:"reason" redact:"-"`
	Text   string `json:"text"`
}

// Imported is a message from before the session, handed in by a client that keeps its own history. It is no evidence.
type Imported struct {
	Role model.Role `json:"role"`
	Text string     `json:"text"`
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
func (*Imported) Type() Type { return TypeImported }
