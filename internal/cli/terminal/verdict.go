package terminal

import (
	"fmt"
	"strings"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// verdictLine returns the word that the line begins with, and what follows its colon.
func verdictLine(turn session.TurnResult) (verdict, explanation string) {
	if turn.Stop == event.StopStep && turn.Answer == "" {
		return "one step", callCount(turn.Calls)
	}
	quoted, known := 0, false
	for _, c := range turn.Citations {
		known = known || c.Result != ""
		if c.Result == evidence.Quoted {
			quoted++
		}
	}
	counts := callCount(turn.Calls)
	if known && quoted < len(turn.Citations) {
		counts = fmt.Sprintf("%d of %s with a checked quote; %s", quoted, Count(len(turn.Citations), "citation"), counts)
	}
	return Line(string(turn.Verdict), 0), fmt.Sprintf("%s (%s)", meaning(turn, quoted), counts)
}

func meaning(turn session.TurnResult, quoted int) string {
	switch observed := turn.Verdict == evidence.Observed; {
	case turn.Verdict == evidence.Verified:
		return "the cited lines were shown to the model and hold what it quotes"
	case observed && quoted > 0:
		return "the cited lines were shown to the model, but too little of the answer could be checked"
	case observed && len(turn.Calls) == 0:
		return "a tool ran earlier, but this answer has no quoted line to check"
	case observed:
		return "a tool ran, but the answer has no quoted line to check"
	case turn.Verdict == evidence.NotFound && len(turn.Citations) > 0:
		return "the model looked and did not find it; the lines that it cites were shown to it"
	case turn.Verdict == evidence.NotFound:
		return "the model looked, and claims nothing"
	}
	return "the record does not back this up"
}

// grounds describes each search behind a denial. Any other answer has none.
func grounds(turn session.TurnResult) []string {
	if turn.Verdict != evidence.NotFound && !strings.HasPrefix(strings.TrimLeft(turn.Answer, " \n*_#"), "NOT FOUND") {
		return nil
	}
	var lines []string
	for _, search := range turn.Searches {
		place, matches := search.Path, "matches"
		if place == "." || place == "" {
			place = "the whole project"
		}
		if search.Matches == 1 {
			matches = "match"
		}
		line := fmt.Sprintf("%q in %s: %d %s", clip(search.Query, 200), Line(place, 200), search.Matches, matches)
		if len(search.Omitted) > 0 {
			line += Line("; left out: "+strings.Join(search.Omitted, ", "), 0)
		}
		lines = append(lines, line)
	}
	return lines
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
