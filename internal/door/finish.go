package door

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/lib/clip"
	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/redact"
	"spoor/internal/model"
	"spoor/internal/record/event"
)

const (
	// clipNoteTokens is kept free for the note at the end of a clipped result.
	clipNoteTokens = 50
	// A server's account of a search is recorded and printed, so each text in it and their number are bounded.
	maxSearchBytes = 500
	maxOmissions   = 12
)

// finish redacts and clips a result, so that the record holds exactly what the model is shown.
func (a attempt) finish(result *event.ToolResult, budget int) {
	result.RedactObservation(a.secrets) // before the cut, which could leave half of a secret
	result.RedactObservation(redact.Known)
	if result.Server != "" {
		result.RedactObservation(a.tool.route.connection.tokens())
	}
	text := result.Observation
	var files []excerpt.File
	if result.Source != nil {
		files = result.Source.Files
	}
	if model.FittingBytes(text, budget) < len(text) {
		kept := firstLines(text, max(budget-clipNoteTokens, 1))
		files = within(files, len(kept))
		text = kept + fmt.Sprintf("\n[Cut: %d more bytes did not fit. %s]", len(text)-len(kept), a.howToGoOn(files))
	}
	if strings.TrimSpace(text) == "" {
		text, files = "(The result is empty.)", nil
	}
	result.Observation = text
	if result.Source != nil {
		result.Source.Files, result.Source.Search = files, a.boundSearch(result.Source.Search)
		if !strings.Contains(text, result.Source.Echo) { // it was cut or redacted, or never there
			result.Source.Echo = ""
		}
	}
}

// boundSearch redacts and clips a server's account of a search. It drops one that makes no sense.
func (a attempt) boundSearch(told *excerpt.Search) *excerpt.Search {
	if told == nil || told.Query == "" || told.Matches < 0 {
		return nil
	}
	tokens := a.tool.route.connection.tokens()
	bound := func(text string) string { return clip.Marked(tokens.Text(a.secrets.Text(text)), maxSearchBytes, "…") }
	search := &excerpt.Search{Query: bound(told.Query), Path: bound(cmp.Or(told.Path, ".")), Matches: told.Matches, Found: bound(told.Found), Omitted: []string{}}
	for _, kind := range told.Omitted[:min(len(told.Omitted), maxOmissions)] {
		search.Omitted = append(search.Omitted, bound(kind))
	}
	return search
}

// firstLines cuts at the end of a line, unless that would waste most of the budget.
func firstLines(text string, tokens int) string {
	kept := clip.Bytes(text, model.FittingBytes(text, tokens))
	if end := strings.LastIndexByte(kept, '\n'); end > len(kept)/2 {
		return kept[:end]
	}
	return kept
}

// within keeps the lines that were shown whole.
func within(files []excerpt.File, length int) []excerpt.File {
	var kept []excerpt.File
	for _, file := range files {
		file.Lines = slices.Clone(slices.DeleteFunc(file.Lines, func(line excerpt.Line) bool { return line.End > length }))
		if len(file.Lines) > 0 {
			kept = append(kept, file)
		}
	}
	return kept
}

func (a attempt) howToGoOn(shown []excerpt.File) string {
	if a.tool != nil && a.tool.schema != nil && len(shown) == 1 && !shown[0].Commit && slices.Contains(a.tool.schema.Properties(), "start_line") {
		return fmt.Sprintf("Go on with start_line=%d.", shown[0].Lines[len(shown[0].Lines)-1].Number+1)
	}
	return "Ask for less, such as a narrower query or range."
}
