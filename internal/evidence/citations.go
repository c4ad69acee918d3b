package evidence

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/seen"
)

// claim is a citation and what the check has found out about it.
type claim struct {
	*answer.Citation
	sentence *sentence
	path     string
	// named is the file that the path means, and file the same if every cited line was observed.
	named, file *seen.File
	// quote is the span or fence that it is held to, and problem the first that it has.
	quote   *answer.Quote
	problem Problem
}

type lineInFile struct {
	file *seen.File
	line int
}

func (c *checker) fail(cl *claim, code, format string, args ...any) {
	cl.problem = cmp.Or(cl.problem, c.problem(code, format, args...))
}

// checkLines checks that every cited line was observed, and still counts.
func (c *checker) checkLines() {
	for _, cl := range c.claims {
		files := c.record.Resolve(cl.Path)
		if under := c.record.Resolve(cl.Folder + "/" + cl.Path); len(files) > 1 && cl.Folder != "" && under != nil {
			files = under
		}
		switch {
		case cl.Commit:
			c.findCommit(cl)
		case cl.Path == "":
			c.fail(cl, CodeNotObserved, "The answer cites %s but names no file.", cl)
		case cl.Contradicted:
			c.fail(cl, CodeNotObserved, "The link to %s has text that names another place.", cl)
		case len(files) == 0:
			c.fail(cl, CodeNotObserved, "%s is cited, but no tool showed lines of that file.", cl)
		case slices.ContainsFunc(files[1:], func(f *seen.File) bool { return !f.SameAs(files[0]) }):
			c.fail(cl, CodeNotObserved, "%s fits several files; write %s or %s.", cl, c.nameOf(files[0]), c.nameOf(files[1]))
		default:
			c.findLines(cl, files)
		}
	}
}

func (c *checker) findLines(cl *claim, copies []*seen.File) {
	cl.named, cl.path = copies[0], c.nameOf(copies[0])
	if cl.Start < 1 || cl.End < cl.Start {
		c.fail(cl, CodeNotObserved, "%s is not a valid line or range.", cl)
		return
	}
	for _, f := range slices.Backward(copies) {
		if _, missing := f.FirstMissing(cl.Start, cl.End); !missing {
			cl.named, cl.file = f, f
			c.cited[lineInFile{f, cl.Start}] = c.cited[lineInFile{f, cl.Start}] || cl.Start == cl.End
			return
		}
	}
	if line, _ := cl.named.FirstMissing(cl.Start, cl.End); cl.named.IsStale(line) {
		c.fail(cl, CodeStale, "%s was read in an earlier turn, and the file may have changed since.", cl)
	} else {
		c.fail(cl, CodeNotObserved, "%s is cited, but no tool showed line %d.", cl, line)
	}
}

// nameOf returns a file's path, after its server's name if another server has that path too.
func (c *checker) nameOf(f *seen.File) string {
	if slices.ContainsFunc(c.record.Resolve(f.Path), func(other *seen.File) bool { return other.Server != f.Server && !other.SameAs(f) }) {
		return f.Server + "/" + f.Path
	}
	return f.Path
}

// listCitations reports each place once: failed if any mention of it is, else quoted if any is.
// Half must be quoted, and so must half of those that are no commits.
func (c *checker) listCitations() {
	type place struct {
		path string
		answer.Range
	}
	listed, first := map[place]int{}, []*claim{}
	for _, cl := range c.claims {
		mention := c.mention(cl)
		c.result.Mentions = append(c.result.Mentions, mention)
		i, known := listed[place{cl.path, cl.Range}]
		if !known {
			listed[place{cl.path, cl.Range}] = len(first)
			first, c.result.Citations = append(first, cl), append(c.result.Citations, mention.Citation)
		} else if c.result.Citations[i].OK && mention.Result != Unquoted {
			c.result.Citations[i] = mention.Citation
		}
	}
	unquoted := slices.DeleteFunc(slices.Collect(maps.Values(listed)), func(i int) bool { return c.result.Citations[i].Result != Unquoted })
	bareLines := slices.DeleteFunc(slices.Clone(unquoted), func(i int) bool { return first[i].Commit })
	fewLines := 2*len(bareLines) > len(ofToday(first))
	for _, i := range slices.Sorted(slices.Values(unquoted)) {
		if 2*len(unquoted) > len(first) || fewLines && !first[i].Commit {
			c.result.Citations[i].OK = false
			c.problem(CodeNoQuote, "%s has no quote beside it.", first[i])
		}
	}
}

func (c *checker) mention(cl *claim) Mention {
	m := Mention{Written: cl.Path, Spans: cl.Spans, Message: cl.problem.Message}
	m.Citation = Citation{Path: cl.path, Start: cl.Start, End: cl.End, OK: cl.problem.Code == "", Result: cmp.Or(cl.problem.Code, Unquoted)}
	if cl.named != nil {
		m.Path, m.Server = cl.named.Path, cl.named.Server
	}
	if cl.Commit {
		c.describeCommit(&m, cl)
	} else if cl.file != nil {
		var lines []string
		for _, l := range cl.file.Lines(cl.Start, cl.End) {
			lines = append(lines, l.Text)
		}
		m.Text, m.Call = strings.Join(lines, "\n"), cl.file.Call(cl.Start)
	}
	if cl.quote != nil {
		m.Quote, m.Result = cl.quote.Text, cmp.Or(cl.problem.Code, Quoted)
	}
	// A name that is only nearby does not say where the citation belongs.
	nearby := cl.quote != nil && c.isName(cl.quote) && !cl.quote.Owned && (cl.quote.Clause != cl.Clause || c.encloses(cl.quote, cl))
	if cl.quote != nil && cl.named != nil && !nearby && !c.supports(cl.quote, cl) {
		for _, run := range cl.named.Find(c.record.Pattern(cl.quote.Text)) {
			m.Places = append(m.Places, [2]int{run.First, run.Last})
		}
		m.Places = slices.Compact(m.Places)
	}
	return m
}
