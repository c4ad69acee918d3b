package event

import "spoor/internal/evidence"

// ChildSpawned is a task that was handed to a child. The child's session exists by then.
type ChildSpawned struct {
	Session string `json:"childSessionKey" redact:"-"`
	Agent   string `json:"agent" redact:"-"`
	Task    string `json:"task"`
	// Origin is the turn.started of the question that the child works for, and Number counts that question's children.
	Origin int64 `json:"origin"`
	Number int   `json:"number"`
	// Ancestors are the turns above the child, its parent's last. The child has no right that one of them lacks.
	Ancestors []Ancestor `json:"ancestors,omitempty" redact:"-"`
}

// Ancestor is what a turn passes down to the children below it. Its agent's rules are read from the config at each call.
type Ancestor struct {
	Agent string `json:"agent"`
	Model string `json:"model"`
	// MaxDepth is how many generations there may be, counted from the first ancestor.
	MaxDepth int `json:"maxDepth"`
	// Workspace is the folder whose memory notes the turn could reach.
	Workspace string `json:"workspace"`
	// NativeTools are the tools of its own that the turn's runtime was given.
	NativeTools []string `json:"nativeTools,omitempty"`
}

// ChildStatus says how a child ended. It comes from the child's record, never from its words.
type ChildStatus string

// The ways in which a child can end.
const (
	ChildOK        ChildStatus = "ok"
	ChildError     ChildStatus = "error"
	ChildTimeout   ChildStatus = "timeout"
	ChildCancelled ChildStatus = "cancelled"
	ChildUnknown   ChildStatus = "unknown"
)

// ChildReported confirms a child's end, once. It follows the turn.started whose question words it for the model,
// except for a child that was cancelled with its parent, which starts no turn.
type ChildReported struct {
	Session string           `json:"childSessionKey" redact:"-"`
	Status  ChildStatus      `json:"status"`
	Verdict evidence.Verdict `json:"verdict"`
	// Lines are the only part of the child's work that is evidence for the parent.
	Lines []CitedLines `json:"lines,omitempty"`
}

// CitedLines are the lines of one checked citation, copied from a child's record.
type CitedLines struct {
	FileVersion
	Start int    `json:"start"`
	Text  string `json:"text"`
	// Call is the child's call that showed them.
	Call string `json:"call" redact:"-"`
	// JustRead marks lines that Spoor cannot recheck, from a child that has only just ended.
	// They count in the report's turn, as that turn's own reading would.
	JustRead bool `json:"justRead,omitempty"`
	// Node is the one whose folder Root is, if any.
	Node string `json:"node,omitempty" redact:"-"`
}

// Type implements Data.
func (*ChildSpawned) Type() Type { return TypeChildSpawned }

// Type implements Data.
func (*ChildReported) Type() Type { return TypeChildReported }
