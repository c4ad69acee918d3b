package agent

import (
	"slices"
	"strings"

	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// ClosingNotice asks for an answer when a limit is reached.
var ClosingNotice = &event.Notice{Reason: "closing", Text: "No more tool calls. Answer now from what you have seen, or begin with NOT FOUND."}

var (
	repeatNotice    = &event.Notice{Reason: "repeat", Text: "You have already seen this result. Answer from it, or try something else."}
	nudgeNotice     = &event.Notice{Reason: "nudge", Text: "You made no call. Call the tool now."}
	emptyNotice     = &event.Notice{Reason: "empty", Text: "Your reply was empty. Call a tool, or give your answer."}
	cutOffNotice    = &event.Notice{Reason: "cut_off", Text: "Your reply was too long and was cut off. Be brief."}
	malformedNotice = &event.Notice{Reason: "malformed", Text: "Your reply could not be read. Call a tool by its exact name with valid JSON arguments, or give your answer."}
	droppedNotice   = &event.Notice{Reason: "dropped", Text: "The last results were too long and were dropped. Ask for less."}
)

// maxAnnouncementBytes tells a promise to look from an answer that mentions looking.
const maxAnnouncementBytes = 400

// nudge answers "let me look" with a request for the call, once in a turn. It reports whether it did.
func nudge(t *Turn, text string) bool {
	if !t.Terms.Recovery || len(text) > maxAnnouncementBytes || !announcesLooking(text) || len(t.Session.Events().Check(text).Citations) > 0 {
		return false
	}
	if session.Last[*event.ChildSpawned](t.Session.Events().LastTurn()) != nil { // the looking is a child's
		return false
	}
	for notice := range session.All[*event.Notice](t.Session.Events().LastTurn()) {
		if notice.Reason == nudgeNotice.Reason {
			return false
		}
	}
	t.Session.Stage(nudgeNotice)
	return true
}

func announcesLooking(text string) bool {
	text = strings.ReplaceAll(strings.ToLower(text), "’", "'")
	follows := func(openers, verbs string, within int) bool {
		return slices.ContainsFunc(strings.Split(openers, "|"), func(opener string) bool {
			_, rest, found := strings.Cut(text, opener)
			return found && slices.ContainsFunc(strings.Split(verbs, "|"), func(verb string) bool {
				return strings.Contains(rest[:min(len(rest), within)], verb)
			})
		})
	}
	return !strings.HasPrefix(text, "not found") && (follows("let me |let's |i'll |i will |i need to |i am going to |i'm going to |i should ",
		"look|read|check|search|open|find|list|inspect|examine|see |use |call |start |grep|scan|explore", 24) ||
		follows("让我|讓我|我来|我來|我先|我将|我將|我会|我會|我需要|我要|我去", "看|查|读|讀|搜|找|打开|打開|列出", 18) ||
		follows("", "посмотрю|посмотрим|проверю|проверим|поищу|поищем|прочитаю|прочту|открою|гляну|найду", len(text)) ||
		follows("нужно |позвольте |дайте ", "посмотреть|проверить|прочитать|поискать|открыть|взглянуть", 40))
}
