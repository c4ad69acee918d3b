package check

import (
	"fmt"
	"slices"
	"strings"

	"spoor/internal/evidence"
)

// probe asks the checker whether code stands on a line of a mention's file. No file has a line 0,
// so for that one it says where the code does stand.
type probe struct {
	of   *evidence.Mention
	line int
	code string
}

// ask checks all probes as one text, and calls answered for each.
func ask(probes []probe, files evidence.Observation, answered func(probe, evidence.Mention)) {
	if len(probes) == 0 {
		return
	}
	var fences strings.Builder
	byOffset := map[int]probe{}
	for _, p := range probes {
		byOffset[fences.Len()+len("````")] = p
		fmt.Fprintf(&fences, "````%d:%[1]d:%s\n%s\n````\n\n", p.line, p.of.Written, p.code)
	}
	for _, answer := range mentionsIn(fences.String(), files) {
		if p, asked := byOffset[answer.Spans[0][0]]; asked {
			answered(p, answer)
		}
	}
}

// separateRows judges each run of numbered rows in a failed fence by its own lines. The checker holds them all to the
// whole fence, but in a search's output one row can move while the others stay.
func separateRows(t text, mentions []evidence.Mention, files evidence.Observation) {
	var probes []probe
	for i, m := range mentions {
		if own := ownRows(t, m); own != "" && own != m.Quote {
			probes = append(probes, probe{of: &mentions[i], code: own})
		}
	}
	ask(probes, files, func(p probe, answer evidence.Mention) {
		m := p.of
		m.Quote, m.Places, m.Message = p.code, answer.Places, fmt.Sprintf("%s is not in %s.", code(p.code), m.Path)
		if slices.Contains(m.Places, [2]int{m.Start, m.End}) {
			m.Result = evidence.Quoted
		}
	})
}

// placeExcerpts finds where a failed fence that leaves lines out begins. The checker gives places only for an unbroken one.
func placeExcerpts(mentions []evidence.Mention, files evidence.Observation) {
	var firstLines, wholes []probe
	for i, m := range mentions {
		first, _, several := strings.Cut(m.Quote, "\n")
		if several && m.Places == nil && (m.Result == evidence.CodeQuoteMismatch || m.Result == evidence.CodeNotObserved) {
			firstLines = append(firstLines, probe{of: &mentions[i], code: first})
		}
	}
	ask(firstLines, files, func(p probe, answer evidence.Mention) {
		for _, place := range answer.Places[:min(len(answer.Places), maxPlaces)] {
			if place[0] != p.of.Start {
				wholes = append(wholes, probe{p.of, place[0], strings.ReplaceAll(p.of.Quote, "\n", "\n...\n")})
			}
		}
	})
	ask(wholes, files, func(p probe, answer evidence.Mention) {
		if answer.Result == evidence.Quoted {
			p.of.Places = append(p.of.Places, [2]int{p.line, p.line})
		}
	})
}

// ownRows returns the text of the rows whose numbers make up a failed mention, or "" if it is written another way.
func ownRows(t text, m evidence.Mention) string {
	if m.OK || !strings.Contains(m.Quote, "\n") || len(m.Spans) != m.End-m.Start+1 {
		return ""
	}
	var rows []string
	for _, span := range m.Spans {
		number := t.lineAt(span[0])
		row := strings.TrimSpace(t.string[span[1]:t.starts[number]])
		if row == "" { // the number is in a comment at the end
			row = strings.TrimSpace(t.string[t.starts[number-1]:span[0]])
		}
		if row == "" || !strings.Contains("\n"+m.Quote+"\n", "\n"+row+"\n") {
			return ""
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "\n")
}
