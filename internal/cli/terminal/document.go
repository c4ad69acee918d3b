package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/record/session"
)

// WriteMarkdown writes a turn as a Markdown document. A citation for which link returns "" gets none.
// The answer is a block quote, which is to a page what the margin is to a terminal.
func WriteMarkdown(w io.Writer, turn session.TurnResult, link func(evidence.Citation) string) {
	if turn.Answer != "" {
		writeAnswer(w, "> ", turn.Answer)
	}
	writeProof(w, turn, link)
}

// WriteReply is WriteMarkdown for a chat. A rule sets the proof apart, and only the proof has links.
// As in a pipe, the answer gets a margin only if it resembles Spoor's own lines.
func WriteReply(w io.Writer, turn session.TurnResult, link func(evidence.Citation) string) {
	if turn.Answer != "" {
		margin, bare := "", strings.NewReplacer("*", "", "__", "", "#", "").Replace(turn.Answer)
		if strings.ContainsAny(bare, "✓✔") || slices.ContainsFunc(strings.Split(bare, "\n"), imitatesSpoor) {
			margin = "> "
		}
		writeAnswer(w, margin, turn.Answer, "](", `]\(`, "]:", `]\:`)
		fmt.Fprint(w, "---\n\n")
	}
	writeProof(w, turn, link)
}

func writeProof(w io.Writer, turn session.TurnResult, link func(evidence.Citation) string) {
	for _, search := range grounds(turn) {
		fmt.Fprintf(w, "searched: %s\n\n", literal(search))
	}
	for _, c := range turn.Citations {
		standing, place := StandingOf(c), CodeSpan(Place(c, turn.Citations))
		if address := link(c); address != "" {
			place = "[" + place + "](" + address + ")"
		}
		fmt.Fprintf(w, "%s\n\n", strings.TrimSpace(standing.Mark+" "+place+" "+standing.Label))
		writeFenced(w, citedLines(c))
	}
	verdict, explanation := verdictLine(turn)
	fmt.Fprintf(w, "**%s**: %s\n", verdict, explanation)
	var notes []string
	for _, problem := range turn.Problems {
		notes = append(notes, problem.Message)
	}
	if reason := stopReason(turn.Stop); reason != "" {
		notes = append(notes, "stopped: "+reason)
	}
	for _, warning := range turn.Warnings {
		notes = append(notes, "warning: "+warning)
	}
	if len(notes) > 0 {
		fmt.Fprintln(w)
	}
	for _, note := range notes {
		fmt.Fprintln(w, "-", inert(Line(note, 0)))
	}
}

func writeAnswer(w io.Writer, margin, text string, escapes ...string) {
	var code fence
	for line := range strings.SplitSeq(Safe(strings.TrimRight(text, "\r\n")), "\n") {
		switch {
		case code.crosses(line): // whether an indented fence is one depends on what is around it
			line = strings.TrimSpace(line)
		case code.marker != "":
			line = strings.TrimPrefix(line, code.indent)
		default:
			line = inert(line, escapes...)
		}
		fmt.Fprintln(w, strings.TrimSuffix(margin+line, " "))
	}
	if code.marker != "" && margin == "" { // it would swallow the verdict
		fmt.Fprintln(w, code.marker)
	}
	fmt.Fprintln(w)
}

// inert disarms HTML, which could close the block quote or hide the verdict, and images, which a page would fetch.
// Code spans stay as they are, and a stray backtick cannot pair with one of theirs. Escapes are further pairs to replace.
func inert(line string, escapes ...string) string {
	disarm := strings.NewReplacer(append([]string{`\\`, `\\`, "\\`", "\\`", "`", "\\`", "<", "&lt;", "![", `!\[`}, escapes...)...)
	var out, prose strings.Builder
	spans, _ := (&inline{codeOnly: true}).parse(line, true)
	for _, s := range spans {
		if s.style == "" {
			prose.WriteString(s.text)
			continue
		}
		out.WriteString(disarm.Replace(prose.String()) + s.text)
		prose.Reset()
	}
	return out.String() + disarm.Replace(prose.String())
}

// literal escapes a line that is not Markdown.
func literal(line string) string {
	var out strings.Builder
	for _, r := range line {
		if strings.ContainsRune("\\`*_[]<&~$", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// backticksFor returns a run of backticks that text does not hold.
func backticksFor(text string, least int) string {
	longest, run := 0, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", max(least, longest+1))
}

// CodeSpan returns one line of text as Markdown code.
func CodeSpan(text string) string {
	marker := backticksFor(text, 1)
	if len(marker) > 1 {
		text = " " + text + " "
	}
	return marker + text + marker
}

// Fenced returns text as a Markdown code block.
func Fenced(text string) string {
	text = Safe(text)
	return fmt.Sprintf("%[1]s\n%[2]s\n%[1]s", backticksFor(text, 3), text)
}

func writeFenced(w io.Writer, lines []string) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintf(w, "%s\n\n", Fenced(strings.Join(lines[:min(len(lines), maxLinesPiped)], "\n")))
	if more := len(lines) - maxLinesPiped; more > 0 {
		fmt.Fprintf(w, "and %s\n\n", Count(more, "more line"))
	}
}
