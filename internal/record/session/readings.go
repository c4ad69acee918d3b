package session

import (
	"slices"
	"strings"
	"sync"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
)

// Readings is what one turn's events hold of each file, for showing a citation in its place. It has no part in a
// verdict. The zero value is ready, a nil one knows nothing, and it is safe for concurrent use.
type Readings struct {
	mu    sync.Mutex
	files map[string][]*reading
}

// reading is the newest version of one file that the turn saw.
type reading struct {
	event.FileVersion
	calls []string
	lines map[int]string
}

// Readings returns those of the newest turn.
func (events Events) Readings() *Readings {
	var r Readings
	for _, e := range events.LastTurn() {
		r.Add(e)
	}
	return &r
}

// Add takes a session's next event. A new turn starts afresh.
func (r *Readings) Add(e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch data := e.Data.(type) {
	case *event.TurnStarted:
		r.files = nil
	case *event.Rechecked:
		for _, file := range data.Unchanged {
			r.open(file)
		}
	case *event.ChildReported:
		for _, lines := range data.Lines {
			r.open(lines.FileVersion)
		}
	case *event.ToolResult:
		if data.Success && data.Source != nil {
			r.addResult(data)
		}
	}
}

func (r *Readings) addResult(result *event.ToolResult) {
	source := result.Source
	for _, file := range source.Files {
		read := r.open(event.FileVersion{Server: source.Server, Root: source.Root, Path: file.Path, Version: file.Version})
		read.calls = append(read.calls, result.ID)
		for _, line := range file.Lines {
			if text, ok := line.In(result.Observation); ok {
				read.lines[line.Number] = text
			}
		}
	}
}

func (r *Readings) open(file event.FileVersion) *reading {
	if r.files == nil {
		r.files = map[string][]*reading{}
	}
	for _, read := range r.files[file.Path] {
		if read.Server == file.Server && read.Root == file.Root {
			if read.Version != file.Version {
				read.Version = file.Version
				clear(read.lines)
			}
			return read
		}
	}
	read := &reading{FileVersion: file, lines: map[int]string{}}
	r.files[file.Path] = append(r.files[file.Path], read)
	return read
}

// find returns the zero reading unless it can tell which file is cited.
func (r *Readings) find(c evidence.Citation) reading {
	var fitting []*reading
	for _, read := range r.files[c.Path] {
		switch {
		case c.Server != "" && c.Server != read.Server:
		case slices.Contains(read.calls, c.Call):
			return *read
		default:
			fitting = append(fitting, read)
		}
	}
	if len(fitting) != 1 {
		return reading{}
	}
	return *fitting[0]
}

// Root returns the folder that a citation's path starts from, or "" if the turn does not say.
func (r *Readings) Root(c evidence.Citation) string {
	if r == nil {
		return ""
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.find(c).Root
}

// Around returns up to n observed lines on each side of a citation, with no gap.
// It returns none when the turn saw other text on the cited lines, since that is another version of the file.
func (r *Readings) Around(c evidence.Citation, n int) (before, after []string) {
	if r == nil {
		return nil, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	lines, cited := r.find(c).lines, strings.Split(c.Text, "\n")
	for i, want := range cited {
		if text, seen := lines[c.Start+i]; !seen || text != want {
			return nil, nil
		}
	}
	walk := func(from, step int) (run []string) {
		for i := range n {
			text, seen := lines[from+i*step]
			if !seen {
				break
			}
			run = append(run, text)
		}
		return run
	}
	before = walk(c.Start-1, -1)
	slices.Reverse(before)
	return before, walk(c.Start+len(cited), 1)
}
