package agent

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	// minResultTokens lets even the last of many calls say what went wrong.
	minResultTokens = 120
	// maxStepTokens bounds one step's results however large the window, since all of it has to be read.
	maxStepTokens = 16_000
	// constrainedTokens is what the constrained mode adds to a prompt.
	constrainedTokens = 600
)

// compose works out the next prompt, and stages whatever changed in its head or had to be trimmed.
func (l Loop) compose(ctx context.Context, t *Turn, closing bool) (*event.Context, model.Prompt, error) {
	head := &event.Context{Model: l.Info.Ref, System: t.Instructions, Mode: model.Native, Window: l.Info.Window}
	if !t.Side {
		catalog, err := t.Door.Catalog(ctx, t.Scope)
		if err != nil {
			return nil, model.Prompt{}, err
		}
		head.System, head.Tools = t.System(catalog), catalog.Definitions(t.Scope.Agent, l.Info.Window)
	}
	if len(head.Tools) > 0 {
		head.Mode = l.mode(t)
	}
	if head.Mode == model.Constrained && t.Terms.ToolMode == string(model.Auto) && l.Info.NativeTools && !l.Info.Small {
		t.Warn(l.Info.Ref + " kept failing at native tool calls, so Spoor changed to constrained mode")
	}
	room := l.room(head)
	if room < l.Info.Window/8 {
		return nil, model.Prompt{}, config.Errorf("the instructions and %d tool definitions take about %d tokens, too many for a window of %d. "+
			"Offer fewer with toolFilter or tools.allow, set tools.toolSearch to true, or raise the model's contextTokens",
			len(head.Tools), l.Info.Window-l.Info.MaxReply-room, l.Info.Window)
	}
	t.SetContext(head)
	messages, err := Fit(t.Session, room)
	prompt := model.Prompt{System: head.System, Messages: messages, Tools: head.Tools, Expect: expectation(t, closing)}
	if closing && head.Mode == model.Native {
		prompt.Tools = nil
	}
	return head, prompt, err
}

// System returns the system text, which tells the model of servers that failed. It tells the user too.
func (t *Turn) System(catalog *door.Catalog) string {
	for _, warning := range catalog.Warnings {
		t.Warn(warning)
	}
	lines := []string{t.Instructions}
	for _, server := range catalog.Servers {
		if server.Fault != "" {
			lines = append(lines, "The tools of "+server.Name+" are unavailable: "+strings.Join(strings.Fields(t.Scope.Cause(server.Fault)), " "))
		}
	}
	return strings.Join(lines, "\n")
}

// SetContext stages the head of the prompt, unless it is the one in force.
func (t *Turn) SetContext(head *event.Context) {
	old := session.Last[*event.Context](t.Session.Events())
	sameTool := func(a, b model.Tool) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Parameters, b.Parameters)
	}
	if old == nil || old.Model != head.Model || old.System != head.System || old.Mode != head.Mode || old.Window != head.Window ||
		!slices.EqualFunc(old.Tools, head.Tools, sameTool) {
		t.Session.Stage(head)
	}
}

// room is what the window leaves for the conversation.
func (l Loop) room(head *event.Context) int {
	room := l.Info.Window - l.Info.MaxReply - model.EstimateTokens(head.System) - model.EstimateTools(head.Tools)
	if head.Mode == model.Constrained {
		room -= constrainedTokens
	}
	return room
}

// resultBudget is what all results of one step may take. Each refusal of a prompt by the server halves it.
func (l Loop) resultBudget(t *Turn) int {
	events := t.Session.Events()
	question := session.Last[*event.TurnStarted](events).Question
	budget := min((l.room(session.Last[*event.Context](events))-model.EstimateTokens(question))/2, maxStepTokens)
	for reply := range session.All[*event.Reply](events.Turn()) {
		if reply.Fault == model.Overflow {
			budget /= 2
		}
	}
	return budget
}

// shrink drops a good part of a prompt that the server found too long. It reports whether there was anything to drop.
func (l Loop) shrink(t *Turn) bool {
	before := size(Messages(t.Session.Events()))
	messages, err := Fit(t.Session, before-1)
	return err == nil && size(messages) < before
}
