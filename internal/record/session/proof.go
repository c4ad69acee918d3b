package session

import (
	"cmp"
	"slices"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
)

// Check gives the verdict on an answer to the newest turn. It depends on the events alone.
func (events Events) Check(answer string) evidence.Result {
	// A report is not the user's words: a child's prose must not make a quote count as seen.
	asked := Last[*event.TurnStarted](events)
	input := evidence.Input{Answer: answer, Question: cmp.Or(asked.Follows, asked.Question), Observations: events.observations()}
	if reply := events.LastTurn().finalReply(); reply != nil {
		input.Basis = reply.Basis
	}
	if lookup := Last[*event.Lookup](events.LastTurn()); lookup != nil {
		input.InProject = lookup.Found
	}
	if head := Last[*event.Context](events); head != nil {
		for _, tool := range head.Tools {
			input.Tools = append(input.Tools, tool.Name)
		}
	}
	for call := range All[*event.ToolResult](events.LastTurn()) {
		if call.Success && !slices.Contains(input.Tools, call.Name) {
			input.Tools = append(input.Tools, call.Name)
		}
	}
	return evidence.Check(input)
}

// shownResult is a successful result, or the lines of a child's report in that form.
type shownResult struct {
	*event.ToolResult
	// seq is the event that put it in the prompt.
	seq int64
	// earlier is set when it was read before this turn, so that it counts only while its files are unchanged.
	earlier bool
}

// shown returns what reached the model and still counts: all of this turn's, and what of earlier turns is still in the prompt.
// A result between turns is a direct call's, which no model asked for or saw.
func (events Events) shown() []shownResult {
	var results []shownResult
	var question int64
	var inTurn, replied bool
	sent, turnStart := 0, events.LastTurn()[0].Seq
	for _, e := range events {
		switch data := e.Data.(type) {
		case *event.TurnStarted:
			question, inTurn, replied = e.Seq, true, false
		case *event.TurnEnded:
			inTurn = false
		case *event.ChildReported:
			for _, lines := range data.Lines {
				results = append(results, shownResult{asResult(data.Session, lines), question, question < turnStart || !lines.JustRead})
			}
		case *event.ToolResult:
			if inTurn && data.Success && data.Server != "" {
				results = append(results, shownResult{data, e.Seq, e.Seq < turnStart})
			}
		case *event.Reply:
			if data.Fault == "" {
				sent, replied = len(results), true
			}
		case *event.Trimmed:
			kept, keptSent := results[:0], 0
			for i, result := range results {
				if result.seq >= data.KeepFrom || result.seq == data.ReadFrom || i < sent && result.seq > turnStart {
					kept = append(kept, result)
					if i < sent {
						keptSent++
					}
				}
			}
			results, sent = kept, keptSent
		}
	}
	if replied { // a turn can be stopped between a result and the request that would have shown it
		return results[:sent]
	}
	return results
}

// EarlierFiles returns the files whose lines earlier turns or children showed, each as it was then.
func (events Events) EarlierFiles() []event.FileVersion {
	var files []event.FileVersion
	for _, seen := range events.shown() {
		if source := seen.Source; source != nil && seen.earlier {
			for _, file := range source.Files {
				version := event.FileVersion{Server: source.Server, Root: source.Root, Path: file.Path, Version: file.Version}
				if file.Version != "" && !slices.Contains(files, version) {
					files = append(files, version)
				}
			}
		}
	}
	return files
}

func (events Events) observations() []evidence.Observation {
	turn, shown := events.LastTurn(), events.shown()
	fresh := map[event.FileVersion]bool{}
	if recheck := Last[*event.Rechecked](turn); recheck != nil {
		for _, file := range recheck.Unchanged {
			fresh[file] = true
		}
	}
	// A file can also change within a turn. Then only its newest version counts.
	newest := map[event.FileVersion]string{}
	for _, result := range shown {
		if result.Source != nil {
			for _, file := range result.Source.Files {
				newest[event.FileVersion{Server: result.Source.Server, Root: result.Source.Root, Path: file.Path}] = file.Version
			}
		}
	}
	observations := make([]evidence.Observation, len(shown))
	for i, seen := range shown {
		observations[i] = observe(seen.ToolResult, seen.earlier, func(file event.FileVersion) bool {
			if seen.earlier {
				return !fresh[file]
			}
			return newest[event.FileVersion{Server: file.Server, Root: file.Root, Path: file.Path}] != file.Version
		})
	}
	return observations
}

func observe(result *event.ToolResult, earlier bool, isStale func(event.FileVersion) bool) evidence.Observation {
	observation := evidence.Observation{Call: result.ID, Text: result.Observation, AboutFiles: result.Source != nil}
	if result.Source == nil {
		return observation
	}
	source := result.Source
	observation.Echo = source.Echo
	for _, file := range source.Files {
		// A commit never changes.
		stale := !file.Commit && isStale(event.FileVersion{Server: source.Server, Root: source.Root, Path: file.Path, Version: file.Version})
		if stale || earlier { // only the lines that are still true may be quoted
			observation.Text = ""
		}
		for _, line := range file.Lines {
			if text, ok := line.In(result.Observation); ok {
				observation.Lines = append(observation.Lines, evidence.Line{
					Server: source.Server, Root: source.Root, Path: file.Path, Number: line.Number, Text: text, Stale: stale, Commit: file.Commit,
				})
			}
		}
	}
	return observation
}
