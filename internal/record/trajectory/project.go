package trajectory

import (
	"errors"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"spoor/internal/evidence"
	"spoor/internal/lib/redact"
	"spoor/internal/lib/textfile"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	maxChangesListed = 1000
	maxPlacesListed  = 20
	// clipMark stands beside a line of which devbench showed only a part.
	clipMark = "[…]"
)

// The values of Change.Status.
const (
	LineMoved      = "moved"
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
	// MovedTo is where Line is now, for the first twenty places in the file that have all of the cited lines.
	MovedTo []int `json:"movedTo,omitempty"`
}

// project compares citations with the files under Options.Root.
type project struct {
	Files
	options  Options
	scanner  *textfile.Scanner
	versions map[string]string
	// sessionRoot is the session's root, on the machine that ran it.
	sessionRoot string
}

func newProject(options Options) *project {
	return &project{
		Files:    Files{Changes: []Change{}},
		options:  options,
		scanner:  textfile.NewScanner(textfile.Encoding{}),
		versions: map[string]string{},
	}
}

func (p *project) compare(turn int, citations []evidence.Citation, events session.Events) {
	for _, citation := range citations {
		if citation.Call == "" || citation.Commit != "" { // its lines were never shown, or are no file's
			continue
		}
		p.Citations++
		change := p.change(citation, events)
		if change.Status == "" {
			continue
		}
		p.Differing++
		if len(p.Changes) < maxChangesListed {
			change.MovedTo = p.movedTo(change, citation, events)
			if change.MovedTo != nil {
				change.Status = LineMoved
			}
			change.Turn, change.Path, change.Was, change.Now = turn, brief(citation.Path), brief(change.Was), brief(change.Now)
			p.Changes = append(p.Changes, change)
		}
	}
}

// origin returns a citation's file as its call saw it, and all that the call showed, if the session has that.
func origin(citation evidence.Citation, events session.Events) (file event.FileVersion, observation string) {
	for _, e := range slices.Backward(events) {
		switch data := e.Data.(type) {
		case *event.ToolResult:
			if data.ID != citation.Call || data.Source == nil {
				continue
			}
			if data.Source.Node == "" { // a node's root is the project itself
				file.Root = data.Source.Root
			}
			for _, shown := range data.Source.Files {
				if shown.Path == citation.Path {
					file.Version = shown.Version
				}
			}
			return file, data.Observation
		case *event.ChildReported:
			for _, lines := range data.Lines {
				if data.Session+"#"+lines.Call == citation.Call && lines.Path == citation.Path {
					if lines.Node != "" {
						lines.Root = ""
					}
					return lines.FileVersion, ""
				}
			}
		}
	}
	return file, ""
}

// change returns the first line of a citation that differs, or the zero Change.
func (p *project) change(citation evidence.Citation, events session.Events) Change {
	seen, observation := origin(citation, events)
	name := p.locate(seen.Root, citation.Path)
	change := p.changeWith(p.scanner, name, citation, observation)
	if change.Status != LineChanged || seen.Version == "" || seen.Version != p.version(name) {
		return change
	}
	// The bytes are the same, so the turn read them in another encoding, which the record does not name.
	// The lines must still hold in one: a bundle could pair a true version with false lines.
	citation.Text = strings.ReplaceAll(citation.Text, "\uFFFD", redact.Mark) // what the turn could not decode
	for _, setting := range textfile.Settings() {
		if p.changeWith(textfile.NewScanner(setting), name, citation, observation).Status == "" {
			return Change{}
		}
	}
	return change
}

func (p *project) changeWith(scanner *textfile.Scanner, name string, citation evidence.Citation, observation string) Change {
	cited := strings.Split(citation.Text, "\n")
	lines, err := p.read(scanner, name, citation.Start, len(cited))
	for i, was := range cited {
		change := Change{Line: citation.Start + i, Was: strings.Clone(was)}
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			change.Status = LineUnreadable
		case i >= len(lines):
			change.Status = LineMissing
		case partsOf(was, observation).holdsOn(lines[i]):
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

// movedTo looks for a citation's lines in the rest of its file.
func (p *project) movedTo(change Change, citation evidence.Citation, events session.Events) []int {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	if change.Status == LineUnreadable || !strings.ContainsFunc(strings.ReplaceAll(citation.Text, redact.Mark, ""), isWord) {
		return nil // a blank line, a bracket or a secret would be found anywhere
	}
	seen, observation := origin(citation, events)
	lines, _ := p.read(p.scanner, p.locate(seen.Root, citation.Path), 1, math.MaxInt) // a file that is gone has no places
	var cited []shownLine
	for was := range strings.SplitSeq(citation.Text, "\n") {
		cited = append(cited, partsOf(was, observation))
	}
	var places []int
	for i := 0; i+len(cited) <= len(lines) && len(places) < maxPlacesListed; i++ {
		if slices.EqualFunc(cited, lines[i:i+len(cited)], shownLine.holdsOn) {
			places = append(places, i+1+change.Line-citation.Start)
		}
	}
	return places
}

// version hashes each file only once.
func (p *project) version(name string) string {
	if _, known := p.versions[name]; !known {
		p.versions[name] = p.options.Version(filepath.Clean(name))
	}
	return p.versions[name]
}

// locate returns a cited file's path in the project, for a server whose root was a folder of it.
// A file of any other root keeps its absolute path, which the project's root refuses.
func (p *project) locate(serverRoot, file string) string {
	slashed := func(folder string) string { return strings.TrimSuffix(strings.ReplaceAll(folder, `\`, "/"), "/") + "/" }
	if serverRoot != "" {
		file = path.Join(slashed(serverRoot), file)
	}
	return filepath.FromSlash(strings.TrimPrefix(file, slashed(p.sessionRoot)))
}

// read returns at most count lines from the line first on.
func (p *project) read(scanner *textfile.Scanner, name string, first, count int) ([]string, error) {
	info, err := p.options.Root.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	if p.version(name) == "" {
		return nil, fs.ErrPermission
	}
	file, err := p.options.Root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var lines []string
	scanner.Reset(file, info.Size(), nil)
	for len(lines) < count && scanner.Scan() {
		if block := scanner.Block(); !block.Resumes && block.LastLine() >= first {
			for number, text := range block.Lines() {
				if number >= first && len(lines) < count {
					lines = append(lines, string(text))
				}
			}
		}
	}
	return lines, scanner.Err()
}

// shownLine is the parts of a line that were shown. It may have been unindented, clipped or redacted.
type shownLine []string

func partsOf(was, observation string) shownLine {
	parts := strings.Split(strings.TrimSpace(was), redact.Mark)
	if strings.Contains(observation, clipMark+was) {
		parts = append([]string{""}, parts...)
	}
	if strings.Contains(observation, was+clipMark) {
		parts = append(parts, "")
	}
	return parts
}

func (parts shownLine) holdsOn(now string) bool {
	rest, found := strings.CutPrefix(strings.TrimSpace(now), parts[0])
	if len(parts) == 1 {
		return found && rest == ""
	}
	for i := 1; found && i < len(parts)-1; i++ {
		_, rest, found = strings.Cut(rest, parts[i])
	}
	return found && strings.HasSuffix(rest, parts[len(parts)-1])
}
