package chat

import (
	"errors"
	"fmt"
	"io"

	"github.com/peterh/liner"
)

// editor edits lines on the process's terminal. Between prompts it leaves the echo off,
// so that what is typed ahead does not land in the middle of an answer.
type editor struct {
	*liner.State
	usual   liner.ModeApplier
	history []string
}

func (e *editor) open() {
	e.State = liner.NewLiner()
	e.SetCtrlCAborts(true)
	e.SetMultiLineMode(true)
	e.SetCompleter(complete)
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
