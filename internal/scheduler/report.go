package turn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/agent/provider"
	"spoor/internal/evidence"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const (
	// A child's answer may take this part of the parent's window, and its lines as much again.
	reportShare     = 8
	maxReportTokens = 16_000
	taskTokens      = 60
)

// report is a child's end on its way into the parent's record.
type report struct {
	spawned event.ChildSpawned
	event   *event.ChildReported
	// follows is the question that the child worked for.
	follows string
}

// reportLost delivers the reports of children that no process runs any more. The caller holds the session's lock.
func (f *family) reportLost(ctx context.Context, s *session.Session) {
	owed := s.Events().Unreported()
	if len(owed) > 0 {
		defer f.host.clearOwed(s)
	}
	for _, spawned := range owed {
		log, err := f.host.Log(ctx)
		if err != nil {
			return
		}
		// Whoever runs a child holds its lock until the report is delivered.
		attempt, giveUp := context.WithCancel(ctx)
		if unlock, err := log.Lock(attempt, spawned.Session, giveUp); err == nil {
			_ = f.report(ctx, s, &child{parent: s.Key, spawned: spawned}) // it stays owed, and the turn that follows meets the same fault
			unlock()
		}
		giveUp()
	}
}

// report runs the turn that a child's report starts. It fails if the report could not be recorded.
func (f *family) report(ctx context.Context, s *session.Session, c *child) error {
	log, err := f.host.Log(ctx)
	if err != nil {
		return err
	}
	own, err := session.Load(ctx, log, c.spawned.Session)
	if err != nil {
		return storeFault(ctx, err)
	}
	asked, err := questionAt(ctx, log, s.Key, c.spawned.Origin)
	if err != nil {
		return storeFault(ctx, err)
	}
	r := &run{Request: c.request, host: f.host, family: f, session: s}
	if c.ctx == nil {
		if r.Request = f.host.termsOf(s, asked); !r.admits(r.Agent) {
			return s.Commit(ctx, cancellation(c))
		}
	}
	r.Watcher, r.Approve, r.InsistOnRoot = f.watcher, f.approve, false
	r.report = &report{spawned: c.spawned, follows: asked.Question}
	r.Question, r.report.event = f.host.word(c, own.Events(), reportTokens(s), r.Sender)
	if _, err = r.play(ctx); r.origin == 0 {
		return err
	}
	return nil
}

func questionAt(ctx context.Context, log event.Log, key string, seq int64) (*event.TurnStarted, error) {
	for e, err := range log.Read(ctx, key, seq-1) {
		if started, ok := e.Data.(*event.TurnStarted); ok || err != nil {
			return started, err
		}
	}
	return nil, event.ErrNoSession
}

// termsOf rebuilds a request from the record, so that a restart does not lift its cap.
func (h *Host) termsOf(s *session.Session, asked *event.TurnStarted) Request {
	request := Request{Session: s.Key, Sender: s.Started.Sender, Agent: asked.Agent, Require: asked.Require, Cap: asked.Cap, MaxSteps: asked.MaxSteps}
	if terms, _ := h.Config.Current().Terms(asked.Agent); provider.Ref(terms, terms.Model) != asked.Model {
		request.Model = asked.Model
	}
	if sender := request.Sender; sender != "" {
		request.Admits = func(agent string) bool { return slices.Contains(h.Config.Current().AgentsOf(sender), agent) }
	}
	return request
}

func reportTokens(parent *session.Session) int {
	if head := session.Last[*event.Context](parent.Events()); head != nil && head.Window > 0 {
		return min(head.Window/reportShare, maxReportTokens)
	}
	return maxReportTokens
}

// word writes a report from a child's record. The event holds exactly the lines that the text shows.
func (h *Host) word(c *child, events session.Events, tokens int, sender string) (string, *event.ChildReported) {
	ended := cmp.Or(session.Last[*event.TurnEnded](events.Turn()), session.Unfinished())
	reported := &event.ChildReported{Session: c.spawned.Session, Status: events.Status(), Verdict: evidence.Unverified}
	if c.timedOut {
		reported.Status = event.ChildTimeout
	}
	var body string
	switch reported.Status {
	case event.ChildOK:
		// Quoting keeps the child's words from passing for Spoor's.
		reported.Verdict, body = ended.Verdict, "Its answer, which is no evidence:\n> "+strings.ReplaceAll(cut(ended.Answer, tokens), "\n", "\n> ")
		body += "\n" + h.wordLines(c, events.CitedLines(), tokens, reported)
	case event.ChildError:
		if body = "It gave no answer."; ended.Error != nil && sender == "" { // the cause may name the owner's files and addresses
			body = "It failed: " + strings.Join(strings.Fields(cut(ended.Error.Message, tokens)), " ")
		}
	case event.ChildUnknown:
		body = "It was interrupted, and its outcome is unknown. It was not run again."
	default:
		body = "It was stopped before it could answer."
	}
	return fmt.Sprintf("Report of child %s: status %s, verdict %s.\nIts task: %s\n%s\nNow go on with the user's question.",
		reported.Session, reported.Status, reported.Verdict, strings.Join(strings.Fields(cut(c.spawned.Task, taskTokens)), " "), body), reported
}

func (h *Host) wordLines(c *child, cited []event.CitedLines, tokens int, reported *event.ChildReported) string {
	var text strings.Builder
	servers, secrets, left := h.Config.Current().MCP.Servers, h.Door.Secrets(), 0
	for _, lines := range cited {
		var shown []string
		all := strings.Split(secrets.Text(lines.Text), "\n")
		for i, line := range all {
			row := fmt.Sprintf("%s:%d: %s\n", lines.Path, lines.Start+i, line)
			if model.EstimateTokens(row) > tokens {
				break
			}
			tokens -= model.EstimateTokens(row)
			text.WriteString(row)
			shown = append(shown, line)
		}
		if left += len(all) - len(shown); len(shown) > 0 {
			server, known := servers[lines.Server]
			lines.Text, lines.JustRead = strings.Join(shown, "\n"), c.ctx != nil && known && server.Builtin == ""
			reported.Lines = append(reported.Lines, lines)
		}
	}
	if left > 0 {
		fmt.Fprintf(&text, "[Cut: %d more lines did not fit.]", left)
	}
	if text.Len() == 0 {
		return "It has no checked lines, so read a line yourself before you cite it."
	}
	return "Its checked lines, from the record, which you may cite:\n" + strings.TrimSuffix(text.String(), "\n")
}

func cut(text string, tokens int) string {
	if fitting := model.FittingBytes(text, tokens); fitting < len(text) {
		return strings.ToValidUTF8(text[:fitting], "") + "… [cut]"
	}
	return text
}
