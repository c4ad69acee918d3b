package agent

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

func checkShape(t interface{ Fatalf(string, ...any) }, messages []model.Message) {
	if messages[0].Role != model.User || messages[len(messages)-1].Role == model.Assistant {
		t.Fatalf("it must run from a user's message to one that awaits a reply: %+v", messages)
	}
	var owed []model.Call
	for i, m := range messages {
		switch {
		case m.Role == model.ToolResult && (len(owed) == 0 || owed[0].ID != m.CallID):
			t.Fatalf("message %d is a result without its call", i)
		case m.Role == model.ToolResult:
			owed = owed[1:]
		case len(owed) > 0:
			t.Fatalf("call %s has no result", owed[0].ID)
		case i > 0 && (m.Role == messages[i-1].Role || m.Role == model.User && messages[i-1].Role == model.ToolResult):
			t.Fatalf("message %d is a %s after a %s", i, m.Role, messages[i-1].Role)
		default:
			owed = m.Calls
		}
	}
}

// stageStep stages a reply with calls. A kill may cut it short at any point, which it reports.
func stageStep(t *rapid.T, s *session.Session) (killed bool) {
	reply := &event.Reply{}
	for range rapid.IntRange(1, 3).Draw(t, "calls") {
		reply.Calls = append(reply.Calls, model.Call{ID: s.NewCallID(), Name: "read", Args: json.RawMessage("{}")})
	}
	s.Stage(reply)
	for _, call := range reply.Calls {
		text := strings.Repeat("行 ", rapid.IntRange(1, 300).Draw(t, "size"))
		for _, data := range []event.Data{&event.ToolCall{ID: call.ID}, &event.ToolResult{ID: call.ID, Success: true, Observation: text}} {
			if rapid.IntRange(0, 15).Draw(t, "kill") == 0 {
				return true
			}
			s.Stage(data)
		}
	}
	return false
}

func TestAnySessionGivesAWellFormedPromptThatFitsAndHasTheQuestion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, room := session.New("s"), rapid.IntRange(300, 4000).Draw(t, "room")
		var before []model.Message
		request := func(question string) {
			trims := session.Count[*event.Trimmed](s.Events())
			messages, err := Fit(s, room)
			if err != nil || size(messages) > room {
				t.Fatalf("%d tokens in %d: %v", size(messages), room, err)
			}
			if checkShape(t, messages); !strings.Contains(fmt.Sprint(messages), question) {
				t.Fatalf("the question is gone")
			}
			if kept := max(len(before)-1, 0); trims == session.Count[*event.Trimmed](s.Events()) && kept > 0 && !reflect.DeepEqual(before[:kept], messages[:kept]) {
				t.Fatalf("the prefix changed without a trim")
			}
			before = messages
		}
		for turn := range rapid.IntRange(1, 8).Draw(t, "turns") {
			question := fmt.Sprintf("Question %d?", turn)
			s.Stage(&event.TurnStarted{Question: question})
			for ended := false; !ended; {
				request(question)
				switch rapid.IntRange(0, 4).Draw(t, "reply") {
				case 0:
					s.Stage(&event.Reply{Text: "answer"}, &event.TurnEnded{Answer: "answer"})
					ended = true
				case 1:
					s.Stage(&event.Reply{Fault: model.Empty}, emptyNotice)
				case 2:
					s.Stage(&event.Reply{Text: "draft"}, &event.Rejected{Feedback: "again"})
				default:
					ended = stageStep(t, s)
				}
			}
		}
	})
}

func TestAKilledStepTellsUnknownOutcomesFromCallsNeverMade(t *testing.T) {
	s := session.New("s")
	s.Stage(&event.TurnStarted{Question: "one"}, &event.Reply{Calls: []model.Call{{ID: "c1"}, {ID: "c2"}, {ID: "c3"}}},
		&event.ToolCall{ID: "c1"}, &event.ToolResult{ID: "c1", Success: true, Observation: "seen"}, &event.ToolCall{ID: "c2"},
		&event.TurnStarted{Question: "two"})
	var texts []string
	for _, m := range Messages(s.Events()) {
		texts = append(texts, m.Text)
	}
	if want := []string{"one", "", "seen", session.InterruptedText, session.StoppedText, unansweredText, "two"}; !reflect.DeepEqual(texts, want) {
		t.Errorf("got %q", texts)
	}
}

func TestTrimmingIsRareAndKeepsADigestFromTheFirstTurnOn(t *testing.T) {
	s := session.New("s")
	var messages []model.Message
	for turn := range 200 {
		s.Stage(&event.TurnStarted{Question: fmt.Sprintf("Question %d?", turn)})
		messages, _ = Fit(s, 4000)
		s.Stage(&event.Reply{Text: strings.Repeat("word ", 60)}, &event.TurnEnded{Answer: "an answer"})
	}
	if trims := session.Count[*event.Trimmed](s.Events()); trims == 0 || trims > 15 {
		t.Errorf("%d trims", trims)
	}
	if digest := messages[0].Text; !strings.Contains(digest, "Question 0?") || strings.Contains(digest, "Question 1?") {
		t.Errorf("the digest is %s", digest)
	}
}

func TestAQuestionThatCannotFitIsRefused(t *testing.T) {
	s := session.New("s")
	s.Stage(&event.TurnStarted{Question: strings.Repeat("long ", 1000)})
	if _, err := Fit(s, 500); err == nil || !strings.Contains(err.Error(), "Shorten it") {
		t.Errorf("got %v", err)
	}
}

func TestAPromiseToLookIsToldFromAnAnswer(t *testing.T) {
	for text, want := range map[string]bool{
		"Let me look at that file.":      true,
		"I’ll search the project first.": true,
		"我先查看 config.py。":                true,
		"Сейчас посмотрю этот файл.":     true,
		"Done.":                             false,
		"Let me know if you need more.":     false,
		"NOT FOUND. I will search no more.": false,
		"The reader is set up in main.":     false,
	} {
		if announcesLooking(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
