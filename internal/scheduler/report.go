package scheduler

import (
	"cmp"
	"fmt"
	"strings"

	"spoor/internal/config/policy"
	"spoor/internal/evidence"
	"spoor/internal/lib/clip"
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

func reportTokens(parent *session.Session) int {
	if head := session.Last[*event.Context](parent.Events()); head != nil && head.Window > 0 {
		return min(head.Window/reportShare, maxReportTokens)
	}
	return maxReportTokens
}

// formatReport writes a report from a child's record. The event holds exactly the lines that the text shows.
func (s *Scheduler) formatReport(c *child, events session.Events, tokens int, who policy.Principal) (string, *event.ChildReported) {
	ended := cmp.Or(session.Last[*event.TurnEnded](events.LastTurn()), session.Unfinished())
	reported := &event.ChildReported{Session: c.spawned.Session, Status: events.Status(), Verdict: evidence.Unverified}
	if c.timedOut {
		reported.Status = event.ChildTimeout
	}
	var body string
	switch reported.Status {
	case event.ChildOK:
		// Quoting keeps the child's words from passing for Spoor's.
		reported.Verdict, body = ended.Verdict, "Its answer, which is no evidence:\n> "+strings.ReplaceAll(shorten(ended.Answer, tokens), "\n", "\n> ")
		body += "\n" + s.formatLines(c, events.CitedLines(), tokens, reported)
	case event.ChildError:
		body = "It gave no answer."
		if ended.Error != nil && who.IsOwner() { // the cause may name the owner's files and addresses
			body = "It failed: " + strings.Join(strings.Fields(shorten(ended.Error.Message, tokens)), " ")
		}
	case event.ChildUnknown:
		body = "It was interrupted, and its outcome is unknown. It was not run again."
	default:
		body = "It was stopped before it could answer."
	}
	return fmt.Sprintf("Report of child %s: status %s, verdict %s.\nIts task: %s\n%s\nNow go on with the user's question.",
		reported.Session, reported.Status, reported.Verdict, strings.Join(strings.Fields(shorten(c.spawned.Task, taskTokens)), " "), body), reported
}

func (s *Scheduler) formatLines(c *child, cited []event.CitedLines, tokens int, reported *event.ChildReported) string {
	var text strings.Builder
	servers, secrets, left := s.Host.Config.Current().MCP.Servers, s.Host.Door.Secrets(), 0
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
		left += len(all) - len(shown)
		if len(shown) > 0 {
			server, known := servers[lines.Server]
			canRecheck := server.Builtin != "" || server.Node != "" && lines.Version != ""
			lines.Text, lines.Node, lines.JustRead = strings.Join(shown, "\n"), server.Node, c.session != nil && known && !canRecheck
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

func shorten(text string, tokens int) string {
	return clip.Marked(text, model.FittingBytes(text, tokens), "… [cut]")
}
