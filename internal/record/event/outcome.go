package event

import (
	"spoor/internal/evidence"
	"spoor/internal/lib/fail"
)

// FileVersion identifies a file as it was at one moment.
type FileVersion struct {
	Server  string `json:"server" redact:"-"`
	Root    string `json:"root" redact:"-"`
	Path    string `json:"path"`
	Version string `json:"version"`
}

// Rechecked lists the files from earlier turns that were found unchanged. All others are stale.
type Rechecked struct {
	Unchanged []FileVersion `json:"unchanged"`
}

// Lookup says which names and lines of an answer the project has. It settles warnings, and is no evidence.
type Lookup struct {
	Servers []string        `json:"servers" redact:"-"`
	Found   map[string]bool `json:"found"`
}

// Rejected is a draft that fell short, with what the model was told about it.
type Rejected struct {
	Draft    string             `json:"draft" redact:"-"`
	Verdict  evidence.Verdict   `json:"verdict"`
	Problems []evidence.Problem `json:"problems" redact:"-"`
	Feedback string             `json:"feedback"`
	Rules    int                `json:"rules,omitempty"`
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

// TurnEnded is a turn's outcome.
type TurnEnded struct {
	OK        bool                `json:"ok"`
	Error     *fail.Error         `json:"error"`
	Answer    string              `json:"answer" redact:"-"`
	Verdict   evidence.Verdict    `json:"verdict"`
	Stop      Stop                `json:"stop"`
	Problems  []evidence.Problem  `json:"problems" redact:"-"`
	Warnings  []string            `json:"warnings"`
	Citations []evidence.Citation `json:"citations" redact:"-"`
	// Rules is the version of the evidence rules that gave the verdict. Version 1 did not record it.
	Rules int `json:"rules,omitempty"`
	// SenderWarnings are the Warnings as the session's sender may read them.
	SenderWarnings []string `json:"senderWarnings,omitempty"`
}

// Warning is something to know with an answer. Anyone may read Public. Detail can name paths, addresses or
// a server's own output, so it is for the owner alone. Either may be empty.
type Warning struct{ Public, Detail string }

// String returns the warning as the owner reads it.
func (w Warning) String() string {
	if w.Public == "" || w.Detail == "" {
		return w.Public + w.Detail
	}
	return w.Public + ": " + w.Detail
}

// Type implements Data.
func (*Rechecked) Type() Type { return TypeRechecked }

// Type implements Data.
func (*Lookup) Type() Type { return TypeLookup }

// Type implements Data.
func (*Rejected) Type() Type { return TypeRejected }

// Type implements Data.
func (*TurnEnded) Type() Type { return TypeTurnEnded }
