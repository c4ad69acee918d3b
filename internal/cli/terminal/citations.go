package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/record/session"
)

// The most lines that are shown of one citation. The JSON has them all.
const (
	maxLinesPiped  = 40
	maxLinesScreen = 8
)

// Standing is what the check found of one citation, as a person is told.
type Standing struct {
	Mark string
	// Label is empty for a citation whose quote holds.
	Label  string
	colour Colour
}

// StandingOf goes by the citation's own result, and never by the turn's problems.
func StandingOf(c evidence.Citation) Standing {
	failed := func(label string) Standing { return Standing{"✗", "(" + label + ")", Red} }
	switch c.Result {
	case evidence.Quoted:
		return Standing{"✓", "", Green}
	case evidence.Unquoted:
		return Standing{"○", "(no quote to check)", Yellow}
	case evidence.CodeNotObserved:
		return failed("not shown to the model")
	case evidence.CodeStale:
		return failed("may have changed since it was shown")
	case evidence.CodeQuoteMismatch:
		return failed("the quote is not there")
	case evidence.CodeValueMismatch:
		return failed("the stated value is not there")
	case evidence.CodeUnseenQuote:
		return failed("the quote was never shown to the model")
	}
	switch {
	case c.Result != "":
		return failed(Line(c.Result, 40))
	case c.Call == "":
		return failed("not shown to the model, or no longer counts")
	case c.OK:
		return Standing{"✓", "", Green}
	}
	return Standing{"?", "(not confirmed)", Yellow} // an old record does not say whose fault it was
}

// Place returns a citation's path and lines. It names the server if the answer's citations come from several.
func Place(c evidence.Citation, all []evidence.Citation) string {
	place := fmt.Sprintf("%s:%d", Line(c.Path, 200), c.Start)
	if c.Commit != "" {
		place = fmt.Sprintf("commit %.10s", Line(c.Commit, 0))
	} else if c.End > c.Start {
		place += fmt.Sprint("-", c.End)
	}
	if c.Server != "" && slices.ContainsFunc(all, func(other evidence.Citation) bool { return other.Server != "" && other.Server != c.Server }) {
		place += " on " + Line(c.Server, 60)
	}
	return place
}

// PrintCitations writes the cited lines as the record has them. A terminal gets marks and the lines around them too.
func PrintCitations(w io.Writer, citations []evidence.Citation, read *session.Readings) {
	if IsTerminal(w) {
		drawCitations(screenOf(w), citations, read)
		return
	}
	for _, c := range citations {
		fmt.Fprintln(w, strings.TrimRight("  "+Place(c, citations)+" "+StandingOf(c).Label, " "))
		lines := citedLines(c)
		for i, line := range lines[:min(len(lines), maxLinesPiped)] {
			fmt.Fprintf(w, "%8s | %s\n", lineNumber(c, i), Safe(line))
		}
		if more := len(lines) - maxLinesPiped; more > 0 {
			fmt.Fprintf(w, "%8s | %s\n", "", Count(more, "more line"))
		}
	}
	if len(citations) > 0 {
		fmt.Fprintln(w)
	}
}

// lineNumber numbers the line at an offset from a citation's first. A commit's rows have no numbers.
func lineNumber(c evidence.Citation, offset int) string {
	if c.Commit != "" {
		return ""
	}
	return fmt.Sprint(c.Start + offset)
}

// citedLines returns none for a citation that the record cannot show.
func citedLines(c evidence.Citation) []string {
	if c.Call == "" || c.Text == "" && c.End > c.Start {
		return nil
	}
	return strings.Split(c.Text, "\n")
}

func drawCitations(s screen, citations []evidence.Citation, read *session.Readings) {
	around, last := 2, 0
	if len(citations) > 3 { // or the answer scrolls out of sight
		around = 1
	}
	for _, c := range citations {
		if c.Call != "" {
			last = max(last, c.End+around)
		}
	}
	for _, c := range citations {
		standing := StandingOf(c)
		heading := []span{{standing.colour, standing.Mark + " "}, {Cyan, Place(c, citations)}}
		if standing.Label != "" {
			heading = append(heading, span{standing.colour, " " + standing.Label})
		}
		s.row("", hanging, heading...)
		if cited := citedLines(c); cited != nil {
			before, after := read.Around(c, around)
			drawExcerpt(s, len(fmt.Sprint(last)), c, before, cited, after)
		}
	}
	if len(citations) > 0 {
		fmt.Fprintln(s.w)
	}
}

// drawExcerpt draws the cited lines whole, and one row of each line around them.
func drawExcerpt(s screen, digits int, c evidence.Citation, before, cited, after []string) {
	for len(before) > 0 && strings.TrimSpace(before[0]) == "" {
		before = before[1:]
	}
	for len(after) > 0 && strings.TrimSpace(after[len(after)-1]) == "" {
		after = after[:len(after)-1]
	}
	const head, tail = 4, 2
	blank := fmt.Sprintf("    %*s | ", digits, "")
	for i, line := range dedent(slices.Concat(before, cited, after)) {
		switch at := i - len(before); {
		case at < 0 || at >= len(cited):
			s.row(fmt.Sprintf("    %*s | ", digits, lineNumber(c, at)), blank, span{Dim, clip(line, s.columns-len(blank)-1)})
		case len(cited) <= maxLinesScreen || at < head || at >= len(cited)-tail:
			s.row(fmt.Sprintf("  > %*s | ", digits, lineNumber(c, at)), blank, span{text: line})
		case at == head:
			s.row(fmt.Sprintf("    %*s   ", digits, "⋮"), blank, span{Dim, Count(len(cited)-head-tail, "more line")})
		}
	}
}

// dedent makes lines safe, and takes off the indentation that they share.
func dedent(lines []string) []string {
	shared := -1
	for i, line := range lines {
		lines[i] = strings.TrimRight(strings.NewReplacer("\t", "    ", "\n", " ").Replace(Safe(line)), " ")
		depth := len(lines[i]) - len(strings.TrimLeft(lines[i], " "))
		if lines[i] != "" && (shared < 0 || depth < shared) {
			shared = depth
		}
	}
	for i, line := range lines {
		if line != "" {
			lines[i] = line[shared:]
		}
	}
	return lines
}
