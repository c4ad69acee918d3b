package claudecli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"strings"
	"time"

	"spoor/internal/agent"
	"spoor/internal/model"
	"spoor/internal/record"
	"spoor/internal/record/event"
)

// strayLimit is how long the bridge holds a call that the CLI's output has not shown.
const strayLimit = 20 * time.Second

var errExited = errors.New("the CLI exited")

// exchange is one process, from its prompt to its result. All of it runs on the turn's goroutine.
type exchange struct {
	*Runtime
	*plan
	turn   *agent.Turn
	cli    running
	bridge *bridge

	// checked is set once the CLI has named its tools.
	checked bool
	// cause is the CLI's name for the last failed request, and result its final line.
	cause  string
	result *line

	draft draft
	// queue has the calls of recorded replies that have no recorded result yet, in the model's order.
	queue []*use
	// uses has the calls that the CLI still waits for, and held the requests that have come for them, by the CLI's id.
	uses map[string]*use
	held map[string][]heldCall
}

// exchange runs one process, and reports whether the model answered.
func (r *Runtime) exchange(ctx context.Context, t *agent.Turn, p *plan) (answered bool, err error) {
	x := &exchange{Runtime: r, plan: p, turn: t, uses: map[string]*use{}, held: map[string][]heldCall{}}
	if err := t.Session.Commit(ctx, new(p.RuntimeSession)); err != nil {
		return false, err
	}
	if err := x.launch(ctx); err != nil {
		return false, err
	}
	defer x.cli.close()
	if x.bridge != nil {
		defer x.bridge.close()
	}
	if err = x.awaitTools(ctx); err == nil {
		x.cli.send(input{Kind: sayPrompt, Text: p.prompt})
		x.draft.started = time.Now()
		err = x.follow(ctx)
	}
	x.cli.stop(x.result != nil, func(l line) { _ = x.note(l) }) // a native call may have run in its last moments
	return x.conclude(ctx, err)
}

func (x *exchange) launch(ctx context.Context) (err error) {
	l := launch{
		ID: x.ID, Model: x.Model, System: x.system, Steps: x.steps, Resume: x.resumed, Side: x.turn.Side, native: x.native, root: x.turn.Scope.Root(),
		writePlugin: func(folder string) error { return x.writePlugin(folder, x.turn.Door.Secrets()) },
	}
	if len(x.bridged) > 0 {
		l.Token = rand.Text()
	}
	var calls net.Listener
	if x.Node != nil {
		x.cli, calls, err = x.Node.start(ctx, l)
	} else {
		x.cli, calls, err = x.start(l)
	}
	if err == nil && l.Token != "" {
		x.bridge = openBridge(x.turn, x.Version, l.Token, calls)
	}
	return err
}

// follow records what the CLI does and runs its calls, until it has a result or has to be stopped.
func (x *exchange) follow(ctx context.Context) error {
	var calls chan heldCall
	var dead chan struct{}
	if x.bridge != nil {
		calls, dead = x.bridge.calls, x.bridge.dead
	}
	silence := time.NewTimer(x.Silence)
	defer silence.Stop()
	for x.result == nil {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-dead:
			return refusef("lost its connection to Spoor's tools. Ask again")
		case <-silence.C:
			if x.hasStrays() {
				return refusef("asked for a call that the model did not make. Update Claude Code")
			}
			return model.Faultf(model.TimedOut, "the Claude CLI said nothing for %s. Ask again, or raise the provider's timeouts.firstTokenSeconds", x.Silence)
		case call := <-calls:
			x.held[call.id] = append(x.held[call.id], call)
		case l, open := <-x.cli.lines():
			if !open {
				return errExited
			}
			if err := x.note(l); err != nil {
				return err
			}
		}
		if err := x.advance(ctx); err != nil {
			return err
		}
		silence.Reset(x.Silence)
		if x.hasStrays() {
			silence.Reset(min(strayLimit, x.Silence))
		}
	}
	return nil
}

func (x *exchange) hasStrays() bool {
	for id := range x.held {
		if x.uses[id] == nil {
			return true
		}
	}
	return false
}

// note takes in one line. It writes nothing to the record.
func (x *exchange) note(l line) error {
	switch {
	case (l.Type == "assistant" || l.Type == "stream_event") && l.Parent != "":
		return refusef("started an agent of its own, whose calls cannot be recorded. Remove the native tool or the skill that does so")
	case l.Type == "assistant" && l.Error != "":
		x.cause = l.Error
	case l.Type == "assistant":
		return x.noteBlocks(l.Message)
	case l.Type == "stream_event":
		x.notePiece(l)
	case l.Type == "user" && l.Parent == "":
		return x.noteResults(l.Message.Content)
	case l.Type == "system":
		return x.noteSystem(l)
	case l.Type == "result" && x.result == nil:
		x.result = &l
	}
	return nil
}

func (x *exchange) noteSystem(l line) error {
	switch l.Subtype {
	case "init":
		x.checked = true
		return x.checkInit(l)
	case "api_retry":
		x.draft.usage.Requests++
		x.turn.Delta(model.Delta{Retry: "the Claude CLI's request failed: " + brief(l.Error)})
	case "permission_denied":
		if u := x.uses[l.UseID]; u != nil {
			u.denied = true
		}
	case "model_fallback":
		x.turn.Warn(event.Warning{Public: "the Claude CLI turned to another model than " + x.Model + "; name the model by its full id"})
	case "compact_boundary", "microcompact_boundary":
		// The model no longer has what the record says, so the turn goes on in a session that does.
		return model.Faultf(model.Overflow, "the conversation is too long for the model, and the Claude CLI began to shorten it. Start a new session")
	}
	return nil
}

// conclude records what is still open once the CLI has gone. Only a session that ended well can be resumed.
func (x *exchange) conclude(ctx context.Context, err error) (answered bool, _ error) {
	switch {
	case record.IsFault(err):
		return false, err
	case errors.Is(err, errExited):
		err = model.Faultf(model.Refused, "the Claude CLI ended without a result: %s. Run `spoor doctor`", x.cli.stderrTail())
	case err != nil:
	case x.result.Subtype == "error_max_turns" && x.draft.steps > 0:
	case x.result.IsError:
		x.draft.usage.Requests++
		err = x.result.failure(x.cause)
	case len(x.queue)+len(x.uses) > 0:
		err = refusef("ended without giving the model the results of its calls. Update Claude Code")
	case strings.TrimSpace(x.draft.text) == "":
		err = model.Faultf(model.Empty, "the model's reply was empty. Ask again, or use another model")
	default:
		answered = true
		x.recordReply("")
	}
	if err != nil {
		x.abandon(cmp.Or(model.KindOf(err), agent.Abandoned))
		return false, x.withoutToken(err)
	}
	settled := x.RuntimeSession
	settled.Reset, settled.Settled, settled.Bytes = "", true, x.transcriptSize(ctx, x.ID)
	return answered, x.turn.Session.Commit(ctx, &settled)
}

func (x *exchange) withoutToken(err error) error {
	if fault, ok := errors.AsType[*model.Fault](err); ok && x.bridge != nil {
		fault.Message = strings.ReplaceAll(fault.Message, x.bridge.token, "[token]")
	}
	return err
}
