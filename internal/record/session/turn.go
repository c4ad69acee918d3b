package session

import (
	"cmp"
	"encoding/json"
	"slices"

	"spoor/internal/evidence"
	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/plainjson"
	"spoor/internal/record/event"
)

// What a model is told about a call that has no result, or that a stopped turn never sent.
const (
	InterruptedText = "The call was interrupted, and its outcome is unknown. It was not run again."
	StoppedText     = "The turn was stopped before this call, so it was not made."
	UnapprovedText  = "This call needs a person's approval, and did not get it."
)

// TurnResult is one question and all that came of it, as `ask --json` prints it.
type TurnResult struct {
	Session string `json:"session"`
	Agent   string `json:"agent"`
	Model   string `json:"model"`
	Root    string `json:"root"`
	// Commit is the one that was checked out in Root.
	Commit   string `json:"commit,omitempty"`
	Question string `json:"question"`
	// Attachments names what went with the question. The texts are in its turn.started.
	Attachments Array[Attached] `json:"attachments"`
	event.TurnEnded
	Calls    []Call                `json:"calls"`
	Searches Array[excerpt.Search] `json:"searches"`
	Usage    event.Usage           `json:"usage"`
	ToolMode string                `json:"toolMode,omitempty"`
	Repairs  int                   `json:"repairs"`
	Millis   int64                 `json:"ms"`
}

// Attached is an attachment without its text.
type Attached struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
}

// Array is a slice that is never null in JSON, even for a turn that did not begin or that an older gateway ran.
type Array[T any] []T

// MarshalJSON writes nil as [].
func (l Array[T]) MarshalJSON() ([]byte, error) { return plainjson.Marshal(append([]T{}, l...)) }

// Call is one attempt to use a tool.
type Call struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Arguments   json.RawMessage `json:"arguments"`
	Executed    bool            `json:"executed"`
	Success     bool            `json:"success"`
	Error       event.CallError `json:"error,omitempty"`
	Observation string          `json:"observation"`
	Millis      int64           `json:"ms"`
	Recovered   []string        `json:"recovered,omitempty"`
	Native      bool            `json:"native,omitempty"`
}

// Calls pairs each call with its result. One that has none may have reached its server, unless it lacks an approval.
func (events Events) Calls() []Call {
	calls, position := []Call{}, map[string]int{}
	for _, e := range events {
		switch data := e.Data.(type) {
		case *event.ToolCall:
			position[data.ID] = len(calls)
			call := Call{ID: data.ID, Name: data.Name, Arguments: data.Args, Recovered: data.Recovered, Native: data.Native}
			call.Executed, call.Error, call.Observation = true, event.Interrupted, InterruptedText
			if data.NeedsApproval {
				call.Executed, call.Observation = false, UnapprovedText
			}
			calls = append(calls, call)
		case *event.Approval:
			if i, ok := position[data.ID]; ok && data.Approved {
				calls[i].Executed, calls[i].Observation = true, InterruptedText
			}
		case *event.ToolResult:
			if i, ok := position[data.ID]; ok {
				call := &calls[i]
				call.Executed, call.Success, call.Error = data.Executed, data.Success, data.Error
				call.Observation, call.Millis = data.Observation, data.Millis
			}
		}
	}
	return calls
}

// searches returns what each successful search covered, in order.
func (events Events) searches() []excerpt.Search {
	searches := []excerpt.Search{}
	for result := range All[*event.ToolResult](events) {
		if result.Success && result.Source != nil && result.Source.Search != nil {
			search := *result.Source.Search
			search.Server = result.Source.Server
			searches = append(searches, search)
		}
	}
	return searches
}

// Unfinished is the outcome of a turn that has no turn.ended, because it was killed or is still running.
func Unfinished() *event.TurnEnded {
	return &event.TurnEnded{
		Verdict: evidence.Unverified, Stop: event.StopCancelled, Warnings: []string{"the turn did not finish"},
		Problems: []evidence.Problem{}, Citations: []evidence.Citation{},
	}
}

// Describe sums up the newest turn of events.
func Describe(key string, started *event.SessionStarted, events Events) TurnResult {
	own := events.LastTurn()
	if end := slices.IndexFunc(own, func(e event.Event) bool { return e.Data.Type() == event.TypeTurnEnded }); end >= 0 {
		own = own[:end+1] // a child's cancellation may be noted long after
	}
	question := own[0].Data.(*event.TurnStarted)
	turn := TurnResult{
		Session: key, Agent: question.Agent, Model: question.Model, Root: started.Root, Commit: question.Commit, Question: question.Question,
		TurnEnded: *cmp.Or(Last[*event.TurnEnded](own), Unfinished()),
		Calls:     own.Calls(),
		Searches:  own.searches(),
		Repairs:   Count[*event.Rejected](own),
		Millis:    own[len(own)-1].Time.Sub(own[0].Time).Milliseconds(),
	}
	for _, attachment := range question.Attachments {
		turn.Attachments = append(turn.Attachments, Attached{Name: attachment.Name, Bytes: len(attachment.Text)})
	}
	if started.Sender != "" && Last[*event.TurnEnded](own) == nil {
		turn.SenderWarnings = turn.Warnings
	}
	if head := Last[*event.Context](events); head != nil {
		turn.ToolMode = string(head.Mode)
	}
	for reply := range All[*event.Reply](own) {
		turn.Usage.Add(reply.Usage)
		turn.Model = cmp.Or(reply.Model, turn.Model)
	}
	return turn
}
