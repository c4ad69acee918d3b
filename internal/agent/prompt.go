package agent

import (
	"strings"

	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const unansweredText = "(I was stopped before I could answer.)"

// Messages projects a session onto the conversation that a model is shown. Roles alternate, every call has
// its result, and new events only ever add to the end.
func Messages(events session.Events) []model.Message {
	trim := session.Last[*event.Trimmed](events)
	if trim == nil {
		trim = &event.Trimmed{}
	}
	return project(events, trim)
}

func project(events session.Events, trim *event.Trimmed) []model.Message {
	var c conversation
	var cancelled string // told with the next question, since a cancellation starts no turn
	ended := false
	results, attached := observations(events), shownAttachments{trimmed: trim.KeepFrom > 0}
	if len(trim.Digest) > 0 {
		c.tell("Earlier in this conversation, in brief (read a line again before you cite it):\n" + strings.Join(trim.Digest, "\n"))
	}
	for _, e := range events {
		if e.Seq < trim.KeepFrom && e.Seq != trim.ReadFrom {
			continue
		}
		switch data := e.Data.(type) {
		case *event.TurnStarted:
			if last := len(c) - 1; last >= 0 && c[last].Role != model.Assistant && e.Seq != trim.ReadFrom {
				c.say(model.Message{Text: unansweredText})
			}
			c.tell(cancelled + attached.before(data) + data.Question)
			cancelled, ended = "", false
		case *event.TurnEnded:
			ended = true
		case *event.ChildReported:
			if ended {
				cancelled += "(Child " + data.Session + " was cancelled and will not report.)\n"
			}
		case *event.Imported:
			if data.Role == model.User {
				c.tell(data.Text)
			} else if len(c) > 0 {
				c.say(model.Message{Text: data.Text})
			}
		case *event.Reply:
			c.reply(data, results)
		case *event.Notice:
			c.tell(data.Text)
		case *event.Rejected:
			c.tell(data.Feedback)
		}
	}
	return c
}

// observations returns what the model is told about each call id.
func observations(events session.Events) map[string]string {
	results := map[string]string{}
	for _, call := range events.Calls() {
		results[call.ID] = call.Observation
	}
	for _, e := range events {
		switch data := e.Data.(type) {
		case *event.ToolResult:
			if !data.Success {
				results[data.ID] = "Error: " + data.Observation
			}
		case *event.ToolSearch:
			results[data.ID] = data.Observation
		}
	}
	return results
}

type conversation []model.Message

// tell adds the user's words or Spoor's. After a result they join it, since some templates refuse a user's turn there.
func (c *conversation) tell(text string) {
	if last := len(*c) - 1; last >= 0 && (*c)[last].Role != model.Assistant {
		(*c)[last].Text += "\n\n" + text
		return
	}
	*c = append(*c, model.Message{Role: model.User, Text: text})
}

func (c *conversation) say(m model.Message) {
	m.Role = model.Assistant
	if last := len(*c) - 1; last >= 0 && (*c)[last].Role == model.Assistant {
		m.Text = strings.TrimSpace((*c)[last].Text + "\n\n" + m.Text)
		*c = (*c)[:last]
	}
	*c = append(*c, m)
}

func (c *conversation) reply(reply *event.Reply, results map[string]string) {
	if reply.Fault != "" {
		return
	}
	m := model.Message{Text: reply.Text, Calls: reply.Calls, Raw: reply.Raw, Reasoning: reply.Reasoning}
	if m.Reasoning == nil {
		m.Reasoning = reply.Unstored
	}
	c.say(m)
	for _, call := range reply.Calls {
		text, attempted := results[call.ID]
		if !attempted {
			text = session.StoppedText
		}
		*c = append(*c, model.Message{Role: model.ToolResult, Text: text, CallID: call.ID, ToolName: call.Name})
	}
}
