package claudecli

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"strings"
	"time"

	"spoor/internal/config"
	"spoor/internal/lib/redact"
	"spoor/internal/lib/subprocess"
	"spoor/internal/link"
	"spoor/internal/model"
)

// The operations that a node's CLI answers. After opRun the stream holds a session of its own: the gateway opens one stream
// for frames, and the node one for each connection that the CLI makes to its bridge.
const (
	opRun    = "claude.run"
	opSize   = "claude.size"
	opStatus = "claude.status"
)

// frame has one field set. The gateway sends Input and Stop, and the node Line and then End.
type frame struct {
	Input *input `json:"input,omitempty"`
	// Stop says whether the CLI has finished.
	Stop *bool           `json:"stop,omitempty"`
	Line json.RawMessage `json:"line,omitempty"`
	// End is the end of its stderr.
	End string `json:"end,omitempty"`
}

// Node is a machine that runs the CLI under its own login. The tools, the policy and the record stay here.
type Node struct {
	Hub  *link.Hub
	Name string
}

// Status asks the node's CLI for its version and its login.
func (n *Node) Status(ctx context.Context) (status Status, err error) {
	err = n.Hub.Ask(ctx, n.Name, opStatus, nil, &status)
	return status, err
}

// remote is a CLI on a node.
type remote struct {
	session *link.Session
	frames  *link.Stream
	said    chan line
	// end is set before said is closed.
	end string
}

func (n *Node) start(ctx context.Context, l launch) (_ running, calls net.Listener, _ error) {
	call, err := n.Hub.Dial(ctx, n.Name)
	if err != nil {
		return nil, nil, model.Faultf(model.Unreachable, "cannot run the Claude CLI: %v", err)
	}
	if err := call.Ask(ctx, opRun, l, new(any)); err != nil {
		_ = call.Close() // the first error is the one to tell
		return nil, nil, model.Faultf(model.Unreachable, "cannot run the Claude CLI: %v", err)
	}
	r := &remote{session: link.GatewayEnd(call), said: make(chan line, 64), end: "the node " + n.Name + " was lost"}
	frames, err := link.Open(r.session)
	if err != nil {
		r.close()
		return nil, nil, model.Faultf(model.Unreachable, "cannot run the Claude CLI: %s", r.end)
	}
	r.frames = link.NewStream(frames)
	go r.read()
	return r, r.session, nil
}

func (r *remote) read() {
	defer close(r.said)
	for {
		var f frame
		if r.frames.Receive(&f) != nil {
			return
		} else if f.End != "" {
			r.end = brief(f.End)
			return
		}
		r.said <- readLine(f.Line)
	}
}

func (r *remote) lines() <-chan line { return r.said }

func (r *remote) send(in input) { _ = r.frames.Send(frame{Input: &in}) } // a node that has gone shows in lines

func (r *remote) stop(finished bool, each func(line)) {
	defer time.AfterFunc(exitLimit+2*subprocess.Grace, r.close).Stop()
	_ = r.frames.Send(frame{Stop: &finished}) // as in send
	for l := range r.said {
		each(l)
	}
}

func (r *remote) stderrTail() string { return r.end }

func (r *remote) close() { _ = r.session.Close() } // the node stops what is left

// Offer returns the operations by which a gateway uses this machine's CLI, for as long as the config allows that.
func Offer(current func() *config.Config) map[string]link.Handler {
	find := func() (CLI, error) {
		c := current()
		own := c.NodeHost.AgentRuns.Claude
		if !own.Enabled {
			return CLI{}, errors.New("it does not offer its Claude CLI; set nodeHost.agentRuns.claude.enabled in its own config")
		} else if err := c.Need("nodeHost", "agentRuns"); err != nil {
			return CLI{}, err
		}
		return Find(c, &config.AgentRuntime{Command: own.Command, Env: own.Env})
	}
	return map[string]link.Handler{
		opStatus: link.Handle(func(ctx context.Context, _ any) (Status, error) {
			cli, err := find()
			if err != nil {
				return Status{}, err
			}
			return cli.Status(ctx)
		}),
		opSize: link.Handle(func(_ context.Context, id string) (int64, error) {
			cli, err := find()
			if err != nil {
				return 0, err
			}
			return transcriptSize(cli.stateFolder(), id), nil
		}),
		opRun: func(_ context.Context, body json.RawMessage) (any, func(*link.Stream), error) {
			var l launch
			cli, err := find()
			if err == nil && (json.Unmarshal(body, &l) != nil || !isSessionID(l.ID) || l.Model == "" || strings.HasPrefix(l.Model, "-") || l.Steps < 1) {
				err = errors.New("the request names no usable session, model or number of steps")
			}
			if err != nil {
				return nil, nil, err
			}
			return true, func(stream *link.Stream) { cli.serve(stream, l, current) }, nil
		},
	}
}

// serve runs one process for a gateway, until that stops it or is lost.
func (c CLI) serve(stream *link.Stream, l launch, current func() *config.Config) {
	session := link.NodeEnd(stream)
	defer session.Close()
	conn, err := session.Accept()
	if err != nil {
		return
	}
	frames := link.NewStream(conn)
	end := c.relay(session, frames, l)
	if frames.Send(frame{End: redact.New(current().Secrets...).Text(end)}) == nil {
		<-session.CloseChan() // the gateway has read it by then
	}
}

// relay returns the end of the CLI's stderr.
func (c CLI) relay(session *link.Session, frames *link.Stream, l launch) string {
	cli, calls, err := c.start(l)
	if err != nil {
		return err.Error()
	}
	defer cli.close()
	if calls != nil {
		defer calls.Close()
		go forward(calls, session)
	}
	stopped := make(chan bool, 1)
	go func() {
		for {
			var f frame
			if frames.Receive(&f) != nil || f.Input == nil {
				stopped <- f.Stop != nil && *f.Stop
				return
			}
			cli.send(*f.Input)
		}
	}()
	pass := func(l line) { _ = frames.Send(frame{Line: l.raw}) } // a gateway that has gone shows in stopped
	finished := false
	for open := true; open; {
		var l line
		select {
		case finished = <-stopped:
			open = false
		case l, open = <-cli.lines():
			if open {
				pass(l)
			}
		}
	}
	cli.stop(finished, pass)
	return cli.stderrTail()
}

// forward passes each connection of the CLI's on to the gateway's bridge, which checks its token.
func forward(calls net.Listener, session *link.Session) {
	for {
		from, err := calls.Accept()
		if err != nil {
			return
		}
		if to, err := link.Open(session); err == nil {
			go link.Splice(from, to)
		} else {
			_ = from.Close() // the CLI sees that
		}
	}
}
