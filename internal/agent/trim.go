package agent

import (
	"slices"
	"sort"
	"strings"

	"spoor/internal/config"
	"spoor/internal/lib/clip"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	// messageTokens is the markup around a message or a call.
	messageTokens = 8
	// The digest takes at most this part of the room, and each question or answer in it this many tokens.
	digestShare  = 8
	digestTokens = 50
)

func size(messages []model.Message) int {
	tokens, reasoning := 0, 0
	for _, m := range messages {
		reasoning += model.EstimateTokens(string(m.Reasoning))
		if m.Role == model.User { // templates leave out the reasoning before the user's last words
			reasoning = 0
		}
		tokens += messageTokens + model.EstimateTokens(m.Text)
		for _, call := range m.Calls {
			tokens += messageTokens + model.EstimateTokens(call.Name) + model.EstimateTokens(string(call.Args))
		}
	}
	return tokens + reasoning
}

// Fit returns the conversation within a number of tokens. If it has to trim, it stages the trim and goes down to half,
// because a local model rereads everything after a change. It drops whole turns, then whole steps, never the question
// or its attachments.
func Fit(s *session.Session, room int) ([]model.Message, error) {
	events := s.Events()
	if messages := withoutLongReasoning(Messages(events), room); size(messages) <= room {
		return messages, nil
	}
	cuts := possibleCuts(events)
	trimAt := func(i int) *event.Trimmed { return trimFor(events, cuts[i], room/digestShare) }
	sizeAfter := func(trim *event.Trimmed) int { return size(withoutLongReasoning(project(events, trim), room)) }
	fitsIn := func(tokens int) func(int) bool {
		return func(i int) bool { return sizeAfter(trimAt(i)) <= tokens }
	}
	// The last cut keeps only the question. The one before it keeps the newest step, which is worth the whole room.
	last := len(cuts) - 1
	chosen := sort.Search(last, fitsIn(room/2))
	if chosen == last && last > 0 && fitsIn(room)(last-1) {
		chosen--
	}
	trim := trimAt(chosen)
	if sizeAfter(trim) > room {
		trim.Digest = nil
	}
	if tokens := sizeAfter(trim); tokens > room {
		what := "the question"
		if len(session.Last[*event.TurnStarted](events).Attachments) > 0 {
			what = "the question with its attachments"
		}
		return nil, config.Errorf("%s takes about %d tokens, and the model's window has room for %d. Shorten it, or raise the model's contextTokens", what, tokens, room)
	}
	trim.Calls, trim.Children = s.CallCount(), events.Unreported()
	s.Stage(trim)
	if chosen == last && events.LastTurn().Steps() > 0 {
		s.Stage(droppedNotice)
	}
	return withoutLongReasoning(Messages(s.Events()), room), nil
}

// withoutLongReasoning leaves out reasoning that would push the results of its own step out of the room.
func withoutLongReasoning(messages []model.Message, room int) []model.Message {
	for i, m := range messages {
		if model.EstimateTokens(string(m.Reasoning)) > room/2 {
			messages[i].Reasoning = nil
		}
	}
	return messages
}

// possibleCuts returns the events at which a prompt could begin, in order, and last the end of the session.
func possibleCuts(events session.Events) []int64 {
	var cuts []int64
	var keptFrom int64
	if trim := session.Last[*event.Trimmed](events); trim != nil {
		keptFrom = trim.KeepFrom
	}
	turnStart := events.LastTurn()[0].Seq
	for _, e := range events {
		reply, isReply := e.Data.(*event.Reply)
		if _, asks := questionIn(e.Data); e.Seq >= keptFrom && (asks || isReply && reply.Fault == "" && e.Seq > turnStart) {
			cuts = append(cuts, e.Seq)
		}
	}
	return append(cuts, events.LastSeq()+1)
}

// questionIn returns the user's words, if an event begins an exchange.
func questionIn(data event.Data) (text string, asks bool) {
	switch data := data.(type) {
	case *event.TurnStarted:
		return data.Question, true
	case *event.Imported:
		return data.Text, data.Role == model.User
	}
	return "", false
}

func trimFor(events session.Events, keepFrom int64, digestRoom int) *event.Trimmed {
	trim := &event.Trimmed{ReadFrom: min(keepFrom, events.LastTurn()[0].Seq), KeepFrom: keepFrom}
	var digestedTo int64
	if old := session.Last[*event.Trimmed](events); old != nil {
		trim.Digest, digestedTo = slices.Clone(old.Digest), old.ReadFrom
	}
	for _, e := range events {
		if e.Seq < digestedTo || e.Seq >= trim.ReadFrom {
			continue
		}
		if question, asks := questionIn(e.Data); asks {
			trim.Digest = append(trim.Digest, "- Asked: "+digestOf(question)+attachmentNote(e.Data))
		} else if ended, ok := e.Data.(*event.TurnEnded); ok && len(trim.Digest) > 0 && ended.Answer != "" {
			trim.Digest[len(trim.Digest)-1] += " Answered (" + string(ended.Verdict) + "): " + digestOf(ended.Answer)
		}
	}
	trim.Digest = firstAndNewest(trim.Digest, digestRoom)
	return trim
}

// firstAndNewest returns the lines that fit. The first turn often sets the subject, so it is the last to go.
func firstAndNewest(lines []string, tokens int) []string {
	if len(lines) == 0 || model.EstimateTokens(lines[0]) > tokens {
		return nil
	}
	tokens -= model.EstimateTokens(lines[0])
	for i := len(lines) - 1; i > 0; i-- {
		tokens -= model.EstimateTokens("\n" + lines[i])
		if tokens < 0 {
			return slices.Delete(lines, 1, i+1)
		}
	}
	return lines
}

func digestOf(text string) string {
	return strings.Join(strings.Fields(clip.Marked(text, model.FittingBytes(text, digestTokens), "…")), " ")
}
