package evidence

import (
	"slices"
	"strings"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/seen"
	"spoor/internal/evidence/internal/token"
)

// findCommit lets a commit's citation stand for all the rows that were shown of it.
func (c *checker) findCommit(cl *claim) {
	f := c.record.Commit(cl.Path)
	if f == nil {
		c.fail(cl, CodeNotObserved, "The answer cites %s, but no tool showed that commit.", cl)
		return
	}
	cl.file, cl.path, cl.Start, cl.End = f, f.Path, 1, f.LastRow()
}

// rowsOf returns the rows of a commit on which a quote stands. If a line of the quote stands on none, it returns that.
// The lines of a diff must have their signs.
func (c *checker) rowsOf(q *answer.Quote, commit *seen.File) (rows []Line, missing string) {
	parts := []string{q.Text}
	if q.Diff {
		parts = q.Signed
	} else if q.Lines != nil {
		parts = linesOf(q)
	}
	for _, part := range parts {
		if runs := commit.Find(c.record.Pattern(part)); len(runs) > 0 {
			rows = append(rows, commit.Lines(runs[0].First, runs[0].Last)...)
		} else if token.HasWord(part) {
			return nil, part
		}
	}
	return rows, ""
}

// describeCommit gives a citation the row that names the commit, and those that are quoted.
func (c *checker) describeCommit(m *Mention, cl *claim) {
	m.Commit, m.Path, m.Start, m.End = cl.path, "", 0, 0
	if cl.file == nil {
		return
	}
	rows := cl.file.Lines(1, 1)
	if cl.quote != nil {
		quoted, _ := c.rowsOf(cl.quote, cl.file)
		rows = append(slices.Clone(rows), quoted...)
	}
	var text []string
	for _, row := range rows {
		text, m.Call = append(text, row.Text), cl.file.Call(row.Number)
	}
	m.Server, m.Text = cl.file.Server, strings.Join(slices.Compact(text), "\n")
}

// ofToday leaves out commits when lines are cited beside them, so that an old value cannot pass for that of those lines.
func ofToday(claims []*claim) []*claim {
	if lines := slices.DeleteFunc(slices.Clone(claims), func(cl *claim) bool { return cl.Commit }); len(lines) > 0 {
		return lines
	}
	return claims
}

// holdsInTime is holds for a word beside lines and commits. A commit bears it out only by its quote, or if the sentence
// states today's value too, as in "from 45 to 50".
func (c *checker) holdsInTime(word answer.Word, all []answer.Word, claims []*claim) bool {
	today := ofToday(claims)
	return c.holds(word, today) || len(today) < len(claims) && c.holds(word, claims) &&
		(slices.ContainsFunc(claims, func(cl *claim) bool { return cl.quote != nil && follows(word, cl.quote.Text) }) ||
			slices.ContainsFunc(all, func(other answer.Word) bool { return sortOf(other.Text) != 0 && c.holds(other, today) }))
}

// checkCommitValues holds the numbers beside a quoted commit to what was shown of it. One that the commit removed
// may not be given in the present tense.
func (c *checker) checkCommitValues() {
	for _, s := range c.sentences {
		at := slices.IndexFunc(s.claims, func(cl *claim) bool { return cl.Commit && cl.quote != nil && cl.problem.Code == "" })
		if at < 0 || len(s.claims) > reach {
			continue
		}
		var kept strings.Builder
		for _, cl := range s.claims {
			for _, row := range linesOfClaim(cl) {
				if !cl.Commit || !strings.HasPrefix(row.Text, "-") {
					kept.WriteString(row.Text + "\n")
				}
			}
		}
		for _, word := range c.valuesOf(s) {
			switch {
			case !word.Stated && !word.AfterIs || word.Spelled || sortOf(word.Text)&number == 0 || follows(word, kept.String()):
			case !c.holds(word, s.claims):
				c.fail(s.claims[at], CodeValueMismatch, "The answer says %s, which %s does not show.", clip(word.Text), s.claims[at])
			case word.AfterIs && !follows(word, c.Question):
				c.fail(s.claims[at], CodeValueMismatch, "The answer says that it is %s, but %s removed that.", clip(word.Text), s.claims[at])
			}
		}
	}
}

func linesOfClaim(cl *claim) []Line {
	if cl.file == nil {
		return nil
	}
	return cl.file.Lines(cl.Start, cl.End)
}
