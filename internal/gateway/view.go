package gateway

import (
	"cmp"
	"strings"

	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/fail"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// This file is all that a sender may see. It is an allow list: a field, an event or a type of failure
// that is not named here is the owner's alone, since it may hold the owner's paths, addresses or instructions.

func (c caller) failure(f *fail.Error) *fail.Error {
	if f == nil || c.IsOwner() {
		return f
	}
	switch f.Type {
	case fail.Usage, fail.Cancelled, fail.Busy, fail.Stopping:
		return &fail.Error{Type: f.Type, Message: strings.ReplaceAll(f.Message, c.prefix(), "")}
	case fail.NotFound:
		return &fail.Error{Type: f.Type, Message: "there is no such session; /v1/sessions lists yours"}
	}
	what := map[fail.Type]string{
		fail.Model: "the model did not answer", fail.Server: "a server of tools is unavailable", fail.Store: "the record cannot be used", fail.Config: "the gateway's config has a mistake",
	}[f.Type]
	return &fail.Error{Type: f.Type, Message: cmp.Or(what, "something failed in the gateway") + "; try again, or tell its owner, who can see the cause in the log"}
}

func (c caller) summary(s record.Summary) record.Summary {
	if c.IsOwner() {
		return s
	}
	return record.Summary{
		Key: c.shown(s.Key), ID: s.ID, Agent: s.Agent, Sender: s.Sender, Parent: c.shown(s.Parent),
		Updated: s.Updated, Events: s.Events, Question: s.Question, Verdict: s.Verdict, Stop: s.Stop,
	}
}

func (c caller) turn(t session.TurnResult) session.TurnResult {
	if c.IsOwner() {
		return t
	}
	return session.TurnResult{
		Session: c.shown(t.Session), Agent: t.Agent, Model: t.Model, Question: t.Question, Attachments: t.Attachments, TurnEnded: *c.outcome(&t.TurnEnded),
		Calls: each(t.Calls, c.call), Searches: each(t.Searches, search), Usage: t.Usage, ToolMode: t.ToolMode, Repairs: t.Repairs, Millis: t.Millis,
	}
}

func (c caller) call(d session.Call) session.Call {
	if c.IsOwner() {
		return d
	}
	return session.Call{
		ID: d.ID, Name: d.Name, Arguments: d.Arguments, Executed: d.Executed, Success: d.Success, Error: d.Error,
		Observation: d.Observation, Millis: d.Millis, Recovered: d.Recovered, Native: d.Native,
	}
}

func (c caller) outcome(d *event.TurnEnded) *event.TurnEnded {
	return &event.TurnEnded{
		OK: d.OK, Error: c.failure(d.Error), Answer: d.Answer, Verdict: d.Verdict, Stop: d.Stop,
		Problems: d.Problems, Warnings: append([]string{}, d.SenderWarnings...), Citations: d.Citations, Rules: d.Rules,
	}
}

func (c caller) data(data event.Data) event.Data {
	if c.IsOwner() {
		return data
	}
	switch d := data.(type) {
	case *event.SessionStarted:
		return &event.SessionStarted{ID: d.ID, Agent: d.Agent, Version: d.Version, Sender: d.Sender, Parent: c.shown(d.Parent)}
	case *event.Imported:
		return &event.Imported{Role: d.Role, Text: d.Text}
	case *event.TurnStarted:
		return &event.TurnStarted{
			Question: d.Question, Agent: d.Agent, Model: d.Model, Require: d.Require, Cap: d.Cap, MaxSteps: d.MaxSteps, OneStep: d.OneStep, Follows: d.Follows,
			Attachments: d.Attachments,
		}
	case *event.Context:
		return &event.Context{Model: d.Model, Tools: d.Tools, Mode: d.Mode, Window: d.Window}
	case *event.Trimmed:
		return &event.Trimmed{ReadFrom: d.ReadFrom, KeepFrom: d.KeepFrom, Calls: d.Calls, Digest: d.Digest, Children: each(d.Children, c.child)}
	case *event.Reply:
		return &event.Reply{
			Text: d.Text, Thinking: d.Thinking, Raw: d.Raw, Calls: d.Calls, Fault: d.Fault, Model: d.Model, Closing: d.Closing,
			Guided: d.Guided, Basis: d.Basis, Usage: d.Usage, Millis: d.Millis,
		}
	case *event.Notice:
		return &event.Notice{Reason: d.Reason, Text: d.Text}
	case *event.ToolCall:
		return &event.ToolCall{ID: d.ID, Name: d.Name, Args: d.Args, Recovered: d.Recovered, Native: d.Native, NeedsApproval: d.NeedsApproval}
	case *event.Approval:
		return &event.Approval{ID: d.ID, Approved: d.Approved, Asked: d.Asked, By: d.By}
	case *event.ToolResult:
		shown := &event.ToolResult{
			ID: d.ID, Name: d.Name, Success: d.Success, Executed: d.Executed, Error: d.Error, Observation: d.Observation, Server: d.Server, Millis: d.Millis,
		}
		if d.Source != nil {
			shown.Source = &event.Source{Server: d.Source.Server, Files: d.Source.Files, Echo: d.Source.Echo}
			if d.Source.Search != nil {
				shown.Source.Search = new(search(*d.Source.Search))
			}
		}
		return shown
	case *event.ToolSearch:
		return &event.ToolSearch{ID: d.ID, Query: d.Query, Observation: d.Observation}
	case *event.ChildSpawned:
		return new(c.child(*d))
	case *event.ChildReported:
		return &event.ChildReported{Session: c.shown(d.Session), Status: d.Status, Verdict: d.Verdict, Lines: each(d.Lines, citedLines)}
	case *event.RuntimeSession:
		return &event.RuntimeSession{Runtime: d.Runtime, ID: d.ID, Tools: d.Tools, Reset: d.Reset, Settled: d.Settled, Bytes: d.Bytes}
	case *event.Rechecked:
		return &event.Rechecked{Unchanged: each(d.Unchanged, fileVersion)}
	case *event.Lookup:
		return &event.Lookup{Servers: d.Servers, Found: d.Found}
	case *event.Rejected:
		return &event.Rejected{Draft: d.Draft, Verdict: d.Verdict, Problems: d.Problems, Feedback: d.Feedback, Rules: d.Rules}
	case *event.TurnEnded:
		return c.outcome(d)
	}
	return &event.Unknown{Kind: data.Type(), Body: []byte("{}")}
}

func (c caller) child(d event.ChildSpawned) event.ChildSpawned {
	return event.ChildSpawned{Session: c.shown(d.Session), Agent: d.Agent, Task: d.Task, Origin: d.Origin, Number: d.Number}
}

func search(d excerpt.Search) excerpt.Search {
	return excerpt.Search{Query: d.Query, Path: d.Path, Matches: d.Matches, Found: d.Found, Omitted: d.Omitted, Server: d.Server}
}

func citedLines(d event.CitedLines) event.CitedLines {
	return event.CitedLines{FileVersion: fileVersion(d.FileVersion), Start: d.Start, Text: d.Text, Call: d.Call, JustRead: d.JustRead}
}

func fileVersion(d event.FileVersion) event.FileVersion {
	return event.FileVersion{Server: d.Server, Path: d.Path, Version: d.Version}
}

func each[T any](items []T, view func(T) T) []T {
	shown := make([]T, len(items))
	for i, item := range items {
		shown[i] = view(item)
	}
	return shown
}
