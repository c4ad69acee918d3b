package session

import (
	"slices"

	"spoor/internal/event"
	"spoor/internal/evidence"
)

// Check gives the verdict on an answer to the newest turn. It depends on the events alone.
func (events Events) Check(answer string) evidence.Report {
	input := evidence.Input{Answer: answer, Question: Last[*event.TurnStarted](events).Question, Observations: events.observations()}
	if head := Last[*event.Context](events); head != nil {
		for _, tool := range head.Tools {
			input.Tools = append(input.Tools, tool.Name)
		}
	}
	for call := range All[*event.ToolResult](events.Turn()) {
		if call.Success && !slices.Contains(input.Tools, call.Name) {
			input.Tools = append(input.Tools, call.Name)
		}
	}
	return evidence.Check(input)
}

// shown returns the events of the successful results that reached the model and still count:
// those of this turn, and those of earlier turns that are still in the prompt.
func (events Events) shown() Events {
	var results Events
	sent, turnStart := 0, events.Turn()[0].Seq
	for _, e := range events {
		switch data := e.Data.(type) {
		case *event.ToolResult:
			if data.Success && data.Server != "" {
				results = append(results, e)
			}
		case *event.Reply:
			if data.Fault == "" {
				sent = len(results)
			}
		case *event.Trimmed:
			kept, keptSent := results[:0], 0
			for i, result := range results {
				if result.Seq >= data.KeepFrom || i < sent && result.Seq > turnStart {
					kept = append(kept, result)
					if i < sent {
						keptSent++
					}
				}
			}
			results, sent = kept, keptSent
		}
	}
	return results
}

// EarlierFiles returns the files whose lines earlier turns showed, each as it was then.
func (events Events) EarlierFiles() []event.FileVersion {
	var files []event.FileVersion
	turnStart := events.Turn()[0].Seq
	for _, e := range events.shown() {
		if source := e.Data.(*event.ToolResult).Source; source != nil && e.Seq < turnStart {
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
	turn, shown := events.Turn(), events.shown()
	fresh := map[event.FileVersion]bool{}
	if recheck := Last[*event.Rechecked](turn); recheck != nil {
		for _, file := range recheck.Unchanged {
			fresh[file] = true
		}
	}
	// A file can also change within a turn. Then only its newest version counts.
	newest := map[event.FileVersion]string{}
	for result := range All[*event.ToolResult](shown) {
		if result.Source != nil {
			for _, file := range result.Source.Files {
				newest[event.FileVersion{Server: result.Source.Server, Root: result.Source.Root, Path: file.Path}] = file.Version
			}
		}
	}
	observations := make([]evidence.Observation, len(shown))
	for i, e := range shown {
		earlier := e.Seq < turn[0].Seq
		observations[i] = observe(e.Data.(*event.ToolResult), earlier, func(file event.FileVersion) bool {
			if earlier {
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
	for _, file := range source.Files {
		stale := isStale(event.FileVersion{Server: source.Server, Root: source.Root, Path: file.Path, Version: file.Version})
		if stale || earlier { // only the lines that are still true may be quoted
			observation.Text = ""
		}
		for _, line := range file.Lines {
			if text, ok := line.In(result.Observation); ok {
				observation.Lines = append(observation.Lines, evidence.Line{
					Server: source.Server, Root: source.Root, Path: file.Path, Number: line.Number, Text: text, Stale: stale,
				})
			}
		}
	}
	return observation
}
