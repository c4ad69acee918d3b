package session

import (
	"encoding/json"

	"spoor/internal/record/event"
)

// SameResults returns how many times in a row the newest runs of one call gave the same result.
func (events Events) SameResults(name string, args json.RawMessage) int {
	count, last := 0, ""
	for _, call := range events.Calls() {
		if call.Executed && call.Name == name && string(call.Arguments) == string(args) {
			if call.Observation != last {
				count, last = 0, call.Observation
			}
			count++
		}
	}
	return count
}

// StaleSteps returns how many of the newest steps made calls and learnt nothing: each call and its result had been seen before.
func (events Events) StaleSteps() int {
	type outcome struct{ name, args, observation string }
	outcomes := map[string]outcome{}
	for _, call := range events.Calls() {
		if call.Error != event.Repeated {
			outcomes[call.ID] = outcome{call.Name, string(call.Arguments), call.Observation}
		}
	}
	for search := range All[*event.ToolSearch](events) {
		outcomes[search.ID] = outcome{args: search.Query, observation: search.Observation}
	}
	stale, seen := 0, map[outcome]bool{}
	for reply := range All[*event.Reply](events) {
		if len(reply.Calls) > 0 {
			stale++
		}
		for _, call := range reply.Calls {
			if result, ran := outcomes[call.ID]; ran && !seen[result] {
				seen[result], stale = true, 0
			}
		}
	}
	return stale
}

// Steps counts the usable replies to requests with tools.
func (events Events) Steps() int {
	steps := 0
	for reply := range All[*event.Reply](events) {
		if reply.Fault == "" && !reply.Closing {
			steps++
		}
	}
	return steps
}
