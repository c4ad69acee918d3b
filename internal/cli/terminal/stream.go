package terminal

import (
	"fmt"
	"io"
	"strings"

	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// Stream is a Progress that also shows each reply as it is written, and says which of them were not the answer.
// It is for a terminal, and follows one question.
type Stream struct {
	*Progress
	// writing is the reply being streamed, and shown is the previous one.
	writing strings.Builder
	shown   string
	// undecided is set while shown is a draft answer that is not yet accepted or rejected.
	undecided bool
	// children counts the child agents that have yet to report.
	children int
	read     session.Readings
}

// NewStream returns a Stream that writes through a Progress.
func NewStream(progress *Progress) *Stream { return &Stream{Progress: progress} }

// Delta shows a piece of a reply.
func (s *Stream) Delta(piece model.Delta) {
	if piece.Retry != "" && s.writing.Len() > 0 {
		s.endReply()
		s.writing.Reset()
		s.shown = ""
		s.say(Yellow, "✗ the text above is void")
	}
	text := strings.ReplaceAll(piece.Text, "\r", "") // a line end may be split between pieces
	if s.writing.Len() == 0 {
		text = strings.TrimLeft(text, " \t\n")
	}
	if text == "" {
		if s.writing.Len() == 0 {
			s.Progress.Delta(piece)
		}
		return
	}
	s.writing.WriteString(text)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reply == nil {
		s.reply = &markdown{screen: screen{replyWriter{s.Progress}, s.paint, Columns(s.w)}}
	}
	s.reply.write(text)
	if s.reply.holdsTable() {
		s.setActivity("the model is writing a table")
	} else {
		s.setActivity("")
	}
}

// replyWriter writes over the status line. It is used with the Progress locked.
type replyWriter struct{ *Progress }

func (w replyWriter) Write(text []byte) (int, error) {
	w.eraseStatus()
	return w.out().Write(text)
}

// Event shows what became of the reply above, and all that a Progress shows.
func (s *Stream) Event(key string, e event.Event) {
	s.read.Add(e)
	switch data := e.Data.(type) {
	case *event.Reply:
		s.endReply()
		s.undecided = s.writing.Len() > 0 && len(data.Calls) == 0 && data.Fault == ""
		if s.writing.Len() > 0 {
			s.shown = s.writing.String()
			s.writing.Reset()
			if data.Fault != "" {
				s.say(Yellow, "✗ the text above was not finished, and is no answer")
			}
		}
	case *event.Notice:
		if s.undecided {
			s.sentBack("it is no answer yet")
		}
	case *event.Rejected:
		s.sentBack(reasonOf(data))
		return
	case *event.ChildSpawned:
		s.children++
	case *event.ChildReported:
		s.children = max(s.children-1, 0)
	case *event.TurnEnded:
		s.undecided = false
		if s.children > 0 && data.Answer != "" {
			s.say(Yellow, fmt.Sprintf("%s so far; a child has yet to report", data.Verdict))
		}
	}
	s.Progress.Event(key, e)
}

func (s *Stream) sentBack(reason string) {
	s.shown, s.undecided = "", false
	s.say(Yellow, Line("✗ the draft above was sent back: "+reason, Columns(s.w)-1))
	s.Doing(activityReading)
}

func (s *Stream) endReply() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reply != nil {
		s.reply.end()
		s.reply = nil
	}
	s.eraseStatus()
}

// Finish prints the cited lines and the verdict, and the answer too unless exactly that text was streamed.
func (s *Stream) Finish(w io.Writer, turn session.TurnResult) {
	s.endReply()
	s.Doing("")
	switch shown := strings.TrimSpace(s.shown); {
	case shown == "":
		PrintTurn(w, turn, &s.read)
	case turn.Answer == "" || shown == strings.TrimSpace(strings.ReplaceAll(turn.Answer, "\r", "")):
		fmt.Fprintln(w)
		PrintProof(w, turn, &s.read)
	default:
		s.Note("the answer, as it was recorded and checked:")
		PrintTurn(w, turn, &s.read)
	}
}
