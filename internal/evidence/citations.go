package evidence

import (
	"slices"
	"strings"

	"spoor/internal/evidence/internal/answer"
	"spoor/internal/evidence/internal/seen"
)

// claim is a citation and what the check has found out about it.
type claim struct {
	*answer.Citation
	path string
	// file is nil unless every cited line was observed.
	file   *seen.File
	failed bool
	// problem indexes the problem that says why file is nil, or is -1 if an earlier citation has the same one.
	problem int
}

// resolveCitations applies the not_observed and stale rules: every cited line was observed, and still counts.
func (c *checker) resolveCitations() []*claim {
	var claims []*claim
	for _, b := range c.blocks {
		for _, cited := range citationsOf(b) {
			cl := &claim{Citation: cited, path: cited.Path, problem: -1}
			known := len(c.report.Problems)
			cl.file = c.observedFile(cl)
			if len(c.report.Problems) > known {
				cl.problem = known
			}
			cl.failed = cl.file == nil
			c.claims[cited] = cl
			claims = append(claims, cl)
		}
	}
	return claims
}

func (c *checker) observedFile(cl *claim) *seen.File {
	files := c.record.Resolve(cl.Path)
	switch {
	case cl.Path == "":
		c.problem(CodeNotObserved, "The answer cites %s but names no file.", cl)
	case cl.Contradicted:
		c.problem(CodeNotObserved, "The link to %s has text that names another place.", cl)
	case len(files) == 0:
		c.problem(CodeNotObserved, "%s is cited, but no tool showed lines of that file.", cl)
	case slices.ContainsFunc(files[1:], func(f *seen.File) bool { return !f.SameAs(files[0]) }):
		c.problem(CodeNotObserved, "%s fits several files (%s, %s); it needs the full path.", cl, files[0].Path, files[1].Path)
	case cl.Start < 1 || cl.End < cl.Start:
		cl.path = files[0].Path
		c.problem(CodeNotObserved, "%s is not a valid line or range.", cl)
	default:
		cl.path = files[0].Path
		return c.fileWithLines(cl, files)
	}
	return nil
}

func (c *checker) fileWithLines(cl *claim, copies []*seen.File) *seen.File {
	for _, f := range slices.Backward(copies) {
		if _, missing := f.FirstMissing(cl.Start, cl.End); !missing {
			return f
		}
	}
	if line, _ := copies[0].FirstMissing(cl.Start, cl.End); copies[0].IsStale(line) {
		c.problem(CodeStale, "%s was read in an earlier turn, and the file may have changed since.", cl)
	} else {
		c.problem(CodeNotObserved, "%s is cited, but no tool showed line %d.", cl, line)
	}
	return nil
}

// listCitations reports each place once. It is OK only if every mention of it is.
func (c *checker) listCitations(claims []*claim) {
	type place struct {
		file *seen.File
		path string
		answer.Range
	}
	listed := map[place]int{}
	for _, cl := range claims {
		key := place{cl.file, cl.path, cl.Range}
		if i, ok := listed[key]; ok {
			c.report.Citations[i].OK = c.report.Citations[i].OK && !cl.failed
			continue
		}
		listed[key] = len(c.report.Citations)
		out := Citation{Path: cl.path, Start: cl.Start, End: cl.End, OK: !cl.failed}
		if cl.file != nil {
			var lines []string
			for _, l := range cl.file.Lines(cl.Start, cl.End) {
				lines = append(lines, l.Text)
			}
			out.Text, out.Call = strings.Join(lines, "\n"), cl.file.Call(cl.Start)
		}
		c.report.Citations = append(c.report.Citations, out)
	}
}

func (c *checker) claimsFor(citations []*answer.Citation) []*claim {
	claims := make([]*claim, len(citations))
	for i, cited := range citations {
		claims[i] = c.claims[cited]
	}
	return claims
}

func citationsOf(blocks ...*answer.Block) []*answer.Citation {
	var all []*answer.Citation
	for _, b := range blocks {
		for _, s := range b.Sentences {
			all = append(all, s.Citations...)
		}
	}
	return all
}

func quotesOf(blocks ...*answer.Block) []*answer.Quote {
	var all []*answer.Quote
	for _, b := range blocks {
		for _, s := range b.Sentences {
			all = append(all, s.Quotes...)
		}
	}
	return all
}
