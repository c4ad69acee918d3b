package editor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"

	"spoor/internal/cli/terminal"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/evidence"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// feed tells the editor of one question. No update can be taken back, so no draft is ever sent.
type feed struct {
	send      func(acp.SessionUpdate)
	editor    *acp.AgentSideConnection
	key, root string
	read      session.Readings

	mu sync.Mutex
	// began is the seq of the newest turn.started, and open has the calls with no result yet.
	began int64
	open  []acp.ToolCallId
}

func (a *Agent) feed(ctx context.Context, key, root string) *feed {
	ctx = context.WithoutCancel(ctx) // a cancelled turn still says how its calls ended
	return &feed{editor: a.editor, key: key, root: root, send: func(update acp.SessionUpdate) {
		_ = a.editor.SessionUpdate(ctx, acp.SessionNotification{SessionId: acp.SessionId(key), Update: update}) // an editor that has gone ends the process
	}}
}

// callID keeps a child's calls apart from its parent's.
func (f *feed) callID(key, id string) acp.ToolCallId {
	if key != f.key {
		id = key + "#" + id
	}
	return acp.ToolCallId(id)
}

func (f *feed) note(text string) {
	if text != "" {
		f.send(acp.UpdateAgentThoughtText(terminal.CodeSpan(terminal.Line(text, 0)) + "\n\n"))
	}
}

func (f *feed) hasBegun() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.began > 0
}

func (f *feed) event(key string, e event.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if key == f.key {
		f.read.Add(e)
	}
	switch data := e.Data.(type) {
	case *event.TurnStarted:
		if key == f.key {
			f.began = e.Seq
		}
	case *event.ToolCall:
		id, status := f.callID(key, data.ID), acp.ToolCallStatusInProgress
		if f.open = append(f.open, id); data.NeedsApproval {
			status = acp.ToolCallStatusPending
		}
		f.send(acp.StartToolCall(id, titleOf(data.Name, data.Args), acp.WithStartKind(kindOf(data.Name)), acp.WithStartStatus(status), acp.WithStartRawInput(data.Args)))
	case *event.Approval:
		if data.Approved {
			f.send(acp.UpdateToolCall(f.callID(key, data.ID), acp.WithUpdateStatus(acp.ToolCallStatusInProgress)))
		}
	case *event.ToolResult:
		id := f.callID(key, data.ID)
		if at := slices.Index(f.open, id); at >= 0 { // a later turn may close a killed one's call
			f.open = slices.Delete(f.open, at, at+1)
			f.send(acp.UpdateToolCall(id, acp.WithUpdateStatus(statusOf(data.Success)), acp.WithUpdateContent(shown(data.Observation)), acp.WithUpdateLocations(f.locationsOf(data.Source))))
		}
	case *event.Rejected:
		f.send(acp.UpdateAgentThoughtText("A draft did not pass the check, and was sent back.\n\n"))
	}
}

func (f *feed) failOpenCalls() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, id := range f.open {
		f.send(acp.UpdateToolCall(id, acp.WithUpdateStatus(acp.ToolCallStatusFailed), acp.WithUpdateContent(shown(session.InterruptedText))))
	}
	f.open = nil
}

// approve offers no "always", since the config alone says which calls need a yes.
func (f *feed) approve(ctx context.Context, call door.Held) (bool, policy.Principal) {
	args, _ := json.MarshalIndent(call.Args, "", "  ") // the door has parsed them
	response, err := f.editor.RequestPermission(ctx, acp.RequestPermissionRequest{
		SessionId: acp.SessionId(f.key),
		ToolCall: acp.ToolCallUpdate{
			ToolCallId: f.callID(call.Session, call.ID), Title: acp.PatchSet(titleOf(call.Tool.Name, call.Args)),
			RawInput: acp.PatchSet(call.Args), Content: acp.PatchSet(shown(string(args))),
		},
		Options: []acp.PermissionOption{
			{OptionId: "allow", Name: "Allow once", Kind: acp.PermissionOptionKindAllowOnce},
			{OptionId: "reject", Name: "Refuse", Kind: acp.PermissionOptionKindRejectOnce},
		},
	})
	if err != nil || ctx.Err() != nil || response.Outcome.Selected == nil {
		return false, policy.Principal{}
	}
	return response.Outcome.Selected.OptionId == "allow", policy.Owner()
}

// answer sends the verdict as a step of its own too, which no text of the model's can imitate.
func (f *feed) answer(t session.TurnResult) {
	var places []acp.ToolCallLocation
	var text strings.Builder
	terminal.WriteReply(&text, t, func(c evidence.Citation) string {
		path := f.fileAt(f.read.Root(c), c.Path)
		if c.Call == "" || c.Commit != "" || path == "" { // a path that was not shown is only the model's word
			return ""
		}
		places = append(places, acp.ToolCallLocation{Path: path, Line: new(int64(c.Start))})
		return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), Fragment: fmt.Sprint("L", c.Start)}).String()
	})
	if t.Answer != "" {
		f.send(acp.StartToolCall(acp.ToolCallId(fmt.Sprint("verdict-", f.began)), "Spoor's verdict: "+strings.ReplaceAll(string(t.Verdict), "_", " "),
			acp.WithStartKind(acp.ToolKindThink), acp.WithStartStatus(statusOf(t.Verdict != evidence.Unverified)), acp.WithStartLocations(places)))
	}
	f.send(acp.UpdateAgentMessageText(text.String()))
}

// recall says how a recorded turn ended.
func (f *feed) recall(t session.TurnResult) {
	switch {
	case t.Stop == event.StopCancelled:
		f.send(acp.UpdateAgentMessageText("*The turn was stopped, or has not ended.*\n\n"))
	case t.Error != nil:
		f.send(acp.UpdateAgentMessageText("The turn failed:\n\n" + terminal.Fenced(t.Error.Message) + "\n"))
	default:
		f.answer(t)
	}
}

// fileAt returns the absolute path of a file that a tool showed, or "" if this machine has none there.
func (f *feed) fileAt(root, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(cmp.Or(root, f.root), path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return path
}

func (f *feed) locationsOf(source *event.Source) (places []acp.ToolCallLocation) {
	if source == nil || source.Node != "" {
		return nil
	}
	for _, file := range source.Files {
		if path := f.fileAt(source.Root, file.Path); path != "" && len(file.Lines) > 0 {
			places = append(places, acp.ToolCallLocation{Path: path, Line: new(int64(file.Lines[0].Number))})
		}
	}
	return places
}

// titleOf is code, since editors read a title as Markdown.
func titleOf(tool string, args json.RawMessage) string {
	return terminal.CodeSpan(terminal.Line(tool+" "+string(args), 120))
}

func kindOf(tool string) acp.ToolKind {
	_, name, _ := strings.Cut(tool, "__")
	switch name {
	case "read_file", "read_text_file", "history":
		return acp.ToolKindRead
	case "search_code", "list_files":
		return acp.ToolKindSearch
	}
	return acp.ToolKindOther
}

func statusOf(succeeded bool) acp.ToolCallStatus {
	if succeeded {
		return acp.ToolCallStatusCompleted
	}
	return acp.ToolCallStatusFailed
}

func shown(text string) []acp.ToolCallContent {
	return []acp.ToolCallContent{acp.ToolContent(acp.TextBlock(terminal.Fenced(text)))}
}
