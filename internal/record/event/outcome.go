package event

import "spoor/internal/evidence"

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
func (*Rechecked) Type() Type { return TypeRechecked }

// Type implements Data.
func (*Rejected) Type() Type { return TypeRejected }

// Type implements Data.
func (*TurnEnded) Type() Type { return TypeTurnEnded }
