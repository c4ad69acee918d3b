package agent_test

import (
	"fmt"

	"spoor/internal/agent"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// What a model is shown is a function of the events. Here Spoor was killed while a call ran.
func ExampleMessages() {
	s := session.New("in memory")
	s.Stage(
		&event.TurnStarted{Question: "Where is the timeout set?"},
		&event.Reply{Text: "I will search.", Calls: []model.Call{{ID: "c1", Name: "devbench__search_code"}}},
		&event.ToolCall{ID: "c1", Name: "devbench__search_code"},
	)
	for _, message := range agent.Messages(s.Events()) {
		fmt.Printf("%s: %s\n", message.Role, message.Text)
	}
	// Output:
	// user: Where is the timeout set?
	// assistant: I will search.
	// tool: The call was interrupted, and its outcome is unknown. It was not run again.
}
