package trajectory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"spoor/internal/evidence"
	"spoor/internal/model"
	"spoor/internal/record/event"
)

type step struct {
	ID          int        `json:"step_id"`
	Time        string     `json:"timestamp,omitempty"`
	Source      string     `json:"source"`
	Model       string     `json:"model_name,omitempty"`
	Message     string     `json:"message"`
	Reasoning   string     `json:"reasoning_content,omitempty"`
	Calls       []stepCall `json:"tool_calls,omitempty"`
	Observation struct {
		Results []stepResult `json:"results"`
	} `json:"observation,omitzero"`
	Metrics  object `json:"metrics,omitempty"`
	Requests int    `json:"llm_call_count,omitempty"`
	Copied   bool   `json:"is_copied_context,omitempty"`
	Extra    object `json:"extra,omitempty"`

	// asked are the calls that the reply made, and open those that have no result so far.
	asked []model.Call
	open  openCalls
}

type stepCall struct {
	ID        string          `json:"tool_call_id"`
	Name      string          `json:"function_name"`
	Arguments json.RawMessage `json:"arguments"`
	Extra     object          `json:"extra,omitempty"`
}

type stepResult struct {
	CallID  string `json:"source_call_id,omitempty"`
	Content string `json:"content"`
	Extra   object `json:"extra"`
}

func (s *step) observe(callID, text string, extra object) {
	s.Observation.Results = append(s.Observation.Results, stepResult{callID, text, extra})
}

func (s *step) annotate(extra object) {
	maps.Copy(extra, s.Extra)
	s.Extra = extra
}

func (t *atif) push(s *step) *step {
	t.pending = append(t.pending, s)
	return s
}

func (t *atif) newest(at string) *step {
	if len(t.pending) == 0 {
		return t.push(&step{Time: at, Source: "system"})
	}
	return t.pending[len(t.pending)-1]
}

// stepFor returns the reply that made a call. A call from outside, as from an MCP host, is a step of its own.
func (t *atif) stepFor(at, callID string) *step {
	for _, s := range slices.Backward(t.pending) {
		if slices.ContainsFunc(s.asked, func(call model.Call) bool { return call.ID == callID }) {
			return s
		}
	}
	return t.push(&step{Time: at, Source: "agent"})
}

func (t *atif) add(at string, data event.Data) {
	switch data := data.(type) {
	case *event.SessionStarted:
		t.started = *data
	case *event.Imported:
		s := t.push(&step{Time: at, Source: "agent", Message: data.Text, Copied: true})
		if data.Role == model.User {
			s.Source = "user"
		}
	case *event.TurnStarted:
		t.model, t.verdicts = data.Model, append(t.verdicts, evidence.Unverified)
		s := t.push(&step{Time: at, Source: "user", Message: data.Question})
		if len(data.Attachments) > 0 && data.Follows == "" {
			s.Extra = object{"attachments": data.Attachments}
		}
	case *event.Context:
		t.addContext(at, data)
	case *event.Notice:
		t.push(&step{Time: at, Source: "system", Message: data.Text, Extra: object{"reason": data.Reason}})
	case *event.Reply:
		t.addReply(at, data)
	case *event.ToolCall:
		t.addCall(at, data)
	case *event.Approval:
		t.addApproval(data)
	case *event.ToolResult:
		t.addResult(data)
	case *event.ToolSearch:
		t.stepFor(at, data.ID).observe("", data.Observation, object{"toolSearch": data.Query})
	case *event.Rejected:
		t.newest(at).annotate(object{"rejected": true, "verdict": data.Verdict, "problems": data.Problems})
		t.push(&step{Time: at, Source: "system", Message: data.Feedback, Extra: object{"reason": "rejected"}})
	case *event.TurnEnded:
		t.newest(at).annotate(object{
			"ok": data.OK, "verdict": data.Verdict, "stop": data.Stop, "error": data.Error,
			"problems": data.Problems, "warnings": data.Warnings, "citations": data.Citations,
		})
		if len(t.verdicts) > 0 {
			t.verdicts[len(t.verdicts)-1] = data.Verdict
		}
	}
}

// addContext puts new instructions before the question, as the model read them. The record has them after it.
func (t *atif) addContext(at string, head *event.Context) {
	if head.System != t.context.System {
		place := len(t.pending)
		if place > 0 && t.pending[place-1].Source == "user" {
			place--
			at = t.pending[place].Time
		}
		t.pending = slices.Insert(t.pending, place, &step{Time: at, Source: "system", Message: head.System})
	}
	t.context = *head
}

func (t *atif) addReply(at string, reply *event.Reply) {
	t.usage.Add(reply.Usage)
	s := t.push(&step{
		Time: at, Source: "agent", Model: cmp.Or(reply.Model, t.model), Message: reply.Text, Reasoning: reply.Thinking, asked: reply.Calls,
		Requests: reply.Usage.Requests, Metrics: object{"prompt_tokens": reply.Usage.InputTokens, "completion_tokens": reply.Usage.OutputTokens},
	})
	if reply.Fault != "" {
		s.annotate(object{"fault": reply.Fault})
	}
}

func (t *atif) addCall(at string, call *event.ToolCall) {
	entry := stepCall{ID: call.ID, Name: call.Name, Arguments: call.Args, Extra: object{}}
	if !bytes.HasPrefix(call.Args, []byte("{")) { // the format takes only an object
		entry.Arguments, entry.Extra["arguments"] = json.RawMessage("{}"), call.Args
	}
	if call.Native {
		entry.Extra["native"] = true
	}
	s := t.stepFor(at, call.ID)
	s.Calls, s.open = append(s.Calls, entry), append(s.open, callRef{ID: call.ID, Unapproved: call.NeedsApproval})
}

func (t *atif) addApproval(approval *event.Approval) {
	for _, s := range t.pending {
		s.open.decide(approval)
		for _, call := range s.Calls {
			if call.ID == approval.ID {
				call.Extra["approved"], call.Extra["asked"] = approval.Approved, approval.Asked
			}
		}
	}
}

func (t *atif) addResult(result *event.ToolResult) {
	extra := object{"success": result.Success, "executed": result.Executed, "ms": result.Millis}
	if result.Error != "" {
		extra["error"] = result.Error
	}
	for _, s := range slices.Backward(t.pending) {
		if s.open.settle(result.ID) {
			s.observe(result.ID, result.Observation, extra)
			return
		}
	}
}
