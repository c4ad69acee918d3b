// Package editor is an agent of the Agent Client Protocol, version 1, which is how editors talk to agents.
//
//	Agent   answers the editor's requests (this file). The protocol's session id is the record's key.
//	pool    a scheduler with one set of the editor's MCP servers, which sessions share (pool.go)
//	feed    tells the editor of one turn: its calls, and its answer once that is checked (feed.go)
//
// prompt.go turns a prompt into a question and runs it.
package editor

import (
	"context"
	"errors"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/lib/fail"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
	"spoor/internal/turn/attach"
)

const sessionsPerPage = 200

// Agent serves one editor.
type Agent struct {
	Version string
	// Request holds the choices for every turn.
	Request turn.Request
	// Open makes a scheduler that has these servers besides the config's.
	Open func(map[string]config.Server) (*scheduler.Scheduler, error)
	// OpenProject gives the files that a link may name.
	OpenProject func(c *config.Config, root string) (attach.Project, error)

	mu       sync.Mutex
	editor   *acp.AgentSideConnection
	pools    map[string]*pool
	sessions map[acp.SessionId]opened
}

// opened is a session that takes prompts.
type opened struct {
	*pool
	root string
}

// Serve answers until the editor hangs up or ctx ends. Then it stops all turns and servers.
func (a *Agent) Serve(ctx context.Context, in io.Reader, out io.Writer) {
	a.mu.Lock()
	a.pools, a.sessions = map[string]*pool{}, map[acp.SessionId]opened{}
	a.editor = acp.NewAgentSideConnection(a, out, in)
	a.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-a.editor.Done():
	}
	a.closePools()
}

// refusal words an error for the editor, which shows the message alone.
func refusal(err error) error {
	if err == nil {
		return nil
	}
	failure, code := fail.Of(err), -32603
	switch failure.Type {
	case fail.Usage:
		code = -32602
	case fail.NotFound:
		code = -32002
	}
	return acp.NewRequestError(code, terminal.Safe(failure.Message), map[string]any{"type": failure.Type})
}

// Initialize answers with version 1, whichever the editor asks for.
func (a *Agent) Initialize(context.Context, acp.InitializeRequest) (acp.InitializeResponse, error) {
	return acp.InitializeResponse{
		ProtocolVersion: 1, AuthMethods: []acp.AuthMethod{},
		AgentInfo: &acp.Implementation{Name: "spoor", Title: new("Spoor"), Version: a.Version},
		AgentCapabilities: acp.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    acp.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: acp.PromptCapabilities{EmbeddedContext: true},
			SessionCapabilities: acp.SessionCapabilities{
				List: &acp.SessionListCapabilities{}, Resume: &acp.SessionResumeCapabilities{}, Close: &acp.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func rootOf(cwd string) (string, error) {
	if !filepath.IsAbs(cwd) {
		return "", fail.Errorf(fail.Usage, "cwd must be the absolute path of the project's folder, and is %q", cwd)
	}
	return door.FindRoot(cwd)
}

// NewSession records nothing until the first prompt.
func (a *Agent) NewSession(ctx context.Context, params acp.NewSessionRequest) (acp.NewSessionResponse, error) {
	id := acp.SessionId("acp-" + session.NewKey())
	_, err := a.open(ctx, id, params.Cwd, params.McpServers, false)
	return acp.NewSessionResponse{SessionId: id}, refusal(err)
}

// ResumeSession goes on with a session that the editor still shows.
func (a *Agent) ResumeSession(ctx context.Context, params acp.ResumeSessionRequest) (acp.ResumeSessionResponse, error) {
	_, err := a.open(ctx, params.SessionId, params.Cwd, params.McpServers, true)
	return acp.ResumeSessionResponse{}, refusal(err)
}

// LoadSession tells the editor of every recorded turn, with the verdict that it had.
func (a *Agent) LoadSession(ctx context.Context, params acp.LoadSessionRequest) (acp.LoadSessionResponse, error) {
	s, err := a.open(ctx, params.SessionId, params.Cwd, params.McpServers, true)
	if err == nil {
		err = a.replay(ctx, string(params.SessionId), s)
	}
	return acp.LoadSessionResponse{}, refusal(err)
}

func (a *Agent) replay(ctx context.Context, key string, s opened) error {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return err
	}
	// A turn's end is held back, since a child's report may go on with its question.
	end := func() {}
	for part, err := range session.Split(ctx, store, key) {
		if err != nil {
			return record.Fault(ctx, err)
		} else if part.LastTurn() == nil {
			continue
		}
		f, events := a.feed(ctx, key, s.root), part.LastTurn()
		if started := session.Last[*event.TurnStarted](events); started.Follows == "" {
			end()
			f.send(acp.UpdateUserMessageText(started.Question))
		}
		for _, e := range events {
			f.event(key, e)
		}
		f.failOpenCalls()
		end = func() { f.recall(session.Describe(key, &event.SessionStarted{Root: s.root}, part)) }
	}
	end()
	return nil
}

// open makes a session take prompts.
func (a *Agent) open(ctx context.Context, id acp.SessionId, cwd string, servers []acp.McpServer, isRecorded bool) (s opened, err error) {
	if s.root, err = rootOf(cwd); err != nil {
		return s, err
	}
	if s.pool, err = a.takePool(serversOf(servers, s.root)); err != nil {
		return s, err
	}
	a.mu.Lock()
	before, isOpen := a.sessions[id]
	a.mu.Unlock()
	root := s.root
	switch {
	case isOpen:
		root = before.root
	case isRecorded:
		root, err = recordedRoot(ctx, s.Scheduler, string(id))
	default:
		_, err = s.Host.Config.Current().Terms(a.Request.Agent)
	}
	if err == nil && !door.SameFolder(root, s.root) {
		err = fail.Errorf(fail.Usage, "session %s is about %s; open that folder, or start a new session", id, root)
	}
	if err != nil {
		a.releasePool(s.pool)
		return s, err
	}
	a.put(id, s)
	return s, nil
}

// put replaces what is open under an id. The zero value closes it.
func (a *Agent) put(id acp.SessionId, s opened) {
	a.mu.Lock()
	before, wasOpen := a.sessions[id]
	if delete(a.sessions, id); s.pool != nil {
		a.sessions[id] = s
	}
	a.mu.Unlock()
	if wasOpen {
		a.releasePool(before.pool)
	}
}

func recordedRoot(ctx context.Context, s *scheduler.Scheduler, key string) (string, error) {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return "", err
	}
	switch started, err := session.Find(ctx, store, key); {
	case errors.Is(err, record.ErrNoSession):
		return "", fail.Errorf(fail.NotFound, "the record has no session %.80q; it was deleted, or nothing was asked in it. Start a new one", key)
	case err != nil:
		return "", record.Fault(ctx, err)
	case started.Sender != "" || started.Parent != "":
		return "", fail.Errorf(fail.Usage, "session %s is a sender's or a child's, and takes no questions from here; `spoor sessions open` shows it", key)
	default:
		return started.Root, nil
	}
}

func (a *Agent) find(id acp.SessionId) (opened, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s, isOpen := a.sessions[id]; isOpen {
		return s, nil
	}
	return opened{}, fail.Errorf(fail.NotFound, "session %.80q is not open; load it, or start a new one", id)
}

// CloseSession stops the session's work. Its record stays.
func (a *Agent) CloseSession(ctx context.Context, params acp.CloseSessionRequest) (acp.CloseSessionResponse, error) {
	s, err := a.find(params.SessionId)
	if err == nil {
		_, err = s.Cancel(ctx, string(params.SessionId), "")
		a.put(params.SessionId, opened{})
	}
	return acp.CloseSessionResponse{}, refusal(err)
}

// ListSessions gives the owner's conversations, the latest first. Its cursor is an offset.
func (a *Agent) ListSessions(ctx context.Context, params acp.ListSessionsRequest) (acp.ListSessionsResponse, error) {
	listed, query := acp.ListSessionsResponse{Sessions: []acp.SessionInfo{}}, record.Query{Limit: sessionsPerPage}
	if params.Cursor != nil {
		offset, err := strconv.ParseUint(*params.Cursor, 10, 64)
		if query.Offset = int(offset); err != nil || offset > math.MaxInt32 {
			return listed, refusal(fail.Errorf(fail.Usage, "the cursor is not one that session/list gave; leave it out to begin again"))
		}
	}
	p, err := a.takePool(nil)
	if err != nil {
		return listed, refusal(err)
	}
	defer a.releasePool(p)
	store, err := p.Host.Store(ctx)
	for more := true; err == nil && more && len(listed.Sessions) == 0; {
		var page []record.Summary
		page, more, err = session.List(ctx, store, query)
		for _, s := range page {
			if s.Question != "" && s.Sender == "" && s.Parent == "" && (params.Cwd == nil || door.SameFolder(*params.Cwd, s.Root)) {
				listed.Sessions = append(listed.Sessions, acp.SessionInfo{
					SessionId: acp.SessionId(s.Key), Cwd: s.Root, Title: new(terminal.Line(s.Question, 100)), UpdatedAt: new(s.Updated.UTC().Format(time.RFC3339)),
				})
			}
		}
		if query.Offset, listed.NextCursor = query.Offset+len(page), nil; more {
			listed.NextCursor = new(strconv.Itoa(query.Offset))
		}
	}
	return listed, refusal(err)
}
