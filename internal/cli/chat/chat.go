// Package chat is a conversation on one session: it reads questions and commands, and shows each answer with its proof.
// It keeps nothing of its own on disk. Even the history of the prompt comes from the record.
package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"spoor/internal/cli/terminal"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
	"spoor/internal/turn/attach"
)

// twice is how soon a second Ctrl-C ends a chat that reads a pipe, and so has no /quit to type.
const twice = 2 * time.Second

// Chat is one conversation.
type Chat struct {
	*scheduler.Scheduler
	// Request holds the choices for every turn. Its Session follows the conversation.
	Request  turn.Request
	In       io.Reader
	Out, Err io.Writer
	// Interrupts gets each Ctrl-C.
	Interrupts <-chan os.Signal
	// OpenProject gives the files that an @path may name.
	OpenProject func(root string) (attach.Project, error)

	input       input
	progress    *terminal.Progress
	interrupted time.Time
	short       *session.TurnResult
}

// Run talks until the input ends, the user leaves or ctx ends. When the questions came from a pipe, where nobody
// may be reading the verdicts, it returns the first turn that fell short.
func (c *Chat) Run(ctx context.Context) (short *session.TurnResult, err error) {
	c.Request.Conversational = true
	c.progress = terminal.NewProgress(c.Err)
	if terminal.IsTerminal(c.Out) {
		c.progress = terminal.NewProgress(c.Out)
	}
	c.input = newInput(c.In, c.Out, c.Err, c.complete)
	defer c.input.close()
	if terminal.IsTerminal(c.In) {
		if err := c.greet(ctx); err != nil {
			return nil, err
		}
	}
	for err == nil {
		var text string
		var fenced bool
		if text, fenced, err = c.read(ctx); err == nil && text != "" {
			err = c.handle(ctx, text, fenced)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if started, _ := c.started(context.WithoutCancel(ctx)); started != nil { // the hint is not worth an error
		c.progress.Note("To go on: spoor chat --session " + c.Request.Session)
	}
	return c.short, err
}

// handle runs a question or a command, which Ctrl-C stops. Its error ends the chat.
func (c *Chat) handle(ctx context.Context, text string, fenced bool) error {
	work, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan error, 1)
	go func() { done <- c.dispatch(work, text, fenced) }()
	var leave error
	for {
		select {
		case <-c.Interrupts:
			stop()
			if time.Since(c.interrupted) < twice && !terminal.IsTerminal(c.In) {
				leave = context.Canceled
			}
			c.interrupted = time.Now()
		case err := <-done:
			if work.Err() != nil {
				c.input.dropTypedAhead()
			}
			return errors.Join(leave, ctx.Err(), err)
		}
	}
}

func (c *Chat) ask(ctx context.Context, request turn.Request) error {
	c.progress.Doing("starting")
	stream := terminal.NewStream(c.progress)
	request.Watcher = turn.Watcher{Waiting: c.progress.Waiting, Event: c.progress.Event, Delta: c.progress.Delta, Log: c.progress.Note, Child: c.progress.Child}
	if terminal.IsTerminal(c.Out) { // a pipe gets the final answer alone
		request.Watcher.Event, request.Watcher.Delta = stream.Event, stream.Delta
	}
	if approve := terminal.Approver(c.In, c.progress); approve != nil {
		request.Approve = door.AskOwner(func(ctx context.Context, tool string, args json.RawMessage) bool {
			defer c.input.lend()()
			return approve(ctx, tool, args)
		})
	}
	request.Principal = policy.Owner()
	result := c.runTurn(ctx, request)
	c.progress.Doing("")
	if !request.Side && result.Question != "" {
		c.Request.Session, c.Request.InsistOnRoot = result.Session, false
	}
	smallTalk := result.Stop == event.StopAnswered && len(result.Calls)+len(result.Citations)+result.Repairs == 0
	if excused := smallTalk && request.Require == ""; !result.OK && !excused && c.short == nil && !terminal.IsTerminal(c.In) {
		c.short = &result
	}
	if result.Error != nil {
		terminal.Complain(c.Err, result.Error.Message)
		return nil //nolint:nilerr // a failed turn does not end the chat
	}
	if smallTalk { // the verdict says it all
		result.Problems = nil
	}
	stream.Finish(c.Out, result)
	if request.Side {
		c.progress.Note("asked aside: it is not recorded, and later turns do not see it")
	}
	if _, err := fmt.Fprintln(c.Out); err != nil {
		return fmt.Errorf("cannot write the answer: %w", err)
	}
	return nil
}

// runTurn asks nothing if a file that the question names cannot be attached.
func (c *Chat) runTurn(ctx context.Context, request turn.Request) session.TurnResult {
	var err error
	if request.Attachments, err = c.attachments(ctx, request.Question); err != nil {
		return turn.Failed(request.Session, err)
	}
	result, _ := c.Ask(ctx, scheduler.Request{Request: request, WaitForChildren: true}) // the turn carries its error
	return result
}
