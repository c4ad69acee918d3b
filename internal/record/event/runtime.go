package event

// RuntimeSession ties a session to one that an outside runtime keeps. It is recorded before the runtime
// is told anything, and again, settled, once it is known to hold all that the record does.
type RuntimeSession struct {
	Runtime string `json:"runtime" redact:"-"`
	ID      string `json:"id" redact:"-"`
	// Folder is where the runtime keeps its copy of the conversation.
	Folder string `json:"folder" redact:"-"`
	// Tools is a digest of the tools that it was offered.
	Tools string `json:"tools" redact:"-"`
	// Reset says why the one before it could not go on.
	Reset   string `json:"reset,omitempty"`
	Settled bool   `json:"settled,omitempty"`
	// Bytes is the size of the settled copy, which shows later whether someone else changed it.
	Bytes int64 `json:"bytes,omitempty"`
}

// Type implements Data.
func (*RuntimeSession) Type() Type { return TypeRuntimeSession }
