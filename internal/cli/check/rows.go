package check

import (
	"fmt"
	"slices"
	"strings"

	"spoor/internal/evidence"
)

// separateRows judges each run of numbered rows in a failed fence by its own lines. The checker holds them all to the
// whole fence, but in a search's output one row can move while the others stay.
func separateRows(t text, mentions []evidence.Mention, files evidence.Observation) {
	var probe strings.Builder
	asked := map[int]*evidence.Mention{}
	for i := range mentions {
		m := &mentions[i]
		own := ownRows(t, *m)
		if own == "" || own == m.Quote {
			continue
		}
		// No file has a line 0, so the checker says where the rows do stand.
		asked[probe.Len()+len("````")], m.Quote = m, own
		fmt.Fprintf(&probe, "````0:0:%s\n%s\n````\n\n", m.Written, own)
	}
	if len(asked) == 0 {
		return
	}
	for _, answer := range mentionsIn(probe.String(), files) {
		m := asked[answer.Spans[0][0]]
		if m == nil {
			continue
		}
		m.Places, m.Message = answer.Places, fmt.Sprintf("%s is not in %s.", code(m.Quote), m.Path)
		if slices.Contains(m.Places, [2]int{m.Start, m.End}) {
			m.Result = evidence.Quoted
		}
	}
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
