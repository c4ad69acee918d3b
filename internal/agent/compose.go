package agent

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	// constrainedTokens is what the constrained mode adds to a prompt.
	constrainedTokens = 400
	// adviceShare is the part of the window that the servers' instructions may take.
	adviceShare = 16
	// MaxOverflows bounds how often a prompt that the server found too long is cut down and sent again.
	MaxOverflows = 4
)

// System returns the system text, with what the servers advise and which of them failed. It tells the user of those too.
func (t *Turn) System(catalog *door.Catalog, window int) string {
	for _, warning := range catalog.Warnings {
		t.Warn(warning)
	}
	lines := []string{t.Instructions}
	if advice := catalog.Instructions(window / adviceShare); advice != "" {
		lines = append(lines, advice)
	}
	for _, server := range catalog.Servers {
		if server.Fault != "" {
			cause := strings.Join(strings.Fields(t.Scope.Cause(server.Fault)), " ")
			lines = append(lines, "The tools of "+server.Name+" are unavailable: "+cause)
		}
	}
	return strings.Join(lines, "\n")
}

// Compose returns the prompt that has a head, which is its system text and tools, and as much of the conversation as fits.
// It stages the head if that has changed, and the trim if there is one.
func (t *Turn) Compose(info model.Info, head *event.Context) (model.Prompt, error) {
	head = session.Redacted(t.Session, head)
	head.Model, head.Window = info.Ref, info.Window
	room := roomAfter(info, head)
	if room < info.Window/8 {
		return model.Prompt{}, config.Errorf("the instructions and %d tool definitions take about %d tokens, too many for a window of %d. "+
			"Offer fewer with toolFilter or tools.allow, set tools.toolSearch to true, or raise the model's contextTokens",
			len(head.Tools), info.Window-info.MaxReply-room, info.Window)
	}
	if !sameHead(session.Last[*event.Context](t.Session.Events()), head) {
		t.Session.Stage(head)
	}
	messages, err := Fit(t.Session, room)
	if err != nil {
		err = fmt.Errorf("%w (%d now: %s)", err, info.Window, info.WindowSource)
	}
	return model.Prompt{System: head.System, Messages: messages, Tools: head.Tools}, err
}

func sameHead(old, head *event.Context) bool {
	sameTool := func(a, b model.Tool) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Parameters, b.Parameters)
	}
	return old != nil && old.Model == head.Model && old.System == head.System && old.Mode == head.Mode &&
		old.Window == head.Window && slices.EqualFunc(old.Tools, head.Tools, sameTool)
}

// Room is what the window leaves for the conversation, under the head that is in force.
func (t *Turn) Room(info model.Info) int {
	return roomAfter(info, session.Last[*event.Context](t.Session.Events()))
}

func roomAfter(info model.Info, head *event.Context) int {
	room := info.Window - info.MaxReply - model.EstimateTokens(head.System) - model.EstimateTools(head.Tools)
	if head.Mode == model.Constrained {
		room -= constrainedTokens
	}
	return room
}

// Shrink drops a good part of a prompt that the server found too long. It reports whether there was anything to drop.
func (t *Turn) Shrink() bool {
	before := size(Messages(t.Session.Events()))
	messages, err := Fit(t.Session, before-1)
	return err == nil && size(messages) < before
}
