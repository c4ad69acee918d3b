package chat

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/peterh/liner"

	"spoor/internal/cli/terminal"
	"spoor/internal/lib/fail"
	"spoor/internal/turn"
)

const (
	prompt, promptAgain = "> ", ". "
	// fence begins and ends a question of several lines.
	fence = `"""`
	// maxRemembered keeps out of the history what nobody would edit on one line.
	maxRemembered = 4 << 10
)

// input is where lines come from.
type input interface {
	// readLine fails with liner.ErrPromptAborted when Ctrl-C was a key.
	readLine(prompt string) (string, error)
	remember(line string)
	// lend gives the terminal its usual mode for a question, until takeBack.
	lend() (takeBack func())
	dropTypedAhead()
	close()
}

func newInput(in io.Reader, out, messages io.Writer, complete liner.WordCompleter) input {
	if !terminal.IsTerminal(in) {
		return &plain{lines: bufio.NewReader(in), prompts: io.Discard}
	}
	if usual, err := liner.TerminalMode(); err == nil && terminal.HasSize(out) && liner.TerminalSupported() {
		e := &editor{usual: usual, complete: complete}
		e.open()
		return e
	}
	return &plain{lines: bufio.NewReader(in), prompts: messages}
}

// read returns the next question or command, or "". A question that was fenced is never a command.
func (c *Chat) read(ctx context.Context) (text string, fenced bool, err error) {
	text, err = c.readLine(ctx, prompt)
	if text, fenced = strings.CutPrefix(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")), fence); fenced {
		text, err = c.readFenced(ctx, text)
	}
	if errors.Is(err, liner.ErrPromptAborted) {
		c.progress.Note("Ctrl-D or /quit leaves")
		return "", false, nil
	}
	text = strings.TrimSpace(text)
	c.remember(text)
	return text, fenced, err
}

func (c *Chat) readFenced(ctx context.Context, line string) (string, error) {
	var text strings.Builder
	for {
		last, closed := strings.CutSuffix(strings.TrimRight(line, " \t"), fence)
		if text.Len() <= turn.MaxQuestionBytes { // past it, the turn refuses the question
			text.WriteString(last + "\n")
		}
		if closed {
			return text.String(), nil
		}
		var err error
		if line, err = c.readLine(ctx, promptAgain); errors.Is(err, io.EOF) {
			return "", fail.Errorf(fail.Usage, "the input ended before the closing %s, so that question was not asked", fence)
		} else if err != nil {
			return "", err
		}
	}
}

func (c *Chat) readLine(ctx context.Context, prompt string) (string, error) {
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = c.input.readLine(prompt)
		done <- err
	}()
	for {
		select {
		case err := <-done:
			return line, err
		case <-ctx.Done():
			return "", ctx.Err()
		case <-c.Interrupts:
			if !terminal.IsTerminal(c.In) {
				return "", context.Canceled
			}
		}
	}
}

func (c *Chat) remember(text string) {
	if text != "" && len(text) <= maxRemembered {
		c.input.remember(terminal.Line(c.Host.Door.Secrets().Text(text), 0))
	}
}

// plain reads a pipe, or a terminal that cannot be edited on.
type plain struct {
	lines   *bufio.Reader
	prompts io.Writer
}

func (p *plain) readLine(prompt string) (string, error) {
	fmt.Fprint(p.prompts, prompt)
	var line []byte
	for {
		piece, more, err := p.lines.ReadLine()
		if len(line) <= turn.MaxQuestionBytes { // past it, the turn refuses the question
			line = append(line, piece...)
		}
		if len(line) > 0 && errors.Is(err, io.EOF) {
			err = nil
		}
		if !more {
			return string(line), err
		}
	}
}

func (*plain) remember(string) {}
func (*plain) lend() func()    { return func() {} }
func (*plain) dropTypedAhead() {}
func (*plain) close()          {}

// editor edits lines on the process's terminal. Between prompts it leaves the echo off,
// so that what is typed ahead does not land in the middle of an answer.
type editor struct {
	*liner.State
	usual    liner.ModeApplier
	complete liner.WordCompleter
	history  []string
}

func (e *editor) open() {
	e.State = liner.NewLiner()
	e.SetCtrlCAborts(true)
	e.SetMultiLineMode(true)
	e.SetWordCompleter(e.complete)
	for _, line := range e.history {
		e.AppendHistory(line)
	}
}

func (e *editor) readLine(prompt string) (string, error) {
	line, err := e.Prompt(prompt)
	if errors.Is(err, io.EOF) {
		fmt.Println()
	}
	return line, err
}

func (e *editor) remember(line string) {
	e.history = append(e.history[max(len(e.history)-liner.HistoryLimit, 0):], line)
	e.AppendHistory(line)
}

// A mode that cannot be set means that the terminal is gone, which the next read reports.
func (e *editor) lend() func() {
	editing, err := liner.TerminalMode()
	if err != nil {
		return func() {}
	}
	_ = e.usual.ApplyMode()
	return func() { _ = editing.ApplyMode() }
}

// dropTypedAhead starts afresh, or each line of a paste would be a question to stop.
func (e *editor) dropTypedAhead() {
	e.close()
	e.open()
}

func (e *editor) close() { _ = e.Close() }
