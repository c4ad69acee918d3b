package viewer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"spoor/internal/evidence"
)

// mark is one place in an answer where a citation is written.
type mark struct {
	// Citation is its index in the turn's list.
	Citation int    `json:"citation"`
	OK       bool   `json:"ok"`
	Result   string `json:"result,omitempty"`
	from, to int
}

// marksOf finds where an answer writes its recorded citations, in order, by checking it again against their own lines.
// The results are the record's. That lists a line once, as failed if any mention is; then the check tells which.
func marksOf(answer string, citations []evidence.Citation) (marks []mark) {
	if len(citations) == 0 {
		return nil
	}
	var shown evidence.Observation
	for _, c := range citations {
		for i, text := range strings.Split(c.Text, "\n") {
			if c.Call != "" {
				shown.Lines = append(shown.Lines, evidence.Line{
					Server: c.Server, Path: strings.TrimSpace(c.Commit + " " + c.Path), Number: max(c.Start, 1) + i, Text: text, Commit: c.Commit != "",
				})
			}
		}
	}
	mentions := evidence.Check(evidence.Input{Answer: answer, Observations: []evidence.Observation{shown}, Document: true}).Mentions
	for _, m := range mentions {
		i := recorded(m, citations)
		if i < 0 || len(m.Spans) == 0 {
			continue
		}
		c := citations[i]
		found := mark{Citation: i, OK: c.OK, Result: c.Result}
		found.from, found.to = extent(answer, m, mentions)
		if c.OK && m.Result == evidence.Unquoted { // the quote is another mention's
			found.Result = m.Result
		} else if !c.OK && m.Result == evidence.Quoted && slices.ContainsFunc(mentions, func(other evidence.Mention) bool {
			return other.Path == m.Path && isAt(other, c) && !other.OK && other.Result == c.Result
		}) {
			found.OK, found.Result = true, m.Result
		}
		marks = append(marks, found)
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return a.from - b.from })
	return marks
}

// recorded returns the index of a mention's citation, or -1. One that was not observed comes first, since its
// path may have fitted several files then, and fit only a cited one now.
func recorded(m evidence.Mention, citations []evidence.Citation) int {
	for _, fits := range []func(evidence.Citation) bool{
		func(c evidence.Citation) bool { return c.Call == "" && c.Server == "" && c.Path == m.Written },
		func(c evidence.Citation) bool { return c.Path == m.Path && c.Server == m.Server },
		func(c evidence.Citation) bool { return strings.HasSuffix("/"+c.Path, "/"+m.Path) || m.Commit != "" },
	} {
		if i := slices.IndexFunc(citations, func(c evidence.Citation) bool { return fits(c) && isAt(m, c) }); i >= 0 {
			return i
		}
	}
	return -1
}

// extent returns the bytes of a mention, from its path on. In a list such as "lines 7 and 9", it is that one number.
func extent(answer string, m evidence.Mention, all []evidence.Mention) (from, to int) {
	from, to = m.Spans[0][0], m.Spans[0][1]
	written := answer[from:to]
	if slices.ContainsFunc(all, func(other evidence.Mention) bool { return slices.Equal(other.Spans, m.Spans) && other.Start != m.Start }) {
		if at := regexp.MustCompile(fmt.Sprintf(`\b%d(\D{1,3}%d)?\b`, m.Start, m.End)).FindStringIndex(written); at != nil {
			return from + at[0], from + at[1]
		}
	}
	if before, named := strings.CutSuffix(strings.TrimRight(answer[:from], ":：#L("), m.Written); named && m.Written != "" {
		from = len(before)
	} else {
		from += max(0, strings.Index(written, m.Written))
	}
	if strings.Contains(answer[from:to], "(") && strings.HasPrefix(answer[to:], ")") && !strings.Contains(answer[from:to], ")") {
		to++
	}
	return from, to
}

func isAt(m evidence.Mention, c evidence.Citation) bool {
	if m.Commit != "" || c.Commit != "" {
		return m.Commit != "" && strings.HasPrefix(c.Commit, m.Commit)
	}
	return m.Start == c.Start && m.End == c.End
}
