// Package check holds the citations of any text against a project as it is now.
//
// A [Document] is a text in the encoding that it was saved in. [Project.Check] loads the files that it cites, gives
// them to evidence.Check as if a tool had shown them whole, and turns each mention into a [Citation] with a [Status].
// [Project.Fix] renumbers those that have moved, and [Project.Hook] answers another agent's Stop hook.
package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/lib/fail"
)

// Status says how a citation compares with the project.
type Status string

// The statuses. docs/check.md says when each is given.
const (
	Holds   Status = "holds"
	Moved   Status = "moved"
	Changed Status = "changed"
	Missing Status = "missing"
)

// These bound the time and memory that one document can take.
const (
	maxCitations  = 50_000
	maxCitedLines = 5_000_000
	maxPlaces     = 20
)

// Range is a run of lines in a file.
type Range struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

func (r Range) String() string {
	if r.Start == r.End {
		return fmt.Sprint(r.Start)
	}
	return fmt.Sprintf("%d-%d", r.Start, r.End)
}

// Citation is one place in a document that points to lines of a file.
type Citation struct {
	// Document and Line say where it is written.
	Document string `json:"document"`
	Line     int    `json:"line"`
	// Path is the file's, or the text's spelling when that fits no one file.
	Path string `json:"path"`
	Range
	Status Status `json:"status"`
	Quoted bool   `json:"quoted"`
	Quote  string `json:"quote,omitempty"`
	// Places are the first of those where a moved citation's quote stands.
	Places []Range `json:"places,omitempty"`
	// Was is what the citation said before it was renumbered.
	Was     *Range `json:"was,omitempty"`
	Message string `json:"message,omitempty"`

	mention evidence.Mention
	// nth counts the citations before it on its line.
	nth int
}

// Check returns the citations of a document, in order.
func (p *Project) Check(ctx context.Context, d *Document) ([]Citation, error) {
	return p.check(ctx, d, newText(d.text))
}

func (p *Project) check(ctx context.Context, d *Document, t text) ([]Citation, error) {
	files, mentions, err := p.read(ctx, d, t.string)
	if err != nil {
		return nil, err
	}
	shown := files.observation()
	separateRows(t, mentions, shown)
	placeExcerpts(mentions, shown)
	var citations []Citation
	onLine := map[int]int{}
	for _, m := range mentions {
		found := files.byName[m.Written]
		c := judge(m, found)
		if isNoise(t, c, found) {
			continue
		}
		c.Document, c.Line = d.Name, t.lineAt(m.Spans[0][0])
		c.nth = onLine[c.Line]
		onLine[c.Line]++
		citations = append(citations, c)
	}
	return citations, nil
}

// read checks the text again as long as it names new files, since a name with a space or Chinese in it
// is read whole only once that file is known.
func (p *Project) read(ctx context.Context, d *Document, text string) (*cited, []evidence.Mention, error) {
	const maxRounds = 4
	files := p.citedBy(d, text)
	for round := 1; ; round++ {
		mentions := mentionsIn(text, files.observation())
		if len(mentions) > maxCitations {
			return nil, nil, fail.Errorf(fail.Usage, "%s has over %d citations; split it", d.Name, maxCitations)
		}
		known := len(files.byName)
		if err := files.add(ctx, mentions); err != nil {
			return nil, nil, err
		}
		if len(files.byName) == known || round == maxRounds {
			return files, mentions, nil
		}
		if files.countLines(mentions) > maxCitedLines {
			return nil, nil, fail.Errorf(fail.Usage, "the ranges that %s cites add up to over %d lines; split it", d.Name, maxCitedLines)
		}
	}
}

// mentionsIn leaves out a "line 3" that has no file.
func mentionsIn(text string, files evidence.Observation) []evidence.Mention {
	result := evidence.Check(evidence.Input{Answer: text, Observations: []evidence.Observation{files}, Document: true})
	return slices.DeleteFunc(result.Mentions, func(m evidence.Mention) bool { return m.Written == "" || len(m.Spans) == 0 })
}

func judge(m evidence.Mention, found match) Citation {
	c := Citation{Path: m.Written, Range: Range{m.Start, m.End}, Status: Missing, Quoted: m.Quote != "", Quote: m.Quote, mention: m}
	if found.file == nil {
		c.Message = fmt.Sprintf("%s: %s.", c.place(), found.why)
		return c
	}
	c.Path = found.file.path
	switch lines := found.file.lines; {
	case m.Result == evidence.Quoted || m.Result == evidence.Unquoted:
		c.Status = Holds
	case len(m.Places) > 0:
		for _, place := range m.Places[:min(len(m.Places), maxPlaces)] {
			c.Places = append(c.Places, Range{place[0], place[1]})
		}
		c.Status, c.Message = Moved, fmt.Sprintf("%s: %s is at %s.", c.place(), code(m.Quote), c.listPlaces())
	case m.End > len(lines):
		c.Message = fmt.Sprintf("%s: the file ends at line %d.", c.place(), len(lines))
	case m.Result == evidence.CodeNotObserved:
		c.Message = m.Message
	case strings.TrimSpace(lines[m.Start-1]) == "":
		c.Status, c.Message = Changed, fmt.Sprintf("%s Line %d is empty.", m.Message, m.Start)
	default:
		c.Status, c.Message = Changed, fmt.Sprintf("%s Line %d reads %s.", m.Message, m.Start, code(lines[m.Start-1]))
	}
	return c
}

func (c Citation) place() string { return fmt.Sprintf("%.200s:%s", c.Path, c.Range) }

func (c Citation) listPlaces() string {
	const named = 5
	var places []string
	for _, place := range c.Places[:min(len(c.Places), named)] {
		places = append(places, fmt.Sprintf("%s:%s", c.Path, place))
	}
	if more := len(c.mention.Places) - named; more > 0 {
		places = append(places, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(places, ", ")
}

// code shows the start of a quote or a line.
func code(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if start := fmt.Sprintf("%.80s", text); start != text {
		return "`" + start + "…`"
	}
	return "`" + text + "`"
}
