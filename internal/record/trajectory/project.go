package trajectory

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/lib/redact"
	"spoor/internal/lib/textfile"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	maxChangesListed = 1000
	// clipMark stands beside a line of which devbench showed only a part.
	clipMark = "[…]"
)

// The values of Change.Status.
const (
	LineChanged    = "changed"
	LineMissing    = "missing"
	LineUnreadable = "unreadable"
)

// Files says how the cited lines compare with a project as it is now.
type Files struct {
	Citations int `json:"citations"`
	Differing int `json:"differing"`
	// Changes are the first thousand of those that differ.
	Changes []Change `json:"changes"`
}

// Change is the first line of a citation that is not as the model saw it. Its texts are cut at 200 bytes.
type Change struct {
	Turn   int    `json:"turn"`
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Status string `json:"status"`
	Was    string `json:"was"`
	Now    string `json:"now,omitempty"`
}

type project struct {
	Files
	root    *os.Root
	hidden  func(name string) bool
	scanner *textfile.Scanner
	// began is the session's root, on the machine that ran it.
	began string
}

func newProject(options Options) *project {
	return &project{Files: Files{Changes: []Change{}}, root: options.Root, hidden: options.Hidden, scanner: textfile.NewScanner(textfile.Encoding{})}
}

func (p *project) compare(turn int, citations []evidence.Citation, events session.Events) {
	for _, citation := range citations {
		if citation.Call == "" { // its lines were never shown
			continue
		}
		p.Citations++
		if change := p.change(citation, events); change.Status != "" {
			if p.Differing++; len(p.Changes) < maxChangesListed {
				change.Turn, change.Path, change.Was, change.Now = turn, brief(citation.Path), brief(change.Was), brief(change.Now)
				p.Changes = append(p.Changes, change)
			}
		}
	}
}

// origin returns the root that a citation's path starts from, and all that its call showed, if the session has that.
func origin(citation evidence.Citation, events session.Events) (root, observation string) {
	for _, e := range slices.Backward(events) {
		switch data := e.Data.(type) {
		case *event.ToolResult:
			if data.ID == citation.Call && data.Source != nil {
				return data.Source.Root, data.Observation
			}
		case *event.ChildReported:
			for _, lines := range data.Lines {
				if data.Session+"#"+lines.Call == citation.Call {
					return lines.Root, ""
				}
			}
		}
	}
	return "", ""
}

func (p *project) change(citation evidence.Citation, events session.Events) Change {
	root, observation := origin(citation, events)
	cited := strings.Split(citation.Text, "\n")
	lines, err := p.read(p.locate(root, citation.Path), citation.Start, len(cited))
	for i, was := range cited {
		change := Change{Line: citation.Start + i, Was: strings.Clone(was)}
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			change.Status = LineUnreadable
		case i >= len(lines):
			change.Status = LineMissing
		case stillHolds(lines[i], was, observation):
			continue
		case strings.Contains(was, redact.Mark): // the line holds a secret
			change.Status = LineChanged
		default:
			change.Status, change.Now = LineChanged, lines[i]
		}
		return change
	}
	return Change{}
}

// locate returns a cited file's path in the project, for a server whose root was a folder of it.
// A file of any other root keeps its absolute path, which the project's root refuses.
func (p *project) locate(serverRoot, file string) string {
	slashed := func(folder string) string { return strings.TrimSuffix(strings.ReplaceAll(folder, `\`, "/"), "/") + "/" }
	if serverRoot != "" {
		file = path.Join(slashed(serverRoot), file)
	}
	return filepath.FromSlash(strings.TrimPrefix(file, slashed(p.began)))
}

// read returns at most count lines from the line first on.
func (p *project) read(name string, first, count int) ([]string, error) {
	info, err := p.root.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	if p.hidden != nil && p.hidden(filepath.Clean(name)) {
		return nil, fs.ErrPermission
	}
	file, err := p.root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var lines []string
	for p.scanner.Reset(file, info.Size(), nil); len(lines) < count && p.scanner.Scan(); {
		if block := p.scanner.Block(); !block.Resumes && block.LastLine() >= first {
			for number, text := range block.Lines() {
				if number >= first && len(lines) < count {
					lines = append(lines, string(text))
				}
			}
		}
	}
	return lines, p.scanner.Err()
}

// stillHolds compares a line with what was shown of it, which may have been unindented, clipped or redacted.
func stillHolds(now, was, observation string) bool {
	parts := strings.Split(strings.TrimSpace(was), redact.Mark)
	if strings.Contains(observation, clipMark+was) {
		parts = append([]string{""}, parts...)
	}
	if strings.Contains(observation, was+clipMark) {
		parts = append(parts, "")
	}
	rest, found := strings.CutPrefix(strings.TrimSpace(now), parts[0])
	if len(parts) == 1 {
		return found && rest == ""
	}
	for i := 1; found && i < len(parts)-1; i++ {
		_, rest, found = strings.Cut(rest, parts[i])
	}
	return found && strings.HasSuffix(rest, parts[len(parts)-1])
}
