package terminal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// maxLinesShown is for one citation. The JSON has them all.
const maxLinesShown = 40

// PrintTurn writes the answer, the cited lines from the record, and the verdict.
func PrintTurn(w io.Writer, turn session.TurnResult) {
	if turn.Answer != "" {
		printQuoted(w, "", turn.Answer)
		fmt.Fprintln(w)
	}
	if turn.Stop == event.StopStep {
		for _, call := range turn.Calls {
			printRow(w, "", "    ", CallLine(call, 0))
			printQuoted(w, "    ", call.Observation)
			fmt.Fprintln(w)
		}
	}
	PrintProof(w, turn)
}

// PrintProof writes all of PrintTurn that follows the answer.
func PrintProof(w io.Writer, turn session.TurnResult) {
	paint := PaintFor(w)
	PrintCitations(w, turn.Citations)
	colour := cmp.Or(map[evidence.Verdict]Colour{evidence.Verified: Green, evidence.Unverified: Red}[turn.Verdict], Yellow)
	if turn.Stop == event.StopStep && turn.Answer == "" {
		fmt.Fprintf(w, "one step: %s\n", callCount(turn.Calls))
	} else {
		fmt.Fprintf(w, "%s: %s (%s)\n", paint.With(Bold+";"+colour, string(turn.Verdict)), meaning(turn), callCount(turn.Calls))
	}
	for _, problem := range turn.Problems {
		printRow(w, "  - ", "    ", Line(problem.Message, 0))
	}
	if reason := stopReason(turn.Stop); reason != "" {
		fmt.Fprintf(w, "stopped: %s\n", reason)
	}
	for _, warning := range turn.Warnings {
		fmt.Fprintf(w, "%s %s\n", paint.With(Yellow, "warning:"), Line(warning, 0))
	}
}

// PrintCitations writes the cited lines as the record has them.
func PrintCitations(w io.Writer, citations []evidence.Citation) {
	paint := PaintFor(w)
	for _, citation := range citations {
		place := fmt.Sprintf("%s:%d", Line(citation.Path, 200), citation.Start)
		if citation.End > citation.Start {
			place += fmt.Sprint("-", citation.End)
		}
		switch {
		case citation.Call == "":
			fmt.Fprintf(w, "  %s %s\n", paint.With(Cyan, place), paint.With(Red, "(not shown to the model, or no longer counts)"))
			continue
		case citation.OK:
			fmt.Fprintf(w, "  %s\n", paint.With(Cyan, place))
		default:
			fmt.Fprintf(w, "  %s %s\n", paint.With(Cyan, place), paint.With(Yellow, "(no matching quote)"))
		}
		lines := strings.Split(citation.Text, "\n")
		for i, line := range lines[:min(len(lines), maxLinesShown)] {
			printRow(w, fmt.Sprintf("%8d | ", citation.Start+i), fmt.Sprintf("%8s | ", ""), line)
		}
		if more := len(lines) - maxLinesShown; more > 0 {
			fmt.Fprintf(w, "%8s | %d more lines\n", "", more)
		}
	}
	if len(citations) > 0 {
		fmt.Fprintln(w)
	}
}

// printRow writes one line. On a terminal, the rows that it wraps onto begin with rest.
func printRow(w io.Writer, first, rest, line string) {
	if !IsTerminal(w) {
		fmt.Fprintln(w, first+Safe(line))
		return
	}
	newQuote(w, PaintFor(w), Columns(w), first, rest).write(line + "\n")
}

func meaning(turn session.TurnResult) string {
	switch turn.Verdict {
	case evidence.Verified:
		return "the cited lines were shown to the model and hold what it quotes"
	case evidence.Observed:
		if len(turn.Calls) == 0 {
			return "a tool ran earlier, but this answer has no quoted line to check"
		}
		return "a tool ran, but the answer has no quoted line to check"
	case evidence.NotFound:
		return "the model looked, and claims nothing"
	}
	return "the record does not back this up"
}

func stopReason(stop event.Stop) string {
	return map[event.Stop]string{
		event.StopStepLimit: "the step limit was reached; --max-steps raises it",
		event.StopLoop:      "the model kept repeating itself",
		event.StopTimeout:   "the time limit passed",
		event.StopCancelled: "interrupted",
	}[stop]
}

func callCount(calls []session.Call) string {
	failed := 0
	for _, call := range calls {
		if !call.Success {
			failed++
		}
	}
	switch {
	case len(calls) == 0:
		return "no tools were run"
	case failed > 0:
		return fmt.Sprintf("%s, %d failed", Count(len(calls), "call"), failed)
	}
	return Count(len(calls), "call")
}

// Count returns a number with its noun, such as "2 calls".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// CallLine describes a call and its outcome in one line.
func CallLine(call session.Call, columns int) string {
	outcome := "ok"
	if !call.Success {
		outcome = string(call.Error)
	}
	return Line(fmt.Sprintf("%s [%s] %s %s", call.ID, outcome, call.Name, arguments(call.Arguments)), columns)
}

// arguments writes an object as name=value pairs.
func arguments(args json.RawMessage) string {
	var members map[string]json.RawMessage
	if json.Unmarshal(args, &members) != nil {
		return string(args)
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		pairs = append(pairs, name+"="+string(members[name]))
	}
	return strings.Join(pairs, " ")
}
