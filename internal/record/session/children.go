package session

import (
	"path"
	"slices"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/lib/excerpt"
	"spoor/internal/record/event"
)

// NewChildKey returns a key that begins with the parent's, so that whoever may see the parent may see the child.
func NewChildKey(parent string) string { return parent + ":child:" + NewKey()[:6] }

// Unreported returns the children whose end has not been confirmed, oldest first.
func (events Events) Unreported() []event.ChildSpawned {
	var waiting []event.ChildSpawned
	for _, e := range events {
		switch data := e.Data.(type) {
		case *event.Trimmed:
			waiting = slices.Clone(data.Children)
		case *event.ChildSpawned:
			waiting = append(waiting, *data)
		case *event.ChildReported:
			waiting = slices.DeleteFunc(waiting, func(child event.ChildSpawned) bool { return child.Session == data.Session })
		}
	}
	return waiting
}

// IsUnreported reports whether the child with this key is among the Unreported.
func (events Events) IsUnreported(key string) bool {
	return slices.ContainsFunc(events.Unreported(), func(child event.ChildSpawned) bool { return child.Session == key })
}

// Status says how a child ended, given its events.
func (events Events) Status() event.ChildStatus {
	ended := Last[*event.TurnEnded](events.LastTurn())
	switch {
	case ended == nil:
		return event.ChildUnknown
	case ended.Stop == event.StopTimeout:
		return event.ChildTimeout
	case ended.Stop == event.StopCancelled:
		return event.ChildCancelled
	case ended.Error != nil || ended.Answer == "":
		return event.ChildError
	case len(events.Unreported()) > 0:
		return event.ChildUnknown
	case events[len(events)-1].Data.Type() == event.TypeChildReported: // it was stopped while it waited for its own children
		return event.ChildCancelled
	}
	return event.ChildOK
}

// CitedLines returns the lines of the newest turn's checked citations, with the files that they were read from.
func (events Events) CitedLines() []event.CitedLines {
	ended := Last[*event.TurnEnded](events.LastTurn())
	if ended == nil {
		return nil
	}
	var cited []event.CitedLines
	shown := events.shown()
	for _, citation := range ended.Citations {
		if file, found := sourceOf(citation, shown); found && citation.OK {
			cited = append(cited, event.CitedLines{FileVersion: file, Start: citation.Start, Text: citation.Text, Call: citation.Call})
		}
	}
	return cited
}

func sourceOf(citation evidence.Citation, shown []shownResult) (event.FileVersion, bool) {
	for _, seen := range shown {
		if seen.ID != citation.Call || seen.Source == nil {
			continue
		}
		for _, file := range seen.Source.Files {
			if path.Clean(file.Path) == path.Clean(citation.Path) {
				return event.FileVersion{Server: seen.Source.Server, Root: seen.Source.Root, Path: file.Path, Version: file.Version}, true
			}
		}
	}
	return event.FileVersion{}, false
}

// asResult gives a child's lines the form of a file tool's result. Its id leads to the child's call.
func asResult(child string, lines event.CitedLines) *event.ToolResult {
	var text excerpt.Builder
	for i, line := range strings.Split(lines.Text, "\n") {
		text.WriteLine(lines.Path, lines.Version, lines.Start+i, line)
		text.WriteByte('\n')
	}
	return &event.ToolResult{
		ID: child + "#" + lines.Call, Observation: text.String(),
		Source: &event.Source{Server: lines.Server, Root: lines.Root, Files: text.Files()},
	}
}
