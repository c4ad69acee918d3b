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

// PrintTurn writes the answer, the cited lines from the record, and the verdict. read may be nil.
func PrintTurn(w io.Writer, turn session.TurnResult, read *session.Readings) {
	if turn.Answer != "" {
		printAnswer(w, turn.Answer)
		fmt.Fprintln(w)
	}
	if turn.Stop == event.StopStep {
		for _, call := range turn.Calls {
			printRow(w, "", "    ", span{text: CallLine(call, 0)})
			printQuoted(w, "    ", call.Observation)
			fmt.Fprintln(w)
		}
	}
	PrintProof(w, turn, read)
}

func printAnswer(w io.Writer, answer string) {
	if !IsTerminal(w) {
		printQuoted(w, "", answer)
		return
	}
	m := markdown{screen: screenOf(w)}
	m.write(answer)
	m.end()
}

// PrintProof writes all of PrintTurn that follows the answer.
func PrintProof(w io.Writer, turn session.TurnResult, read *session.Readings) {
	searches := grounds(turn)
	for _, search := range searches {
		printRow(w, "", hanging, span{Cyan, "searched: "}, span{text: search})
	}
	if len(searches) > 0 {
		fmt.Fprintln(w)
	}
	PrintCitations(w, turn.Citations, read)
	verdict, explanation := verdictLine(turn)
	colour := cmp.Or(map[evidence.Verdict]Colour{evidence.Verified: Green, evidence.Unverified: Red}[evidence.Verdict(verdict)], Yellow)
	printRow(w, "", "  ", span{Bold.and(colour), verdict}, span{text: ": " + explanation})
	for _, problem := range turn.Problems {
		printRow(w, "  - ", hanging, span{text: Line(problem.Message, 0)})
	}
	if reason := stopReason(turn.Stop); reason != "" {
		printRow(w, "", "  ", span{text: "stopped: " + reason})
	}
	for _, warning := range turn.Warnings {
		printRow(w, "", hanging, span{Yellow, "warning: "}, span{text: Line(warning, 0)})
	}
}

// printRow writes one line. On a terminal, the rows that it wraps onto begin with rest.
func printRow(w io.Writer, first, rest string, spans ...span) {
	if !IsTerminal(w) {
		fmt.Fprintln(w, first+Safe(textOf(spans)))
		return
	}
	screenOf(w).row(first, rest, spans...)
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
