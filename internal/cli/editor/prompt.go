package editor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/coder/acp-go-sdk"

	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/lib/fail"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
	"spoor/internal/turn/attach"
)

// Cancel has nothing to do, since the SDK ends the prompt's context.
func (*Agent) Cancel(context.Context, acp.CancelNotification) error { return nil }

// Prompt runs a turn and its children.
func (a *Agent) Prompt(ctx context.Context, params acp.PromptRequest) (acp.PromptResponse, error) {
	s, err := a.find(params.SessionId)
	if err != nil {
		return acp.PromptResponse{}, refusal(err)
	}
	key := string(params.SessionId)
	f := a.feed(ctx, key, s.root)
	q := question{root: s.root, note: f.note}
	q.openProject = sync.OnceValues(func() (attach.Project, error) { return a.openProject(ctx, key, s) })
	for _, block := range params.Prompt {
		if err := q.add(ctx, block); err != nil && ctx.Err() == nil {
			return acp.PromptResponse{}, refusal(err)
		}
	}

	request := a.Request
	request.Session, request.Root, request.Principal, request.Conversational = key, s.root, policy.Owner(), true
	request.Question, request.Attachments = q.text, slices.Concat(q.given, q.linked)
	request.Approve, request.Watcher = f.approve, turn.Watcher{Event: f.event, Child: f.event, Log: f.note}
	request.Watcher.Waiting = func() { f.note("Another turn is running on this session; waiting for it.") }
	result, _ := s.Ask(ctx, scheduler.Request{Request: request, WaitForChildren: true}) // the turn carries its error
	// An editor may link the open file unasked, and that should not cost the question.
	if len(q.linked) > 0 && !f.hasBegun() && result.Error != nil && result.Error.Type == fail.Usage {
		f.note("The linked files are only named: " + result.Error.Message)
		request.Attachments = q.given
		result, _ = s.Ask(ctx, scheduler.Request{Request: request, WaitForChildren: true})
	}

	f.failOpenCalls()
	if ctx.Err() != nil || result.Stop == event.StopCancelled {
		return acp.PromptResponse{StopReason: acp.StopReasonCancelled}, nil //nolint:nilerr // the protocol wants no error for it
	} else if result.Error != nil {
		return acp.PromptResponse{}, refusal(result.Error)
	}
	f.answer(result)
	response := acp.PromptResponse{StopReason: acp.StopReasonEndTurn}
	if result.Stop == event.StopStepLimit || result.Stop == event.StopLoop {
		response.StopReason = acp.StopReasonMaxTurnRequests
	}
	err = response.Meta.Set("spoor", map[string]any{
		"ok": result.OK, "verdict": result.Verdict, "stop": result.Stop, "citations": result.Citations, "problems": result.Problems,
	})
	return response, err
}

// openProject fails unless the agent could read the project without asking, since an editor may link a file by itself.
func (a *Agent) openProject(ctx context.Context, key string, s opened) (attach.Project, error) {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return nil, err
	}
	c, agent := s.Host.Config.Current(), a.Request.Agent
	if found, err := store.Sessions(ctx, record.Query{Key: key}); err != nil {
		return nil, err
	} else if len(found) > 0 {
		agent = cmp.Or(agent, found[0].Agent)
	}
	terms, err := c.Terms(agent)
	if err != nil {
		return nil, err
	}
	catalog, err := s.Host.Door.Catalog(ctx, door.NewScope(policy.Owner(), terms.OnModel(a.Request.Model), s.root))
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(catalog.Offered(), func(tool *door.Tool) bool {
		server := c.MCP.Servers[tool.Server]
		return tool.Raw == "read_file" && !tool.NeedsApproval && server.Builtin != "" && server.Root == ""
	}) {
		return nil, errors.New("the agent's policy does not let it read this folder unasked")
	}
	return a.OpenProject(c, s.root)
}

// question gathers a prompt's blocks. Each file is named in the text, where the user put it.
type question struct {
	root        string
	openProject func() (attach.Project, error)
	note        func(string)

	text      string
	afterName bool
	// given came with their text, and linked were read from the project.
	given, linked []event.Attachment
}

func (q *question) add(ctx context.Context, block acp.ContentBlock) error {
	switch {
	case block.Text != nil:
		q.write(block.Text.Text, false)
		return nil
	case block.ResourceLink != nil:
		q.addLink(ctx, block.ResourceLink.Uri)
		return nil
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		contents := block.Resource.Resource.TextResourceContents
		return q.addGiven(contents.Uri, []byte(contents.Text))
	case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
		contents := block.Resource.Resource.BlobResourceContents
		raw, err := base64.StdEncoding.DecodeString(contents.Blob)
		if err != nil {
			return attach.Refusal(contents.Uri, err)
		}
		return q.addGiven(contents.Uri, raw)
	}
	return fail.Errorf(fail.Usage, "Spoor takes text and text files, and no images or sound; ask again without it")
}

// write keeps a name apart from the words beside it, and one block of text from another.
func (q *question) write(part string, isName bool) {
	last, _ := utf8.DecodeLastRuneInString(q.text)
	first, _ := utf8.DecodeRuneInString(part)
	switch {
	case q.text == "" || part == "" || unicode.IsSpace(last) || unicode.IsSpace(first) || q.afterName && !isName && unicode.IsPunct(first):
	case isName || q.afterName:
		q.text += " "
	default:
		q.text += "\n"
	}
	q.text, q.afterName = q.text+part, isName
}

// locate returns what to call a resource, and its path in the project if it is a file.
func (q *question) locate(uri string) (name, path string) {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" {
		return uri, ""
	}
	full := filepath.FromSlash(address.Path)
	if len(full) > 1 && filepath.VolumeName(full[1:]) != "" { // as in /C:/project
		full = full[1:]
	}
	if path, err = filepath.Rel(q.root, full); err != nil || !filepath.IsLocal(path) {
		name, path = filepath.Base(full), full
	}
	name = cmp.Or(name, filepath.ToSlash(path))
	if address.Fragment != "" {
		name += "#" + address.Fragment
	}
	return name, filepath.ToSlash(path)
}

func (q *question) addGiven(uri string, raw []byte) error {
	name, _ := q.locate(uri)
	q.write(name, true)
	file, err := attach.Read(name, bytes.NewReader(raw))
	if err == nil && strings.TrimSpace(file.Text) != "" {
		q.given = append(q.given, file.Attachment)
		q.note(file.Doubt)
	}
	return err
}

// addLink reads only what the tools could read too.
func (q *question) addLink(ctx context.Context, uri string) {
	name, path := q.locate(uri)
	if q.write(name, true); path == "" || strings.Contains(name, "#") && !strings.Contains(path, "#") {
		return
	}
	project, err := q.openProject()
	if err != nil {
		q.note(attach.Refusal(name, err).Error())
	} else if file, err := attach.Named(ctx, project, path); err != nil {
		q.note(err.Error())
	} else if !slices.Contains(q.linked, file.Attachment) {
		q.linked = append(q.linked, file.Attachment)
		q.note(file.Doubt)
	}
}
